"""Compares and merges transcripts word by word.

The merge is ROVER's vote on aligned words (Fiscus 1997), with a weight for each transcript. Capitals and punctuation
play no part in a comparison, and the result has those of the voters who gave its words.
"""

from __future__ import annotations

import functools
import itertools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Final, TypeAlias

import regex
from rapidfuzz import process
from rapidfuzz.distance import Indel, Levenshtein

UNSPACED: Final = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""Scripts that put no spaces between words. Each of their characters counts as a word."""
SPELLING: Final = r"{letter}+(?:(?:['’]|(?<=\d)[.,:](?=\d)){letter}+)*"
AROUND: Final = r"[^\w\s]*(?:{})(?:\W*\s|\W+$|[^\w\s]*)"
ANY_WORD: Final = rf"[{UNSPACED}]\p{{M}}*|" + SPELLING.format(letter=rf"[^\W{UNSPACED}]")
ASCII_WORD: Final = SPELLING.format(letter=r"\w")
BARE: Final = regex.compile(ANY_WORD), re.compile(ASCII_WORD, re.ASCII)
"""Finds words in any text, and more quickly in one that is ASCII."""
DRESSED: Final = regex.compile(AROUND.format(ANY_WORD)), re.compile(AROUND.format(ASCII_WORD), re.ASCII)
"""Finds each with the punctuation and spaces around it."""

LENGTH: Final = 0.5
"""Listeners drop and shorten words more often than they make them up, so a reading gains this many votes for each
unit of the log of its longest word's length."""

MARGIN: Final = 1.0
"""Length and neighbours are weighed only where a reading is within this many votes of half."""

Words: TypeAlias = tuple[str, ...]
Fit: TypeAlias = Callable[[Words], float]
"""Says, in votes, how well a run of words reads. The empty word stands for the start or the end."""


@functools.lru_cache(4096)
def words(text: str) -> Words:
    """Split a text into words, in lower case and without punctuation."""
    text = unicodedata.normalize("NFC", text).replace("’", "'").lower()
    return tuple(BARE[text.isascii()].findall(text))


def nearness(one: str, other: str) -> float:
    """Give 1 less the word edits between two texts, as a share of the longer."""
    if not (words(one) or words(other)):
        return float(one.split() == other.split())
    return Levenshtein.normalized_similarity(words(one), words(other))


def merge(texts: Sequence[str], weights: Sequence[float]) -> str:
    """Make one transcript of several, given a positive weight for each."""
    texts, weights = zip(*sorted(zip(texts, weights, strict=True)), strict=True)
    lineup = Lineup(texts, weights)
    return lineup.spelled(lineup.vote(weights), weights)


class Lineup:
    """Transcripts aligned with the most central of them. Odd slots are its words, and even slots the gaps around them.

    A slot's readings are what the transcripts have there: a word, several, or none. A tie goes to the first transcript.
    """

    def __init__(self, texts: Sequence[str], weights: Sequence[float]) -> None:
        self.texts, self.split = texts, [words(text) for text in texts]
        heard: dict[Words, float] = defaultdict(float)
        for own, weight in zip(self.split, weights, strict=True):
            heard[own] += weight
        edits = process.cdist([*heard], [*heard], scorer=Levenshtein.distance) @ [*heard.values()]
        backbone = [*heard][edits.argmin()]
        self.plain: list[Words] = [()] * (2 * len(backbone) + 1)
        self.plain[1::2] = zip(backbone)
        changes = {own: _changes(backbone, own) for own in heard}
        self.changes = [changes[own] for own in self.split]
        self.dissenters: dict[int, list[int]] = defaultdict(list)
        for voter, changed in enumerate(self.changes):
            for slot in changed:
                self.dissenters[slot].append(voter)

    def vote(self, weights: Sequence[float], fit: Fit | None = None) -> list[Words]:
        """Pick the best reading of each slot and then, with `fit`, pick again beside its neighbours."""
        picked, total, close = self.plain.copy(), len(weights), {}
        unit = sum(weights) / total
        votes = [weight / unit for weight in weights].__getitem__
        for slot, voters in self.dissenters.items():
            if (against := sum(map(votes, voters))) > total / 2 - MARGIN:
                close[slot] = scores = {picked[slot]: total - against + _bonus(picked[slot])}
                for voter in voters:
                    reading = self.changes[voter][slot]
                    scores[reading] = (scores.get(reading) or _bonus(reading)) + votes(voter)
                picked[slot] = max(scores, key=scores.__getitem__)
        for slot, scores in sorted(close.items()) if fit else ():
            before = next((picked[n][-1] for n in range(slot - 1, -1, -1) if picked[n]), "")
            after = next((picked[n][0] for n in range(slot + 1, len(picked)) if picked[n]), "")
            least = scores[picked[slot]] - 2 * MARGIN
            rivals = [reading for reading, score in scores.items() if score > least]
            if fit and rivals[1:]:
                picked[slot] = max(rivals, key=lambda reading: scores[reading] + fit((before, *reading, after)))
        return picked

    def spelled(self, picked: Sequence[Words], weights: Sequence[float]) -> str:
        """Write the picked words as their voters did, staying with one voter for as long as they have them."""
        ranked = sorted(range(len(weights)), key=weights.__getitem__, reverse=True)
        wanted = joined(picked)
        for voter in ranked:
            if self.split[voter] == wanted:
                return self.texts[voter].strip()
        parts, voter, written = [], ranked[0], dict[int, list[list[str]]]()
        for slot, reading in enumerate(picked):
            if reading:
                if self.changes[voter].get(slot, self.plain[slot]) != reading:
                    voter = next(one for one in ranked if self.changes[one].get(slot, self.plain[slot]) == reading)
                if voter not in written:
                    written[voter] = self._written(voter)
                parts += written[voter][slot]
        for place, (part, following) in enumerate(itertools.pairwise(parts)):
            if not part[-1].isspace() and words(part + following) != words(part) + words(following):
                parts[place] += " "
        return "".join(parts).strip()

    def _written(self, voter: int) -> list[list[str]]:
        """Share out one voter's words among the slots, as they wrote them."""
        text = unicodedata.normalize("NFC", self.texts[voter]).strip() + " "
        dressed, sizes = DRESSED[text.isascii()].findall(text), [*map(len, self.plain)]
        for slot, reading in self.changes[voter].items():
            sizes[slot] = len(reading)
        return [dressed[start:end] for start, end in itertools.pairwise(itertools.accumulate(sizes, initial=0))]


def joined(readings: Sequence[Words]) -> Words:
    """Give the words of the readings that a vote picked."""
    return tuple(itertools.chain.from_iterable(readings))


@functools.lru_cache(4096)
def _bonus(reading: Words) -> float:
    return LENGTH * math.log1p(max(map(len, reading), default=0))


def _changes(backbone: Words, transcript: Words) -> dict[int, Words]:
    """Give a transcript's reading of each slot in which it differs from the backbone."""
    changed: dict[int, Words] = {}
    i = j = 0
    for start, own, size in Levenshtein.editops(backbone, transcript).as_matching_blocks():
        if start - i == own - j == 1:
            changed[2 * i + 1] = (transcript[j],)
        elif start > i or own > j:
            row = enumerate(_paired(backbone[i:start], transcript[j:own]), 2 * i)
            changed.update((slot, reading) for slot, reading in row if reading or slot % 2)
        i, j = start + size, own + size
    return changed


def _paired(ours: Words, theirs: Words) -> list[Words]:
    """Share a stretch that differs among the backbone's slots. Where one side is longer, spelling decides."""
    row: list[Words] = [()] * (2 * len(ours) + 1)
    if len(ours) == len(theirs):
        row[1::2] = zip(theirs)
        return row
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
