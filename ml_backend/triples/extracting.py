"""The triples of documents, with their offsets in the documents as they were saved."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Final, NamedTuple

from gated import InputError, Record, Row, Source, advice
from ml_backend.examples import Pair
from ml_backend.extractor import RETRAIN, Extractor
from ml_backend.kinds import Pairs
from ml_backend.languages import SEVERAL, check_language
from ml_backend.passages import TABLES, Passage, read_passages, split_document
from ml_backend.progress import track
from ml_backend.triples.finders import Entity, Finder, Sentence, type_pairs
from task_templates.relations.pairs import MARK, ROLES, is_pair
from task_templates.shared.span_pairs import NO_PAIR, is_tagged, near_pairs

SENTENCES: Final = 200
"""The sentences whose pairs are held at a time."""
LOOKED_AT: Final = 100


class Triple(NamedTuple):
    """A relation between two entities of a sentence. Its `confidence` covers the relation and both entities."""

    subject: Entity
    relation: str
    object: Entity
    confidence: float


def extract(model: Extractor, finder: Finder, passages: Iterable[Passage]) -> Iterator[tuple[Sentence, list[Triple]]]:
    """Give each sentence with its triples. Only entities of types that the model has seen related are paired."""
    allowed, sentences = set(type_pairs(model)), finder.sentences(passages)
    while chunk := list(itertools.islice(sentences, SENTENCES)):
        asked = [
            (place, subject, target, Pair(sentence.text, subject[:2], target[:2], types))
            for place, sentence in enumerate(chunk)
            for subject, target in near_pairs(sorted(sentence.entities))
            if (types := f"{subject.type}|{target.type}") in allowed
        ]
        triples: list[list[Triple]] = [[] for _ in chunk]
        predictions = model.predict((one[3] for one in asked), checks_language=False)
        for (place, subject, target, _), found in zip(asked, predictions, strict=True):
            chances = ((name, found.probabilities[name] * subject.chance * target.chance) for name in found.answer)
            triples[place] += [Triple(subject, name, target, round(chance, 4)) for name, chance in chances]
        yield from zip(chunk, triples, strict=True)


def of_texts(model: Extractor, finder: Finder, texts: Sequence[str]) -> Iterator[tuple[int, Sentence, list[Triple]]]:
    """Extract from documents that are in memory, and give each sentence with its document's place among them."""
    check_language(texts, *_language(model, finder))
    rows = (Row(Path("text"), place, {}) for place in range(len(texts)))
    passages = (one for row in rows for one in split_document(row, texts[row.number], finder.language))
    return ((sentence.passage.row.number, sentence, found) for sentence, found in extract(model, finder, passages))


def located(sentence: Sentence, entity: Entity) -> Record:
    """Give an entity's `text`, `type`, `start` and `end` in its document."""
    start, end, text = sentence.passage.original(sentence.start + entity.start, sentence.start + entity.end)
    return {"text": text, "type": entity.type or None, "start": start, "end": end}


def _rows(sentence: Sentence, triples: Iterable[Triple]) -> Iterator[Record]:
    """Write triples for a file, each with its sentence and its document's other fields."""
    start, end, text = sentence.passage.original(sentence.start, sentence.start + len(sentence.text))
    for subject, relation, target, confidence in triples:
        yield sentence.passage.row.fields | {
            "subject": located(sentence, subject),
            "relation": relation,
            "object": located(sentence, target),
            "confidence": confidence,
            "sentence": text,
            "sentence_start": start,
            "sentence_end": end,
        }


def flatten(row: Record) -> Record:
    """Spread a triple's two entities over columns."""
    flat: Record = {}
    for name, value in row.items():
        if name in ROLES:
            flat |= {name if part == "text" else f"{name}_{part}": inner for part, inner in value.items()}
        else:
            flat[name] = value
    return flat


def of_files(model: Extractor, finder: Finder, paths: Iterable[Path]) -> Iterator[Record]:
    """Give a row for each triple in some text files, or in the `text` of each row of some tables."""
    passages = track(read_passages(paths, {}, *_language(model, finder)), "Paragraphs")
    return (row for sentence, found in extract(model, finder, passages) for row in _rows(sentence, found))


def _language(model: Extractor, finder: Finder) -> tuple[str, str]:
    """Give the language that documents must be in, and what to do about one that is not."""
    if model.language != SEVERAL:
        return model.language, RETRAIN
    how = advice(command=", or name a --pipeline for it", console="")
    return finder.language, f'That is the language of {finder.name}. Train with the language "{{code}}"{how}.'


def is_raw(path: Path) -> bool:
    """Tell a file of documents from one that marks pairs or entities, by its first rows."""
    is_table = path.suffix.lower() in TABLES
    try:
        first = list(itertools.islice(Pairs().read(path, ""), LOOKED_AT))
    except InputError:
        return not is_table and not any(map(MARK.search, Source(path).head))
    records = [row.fields for row in first if isinstance(row.fields, dict)]
    if any(is_pair(fields) or is_tagged(fields) for fields in records):
        return False
    if not is_table or any("text" in fields for fields in records):
        return True
    return not any(row.fields or row.why_none == NO_PAIR for row in first)  # as in Label Studio's tasks
