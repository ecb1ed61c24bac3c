"""Label Studio's run-length code for masks, read and written as runs.

Its SDK expands a mask to four bytes a pixel and believes the size in the header, which suits no server. Here a mask is
its edges: the numbers of the pixels, counted row by row, at which paint begins and ends in turn.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Final

CHANNELS: Final = 4
LENGTH_BITS: Final = (3, 4, 8, 16)


def decode(code: bytes, pixels: int) -> list[int]:
    """Give a mask's edges, or raise ValueError if the code is not that of an image with so many pixels."""
    bits, place = f"{int.from_bytes(code):0{8 * len(code)}b}", 0

    def read(size: int) -> int:
        nonlocal place
        place += size
        if place > len(bits):
            raise ValueError("the code ends early")
        return int(bits[place - size : place], 2)

    if (total := read(32)) != CHANNELS * pixels:
        raise ValueError("the code is for another size")
    word, sizes = read(5) + 1, [read(4) + 1 for _ in range(4)]
    edges: list[int] = []
    done = 0
    while done < total:
        repeats, length = read(1), read(sizes[read(2)]) + 1
        for run in [length] if repeats else itertools.repeat(1, length):
            first, done = done // CHANNELS, min(done + run, total)
            # A pixel's last channel is its opacity, so only a run that reaches one says anything.
            if bool(read(word)) != len(edges) % 2 and first < done // CHANNELS:
                edges.append(first)
    return edges + [pixels] * (len(edges) % 2)


def encode(edges: Sequence[int], pixels: int) -> list[int]:
    """Give the code of the mask that has these edges."""
    bits = [f"{CHANNELS * pixels:032b}{7:05b}", *(f"{size - 1:04b}" for size in LENGTH_BITS)]
    longest = 1 << LENGTH_BITS[-1]
    for number, (start, end) in enumerate(itertools.pairwise([0, *edges, pixels])):
        for left in range(CHANNELS * (end - start), 0, -longest):
            bits.append(f"111{min(left, longest) - 1:016b}{255 * (number % 2):08b}")
    text = "".join(bits)
    return [int(text[start : start + 8].ljust(8, "0"), 2) for start in range(0, len(text), 8)]
