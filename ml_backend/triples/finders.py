"""Finds the sentences and entities of raw text for a relation model: with a span model of its own, or with spaCy."""

from __future__ import annotations

import importlib.util
import itertools
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Final, NamedTuple, Protocol, cast

import numpy as np
from sklearn.feature_extraction import FeatureHasher

from gated import InputError, Record, Row, fingerprint
from ml_backend.evaluation import evaluate
from ml_backend.examples import Example, Item, Pair, Text
from ml_backend.extractor import Extractor, TooFewLabelsError, train
from ml_backend.features import HASHED
from ml_backend.kinds import Pairs, Spans
from ml_backend.languages import ENGLISH, SEVERAL, pipeline_for
from ml_backend.passages import Passage
from ml_backend.settings import AUTO
from ml_backend.tagging import UNNAMED, Tagger
from task_templates.controls.spans import Span
from task_templates.relations.pairs import is_pair

UNTYPED: Final = "ENTITY"
"""A span model's label for an entity without a type."""
MOST_SENTENCES: Final = 1_000
"""The sentences that a span model is trained on."""
COMPARED: Final = 200
"""Those of them on which it is compared with spaCy's pipeline."""
TOKENISED: Final = re.compile(r" (?=[,.;:!?)](?: |$)|'s\b)|(?<=\() ")
USUAL_SPELLINGS: Final = (
    "PERSON LOCATION ORGANIZATION NATIONALITY DATE NUMBER",
    "PERSON GPE LOC ORG NORP FAC PRODUCT EVENT DATE",
    "PER LOC ORG MISC",
    "Peop Loc Org",
    "Person Location Organization Date",
    "person location organization date",
)


class Entity(NamedTuple):
    """An entity's start and end in its sentence, its type or else "", and the chance that it is one."""

    start: int
    end: int
    type: str
    chance: float


class Sentence(NamedTuple):
    """A sentence's `text` with its entities, and where it starts in its passage."""

    passage: Passage
    start: int
    text: str
    entities: list[Entity]


class Finder(Protocol):
    """Splits passages in its `language` into sentences with entities. `name` says what it is, for people."""

    name: str
    language: str

    def sentences(self, passages: Iterable[Passage]) -> Iterator[Sentence]: ...


class OwnFinder:
    """The span model that a relation model carries."""

    def __init__(self, model: Extractor) -> None:
        self.model, self.name, self.language = model, "the model's own finder", model.language

    def sentences(self, passages: Iterable[Passage]) -> Iterator[Sentence]:
        found = ((one, start, one.text[start:end]) for one in passages for start, end in one.sentences(self.language))
        places, again = itertools.tee(found)
        predictions = self.model.predict((Text(one[2]) for one in again), checks_language=False)
        for (spans, chances, _), place in zip(predictions, places, strict=True):
            entities = (Entity(s.start, s.end, "" if s.label == UNTYPED else s.label, chances[s]) for s in spans)
            yield Sentence(*place, list(entities))


class PipelineFinder:
    """A spaCy pipeline, whose labels are called what the model's `pairs` of types call them."""

    def __init__(self, name: str, pairs: Iterable[str]) -> None:
        self.types = sorted({kind for pair in pairs for kind in pair.split("|")})
        self.tagger = Tagger(name, self.types, {}, "train the model again, which gives it a finder of its own")
        self.name, self.language = name, self.tagger.language

    def sentences(self, passages: Iterable[Passage]) -> Iterator[Sentence]:
        for passage, sentence in self.tagger.sentences(passages):
            entities = [self._entity(span, sentence.start_char) for span in sentence.ents]
            yield Sentence(passage, sentence.start_char, sentence.text, list(filter(None, entities)))

    def _entity(self, span: Any, offset: int) -> Entity | None:
        """Leave out an article and a possessive ending, which spaCy's English takes in and most corpora do not."""
        if (kind := self.tagger.type_of(span.label_)) not in self.types:
            if "" not in self.types or span.label_ in UNNAMED:
                return None
            kind = ""
        if len(span) > 1 and span[0].tag_ == "DT" and span[0].is_lower:
            span = span[1:]
        if len(span) > 1 and span[-1].tag_ == "POS":
            span = span[:-1]
        return Entity(span.start_char - offset, span.end_char - offset, kind, 1.0)


def finder_of(model: Extractor, pipeline: str | None = None) -> Finder:
    """Give the `pipeline` that is named, or else the finder that did best in training and is on this machine.

    :raises InputError: if the model has no finder of its own, and spaCy's cannot be had.
    """
    if not isinstance(model.kind, Pairs):
        raise InputError(f"This model gives {model.kind.field}. Only one of relations finds entities and pairs them.")
    if not pipeline and model.finder and not _is_installed(model.pipeline):
        return OwnFinder(model.finder)
    return PipelineFinder(pipeline or model.pipeline or _usual_pipeline(model), type_pairs(model))


def with_finder(model: Extractor, items: Iterable[Item]) -> Extractor:
    """Give a relation model a span model that is trained on the entities of these pairs, if they are enough.

    Where spaCy's pipeline is installed and finds those entities better, the model notes that it prefers it.
    """
    marked: dict[str, set[Span]] = defaultdict(set)
    for pair in (item for item in items if isinstance(item, Pair)):
        for place, kind in zip((pair.subject, pair.object), pair.types.split("|", 1), strict=True):
            marked[pair.text].add(Span(*place, kind or UNTYPED))
    texts = sorted(marked, key=fingerprint)[:MOST_SENTENCES]
    given = (Example(Text(text), tuple(sorted(marked[text]))) for text in texts)
    examples = [closed_up(example) if place % 2 else example for place, example in enumerate(given)]
    if len({span.label for example in examples for span in example.answer}) > Spans.most_labels:
        return model
    try:
        finder, data = train(examples, [], model.featuriser.recipe.model_copy(update={"learner": AUTO}), kind=Spans())
    except TooFewLabelsError:
        return model
    if not _is_installed(name := _usual_pipeline(model)):
        return replace(model, finder=finder)
    compared = examples[:COMPARED]
    own = [prediction.answer for prediction in finder.unseen([example.item for example in compared], data)]
    theirs = _spans(PipelineFinder(name, type_pairs(model)), [example.item.text for example in compared])
    ours, spacys = (evaluate((one.answer for one in compared), found, Spans())["micro_f1"] for found in (own, theirs))
    return replace(model, finder=finder, pipeline=name if spacys > ours else "")


def closed_up(example: Example) -> Example:
    """Write a tokenised sentence as people do, with no space before a comma and the like.

    A model that has met punctuation only apart from words, or within a name, would take any other for part of a name.
    """
    text = example.item.text
    gone = [space.start() for space in TOKENISED.finditer(text)]
    moved = (Span(a - bisect_left(gone, a), b - bisect_left(gone, b), label) for a, b, label in example.answer)
    return Example(Text(TOKENISED.sub("", text)), tuple(moved))


def file_with_finder(data: bytes, records: Iterable[Record]) -> bytes:
    """Do as `with_finder` does for the bytes of a project's model, given the project's items."""
    model = Extractor.from_bytes(data, "The project's model")
    if not isinstance(model.kind, Pairs):
        return data
    return with_finder(model, map(Pair.of, filter(is_pair, records))).to_bytes()


def type_pairs(model: Extractor) -> Sequence[str]:
    """List the types, as `subject|object`, between which a model has seen a relation.

    An older model file does not say, but it has the hashes of the types that it met, so the usual names are tried.
    """
    if known := cast(Pairs, model.kind).types:
        return known
    hasher = FeatureHasher(HASHED, input_type="string", alternate_sign=False)

    def was_met(pair: str) -> bool:
        either, *ordered = np.isin(
            hasher.transform([[f"t{pair}"], [f"T>{pair}"], [f"T<{pair}"]]).indices, model.space.columns
        )
        return bool(either and any(ordered))

    guesses = ([f"{a}|{b}" for a, b in itertools.product(names.split(), repeat=2)] for names in USUAL_SPELLINGS)
    if found := max((list(filter(was_met, pairs)) for pairs in (*guesses, ["|"])), key=len):
        return found
    raise InputError("This model does not say what types of entity it takes. To use it on raw text, train it again.")


def _spans(finder: Finder, texts: Sequence[str]) -> list[list[Span]]:
    found: list[list[Span]] = [[] for _ in texts]
    passages = (Passage(Row(Path(), number, {}), text, 0) for number, text in enumerate(texts))
    for passage, start, _, entities in finder.sentences(passages):
        for one in entities:
            place = passage.original(start + one.start, start + one.end)[:2]
            found[passage.row.number].append(Span(*place, one.type or UNTYPED))
    return found


def _usual_pipeline(model: Extractor) -> str:
    return pipeline_for(ENGLISH if model.language == SEVERAL else model.language)


def _is_installed(pipeline: str) -> bool:
    return bool(pipeline) and all(map(importlib.util.find_spec, ("spacy", pipeline)))
