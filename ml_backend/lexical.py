"""The lexical features of Mintz et al. 2009: types, order, the words between, and windows on either side."""

from __future__ import annotations

import itertools
import re
from typing import Final

from ml_backend.examples import Pair

# Scripts that are written without spaces go character by character.
WORD: Final = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+|\S")
WINDOW: Final = 4
REACH: Final = 200
"""Characters read on each side of an entity, which bounds the work on an overlong sentence."""


def words(pair: Pair) -> list[list[str]]:
    """Split each of the pair's five segments into lower-case words."""
    before, first, between, second, after = pair.segments()
    if len(between) > 2 * REACH:
        between = f"{between[:REACH]} … {between[-REACH:]}"
    segments = before[-REACH:], first[:REACH], between, second[:REACH], after[:REACH]
    return [WORD.findall(segment.lower()) for segment in segments]


def lexical_features(pair: Pair) -> list[str]:
    """Name the features that a pair has. Each name starts with a letter for its kind."""
    before, first, between, second, after = words(pair)
    order, subject, target = (">", first, second) if pair.forward else ("<", second, first)
    gap = len(between)
    return [
        order,
        f"t{pair.types}",
        f"T{order}{pair.types}",
        f"n{order}{gap if gap < 5 else gap.bit_length() + 2}",
        f"B{order}{' '.join(between)}",
        *[f"w{word}" for word in between],
        *[f"b{order}{word}" for word in between],
        *[f"p{order}{word[:5]}" for word in between],
        *[f"g{order}{one} {other}" for one, other in itertools.pairwise(["^", *between, "$"])],
        *[f"l{order}{' '.join(before[-size:])}" for size in (1, 2)],
        *[f"r{order}{' '.join(after[:size])}" for size in (1, 2)],
        *[f"L{word}" for word in before[-WINDOW:]],
        *[f"R{word}" for word in after[:WINDOW]],
        *[f"s{word}" for word in subject],
        *[f"o{word}" for word in target],
    ]
