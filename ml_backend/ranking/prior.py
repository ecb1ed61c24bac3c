"""How likely a pair is to have a relation before any label: a log-linear model of cues that fit any language."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple, cast

from gated import Config, Record
from ml_backend.examples import Pair
from ml_backend.lexical import WORD, words
from task_templates.relations.task import Relations

STEM: Final = 4


class Cues(NamedTuple):
    """What hints at a relation. Counts are logarithms, of one more where they can be 0."""

    constant: float
    words_between: float
    entities_between: float
    other_entities: float
    nearer_subjects: float
    subject_first: float
    subject_words: float
    same_name: float
    same_type: float
    names_relation: float
    known_fact: float


WEIGHTS: Final = Cues(
    constant=1,
    words_between=-0.5,
    entities_between=-0.25,
    other_entities=-1.5,
    nearer_subjects=-1,
    subject_first=1.25,
    subject_words=0.75,
    same_name=-0.5,
    same_type=-1,
    names_relation=1,
    known_fact=2,
)
"""Log-odds for each cue. Labels move them: see `ml_backend.ranking.scoring`."""


def cues(config: Config, records: Sequence[Record]) -> Iterator[Cues]:
    """Give each pair's cues. A sentence's entities are those of its pairs among these."""
    stems = config.derived(_relation_stems)
    pairs = [Pair.of(record) for record in records]
    entities: dict[str, set[tuple[int, int]]] = defaultdict(set)
    rivals: dict[object, list[int]] = defaultdict(list)
    for pair in pairs:
        entities[pair.text].update((pair.subject, pair.object))
        rivals[pair.text, pair.object, pair.types].append(_gap(pair))
    for pair, record in zip(pairs, records, strict=True):
        between, (first, second) = words(pair)[2], sorted((pair.subject, pair.object))
        names, types = pair.names, pair.types.split("|")
        yield Cues(
            constant=1,
            words_between=math.log1p(len(between)),
            entities_between=math.log1p(sum(first < entity < second for entity in entities[pair.text])),
            other_entities=math.log1p(len(entities[pair.text]) - 2),
            nearer_subjects=math.log1p(sum(gap < _gap(pair) for gap in rivals[pair.text, pair.object, pair.types])),
            subject_first=pair.forward,
            subject_words=math.log1p(names[0].count(" ")),
            same_name=names[0] in names[1] or names[1] in names[0],
            same_type=types[0] == types[1],
            names_relation=any(word[:STEM] in stems for word in between),
            known_fact=bool(record.get("distant")),
        )


def chance(found: Cues) -> float:
    """Give the chance of a relation by the cues alone."""
    return 1 / (1 + math.exp(-sum(cue * weight for cue, weight in zip(found, WEIGHTS, strict=True))))


def _gap(pair: Pair) -> int:
    return max(pair.object[0] - pair.subject[1], pair.subject[0] - pair.object[1])


def _relation_stems(config: Config) -> frozenset[str]:
    """Give the beginnings of the words in the relations' names and titles. Short words, such as "in", are left out."""
    wording = " ".join(cast(Relations, config.template).spellings).replace("_", " ").lower()
    return frozenset(word[:STEM] for word in WORD.findall(wording) if len(word) >= STEM)
