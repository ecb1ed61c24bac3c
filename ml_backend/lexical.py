"""Lexical features of a pair (Mintz et al. 2009), of a whole text, and of each word of a text."""

from __future__ import annotations

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Final

from ml_backend.examples import Pair, Text

# Scripts that are written without spaces go character by character.
WORD: Final = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+|\S")
TOKEN: Final = re.compile(
    r"(?:[^\W\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
    r"|[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff])+|\S"
)
"""A word of a text, on whose edges a span may end. It keeps its vowel marks, and Korean goes by syllables."""
WINDOW: Final = 4
REACH: Final = 200
"""Characters read on each side of an entity, which bounds the work on an overlong sentence."""


def composed(text: str) -> str:
    """Join each letter with its accents, which some systems save apart."""
    return unicodedata.normalize("NFC", text)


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


def text_features(item: Text) -> list[str]:
    """Name a text's words, their beginnings and their pairs, field by field, and how the second field differs."""
    fields = [TOKEN.findall(composed(text).lower()) for text in (item.text, *item.others)]
    names = []
    for field, own in enumerate(fields):
        names += [f"{field}w{word}" for word in own]
        names += [f"{field}p{word[:5]}" for word in own]
        names += [f"{field}g{one} {other}" for one, other in itertools.pairwise(["^", *own, "$"])]
    if len(fields) > 1:
        new = set(fields[1]) - set(fields[0])
        names += [f"N{round(10 * len(new) / (len(set(fields[1])) or 1))}", *(f"d{word}" for word in sorted(new))]
    return names + (lexical_features(item.pair) if item.pair else [])


def word_features(found: Sequence[re.Match[str]]) -> Iterator[list[str]]:
    """Name the features of each of a text's words: its letters, case and spacing, and the words around it."""
    spelt = [composed(word[0]) for word in found]
    lower = ["^", "^", *map(str.lower, spelt), "$", "$"]
    shapes = ["^", "^", *map(_shape, spelt), "$", "$"]
    joined = [0, *(int(one.end() == other.start()) for one, other in itertools.pairwise(found)), 0]
    for place, word in enumerate(spelt):
        far_left, left, own, right, far_right = lower[place : place + 5]
        before, shape, after = shapes[place + 1 : place + 4]
        yield [
            *(f"w{own}", f"W{word}", f"p{own[:3]}", f"s{own[-3:]}", f"S{own[-2:]}"),
            *(f"h{shape}", f"H{before} {shape}", f"I{shape} {after}", f"J{before} {shape} {after}"),
            *(f"j{joined[place]}{joined[place + 1]}{shape}", f"k{joined[place]}{left}"),
            *(f"1{far_left}", f"2{left}", f"3{right}", f"4{far_right}"),
            *(f"a{far_left} {left}", f"b{left} {own}", f"c{own} {right}", f"d{right} {far_right}"),
            *[f"L{other}" for other in lower[max(place + 2 - WINDOW, 0) : place + 2]],
            *[f"R{other}" for other in lower[place + 3 : place + 3 + WINDOW]],
        ]


@functools.lru_cache(maxsize=2**16)
def _shape(word: str) -> str:
    """Write capitals as X, other letters as x and digits as d, with at most two alike in a row."""
    marks = ("X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word)
    return "".join("".join(run)[:2] for _, run in itertools.groupby(marks))
