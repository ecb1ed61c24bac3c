"""Compares and merges transcripts word by word.

The merge is ROVER's vote on aligned words (Fiscus 1997), with a weight for each transcript. Capitals and punctuation
play no part in a comparison, and the result has those of the voters who gave its words.
"""

from __future__ import annotations

import functools
import itertools
import math
import unicodedata
from collections.abc import Callable, Sequence
from typing import Final, TypeAlias

import regex
from rapidfuzz.distance import Indel, Levenshtein

UNSPACED: Final = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""Scripts that put no spaces between words. Each of their characters counts as a word."""
LETTER: Final = rf"[^\W{UNSPACED}]"
WORD: Final = regex.compile(
    rf"([^\w\s]*([{UNSPACED}]\p{{M}}*|{LETTER}+(?:(?:['’]|(?<=\d)[.,:](?=\d)){LETTER}+)*)(?:\W*\s|\W+$|[^\w\s]*))"
)
"""A word with the punctuation and spaces around it, and the bare word."""

LENGTH: Final = 0.5
"""Listeners drop and shorten words more often than they make them up, so a reading gains this many votes for each
unit of the log of its longest word's length."""

Words: TypeAlias = tuple[str, ...]
Slot: TypeAlias = list[Words]
"""What each transcript has at one place: a word, several, or none."""
Fit: TypeAlias = Callable[[Words], float]
"""Says, in votes, how well a run of words reads. The empty word stands for the start or the end."""


@functools.lru_cache(4096)
def words(text: str) -> Words:
    """Split a text into words, in lower case and without punctuation."""
    return tuple(word for _, word in WORD.findall(unicodedata.normalize("NFC", text).replace("’", "'").lower()))


def nearness(one: str, other: str) -> float:
    """Give 1 less the word edits between two texts, as a share of the longer."""
    if not (words(one) or words(other)):
        return float(one.split() == other.split())
    return Levenshtein.normalized_similarity(words(one), words(other))


def merge(texts: Sequence[str], weights: Sequence[float], fit: Fit | None = None) -> str:
    """Make one transcript of several, given a positive weight for each."""
    ranked = sorted(zip(texts, weights, strict=True), key=lambda one: (-one[1], one[0]))
    texts, weights = [text for text, _ in ranked], [weight for _, weight in ranked]
    split = [words(text) for text in texts]
    slots = _aligned(split, _centre(split, weights))
    return _spelled(texts, slots, _picked(slots, weights, fit)) or texts[0] * (not split[0])


def merged_words(transcripts: Sequence[Words], weights: Sequence[float]) -> Words:
    """Vote once on transcripts that are split already, lined up against the most central of them."""
    slots = _aligned(transcripts, _centre(transcripts, weights))
    return tuple(word for reading in _picked(slots, weights, None) for word in reading)


def _centre(transcripts: Sequence[Words], weights: Sequence[float]) -> Words:
    """Find the transcript with the fewest weighted edits to the others."""
    pairs = list(zip(transcripts, weights, strict=True))
    return min(transcripts, key=lambda one: sum(Levenshtein.distance(one, other) * weight for other, weight in pairs))


def _aligned(transcripts: Sequence[Words], backbone: Words) -> list[Slot]:
    """Line transcripts up against a backbone. Odd slots are its words, and even slots the gaps around them."""
    plain: list[Words] = [()] * (2 * len(backbone) + 1)
    plain[1::2] = [(word,) for word in backbone]
    rows = {backbone: plain}
    for transcript in transcripts:
        if transcript not in rows:
            rows[transcript] = row = plain.copy()
            i = j = 0
            for start, own, size in Levenshtein.editops(backbone, transcript).as_matching_blocks():
                if start > i or own > j:
                    row[2 * i : 2 * start + 1] = _paired(backbone[i:start], transcript[j:own])
                i, j = start + size, own + size
    return [list(slot) for slot in zip(*(rows[transcript] for transcript in transcripts), strict=True)]


def _picked(slots: Sequence[Slot], weights: Sequence[float], fit: Fit | None) -> list[Words]:
    """Pick the best reading of each slot, and then again beside its neighbours. A tie goes to the first voter."""
    unit, picked = sum(weights) / len(weights), [slot[0] for slot in slots]
    disputed: dict[int, dict[Words, float]] = {}
    for place, slot in enumerate(slots):
        if slot.count(slot[0]) < len(slot):
            disputed[place] = scores = {
                reading: LENGTH * math.log1p(max(map(len, reading), default=0)) for reading in slot
            }
            for reading, weight in zip(slot, weights, strict=True):
                scores[reading] += weight / unit
            picked[place] = max(scores, key=scores.__getitem__)
    if fit:
        for place, scores in disputed.items():
            before = next((picked[n][-1] for n in range(place - 1, -1, -1) if picked[n]), "")
            after = next((picked[n][0] for n in range(place + 1, len(picked)) if picked[n]), "")
            picked[place] = max(scores, key=lambda reading: scores[reading] + fit((before, *reading, after)))
    return picked


def _paired(ours: Words, theirs: Words) -> list[Words]:
    """Share a stretch that differs among the backbone's slots. Where one side is longer, spelling decides."""
    row: list[Words] = [()] * (2 * len(ours) + 1)
    short, long = sorted((ours, theirs), key=len)
    places, start = [], 0
    for number, word in enumerate(short):
        free = range(start, len(long) - len(short) + number + 1)
        start = max(free, key=lambda place: Indel.normalized_similarity(word, long[place])) + 1
        places.append(start - 1)
    if len(ours) > len(theirs):
        for place, word in zip(places, theirs, strict=True):
            row[2 * place + 1] = (word,)
    else:
        row[1::2] = [(theirs[place],) for place in places]
        row[::2] = [theirs[a + 1 : b] for a, b in zip([-1, *places], [*places, len(theirs)], strict=True)]
    return row


def _spelled(texts: Sequence[str], slots: Sequence[Slot], picked: Sequence[Words]) -> str:
    """Write the picked words as their voters did, staying with one voter for as long as they have them."""
    written = functools.cache(lambda voter: WORD.findall(unicodedata.normalize("NFC", texts[voter]).strip() + " "))
    parts, used, voter = [], [0] * len(texts), 0
    for slot, reading in zip(slots, picked, strict=True):
        if reading:
            voter = voter if slot[voter] == reading else slot.index(reading)
            parts += [whole for whole, _ in written(voter)[used[voter] : used[voter] + len(reading)]]
        if any(slot):
            used = [count + len(own) for count, own in zip(used, slot, strict=True)]
    for place, (part, following) in enumerate(itertools.pairwise(parts)):
        if not part[-1].isspace() and words(part + following) != words(part) + words(following):
            parts[place] += " "
    return "".join(parts).strip()
