"""Splits documents into sentences, and sentences into the entity pairs that some relation could hold between."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final, cast

from gated import (
    TEXT_CHARACTERS,
    ImportRequest,
    InputError,
    Project,
    Record,
    Row,
    add_items,
    fingerprint,
    open_text,
    parse_rows,
    read_rows,
    spelling,
)
from ml_backend import progress
from ml_backend.settings import Splitting
from ml_backend.syntax import pipeline
from task_templates.relations.task import Relations

TABLES: Final = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
PARAGRAPH_BREAK: Final = re.compile(r"\n\s*\n")
SENTENCE_END: Final = re.compile(r"([\w)]{5}|\s)[.!?][\"”’)]*\s*$")
"""A full stop after a space, or after a word too long for an abbreviation such as Prof."""
LONGEST_JOINED: Final = 20_000
UNNAMED: Final = frozenset({"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"})
"""Entities that fill only an argument that asks for their type."""
ALSO_CALLED: Final = {
    "PERSON": ("PER", "PEOP"),
    "PER": ("PERSON",),
    "ORG": ("ORGANIZATION", "ORGANISATION"),
    "GPE": ("LOCATION", "LOC"),
    "LOC": ("LOCATION",),
    "NORP": ("NATIONALITY", "LOCATION"),  # Liu et al. 2016 ask about "the French chef" as about a place
    "CARDINAL": ("NUMBER",),
}


def import_text(project: Project, request: ImportRequest, settings: Splitting) -> str:
    """Add an item for each pair, and say what was added and what was left out."""
    splitter = _Splitter(settings, cast(Relations, project.config.template))
    with progress.shown():
        summary = add_items(project, splitter.rows(request), request.replace)
    crowded = f"{splitter.crowded:,} sentences have too many entities, and were left out." if splitter.crowded else ""
    return " ".join(filter(None, [summary, crowded]))


class _Splitter:
    def __init__(self, settings: Splitting, template: Relations) -> None:
        self.settings, self.relations = settings, template.set.relations
        self.nlp = pipeline(settings.pipeline, "name another in candidates.pipeline")
        self.types = {spelling(name): name for r in self.relations for name in (*r.subject_types, *r.object_types)}
        self.renamed = {old.strip(): new.strip() for old, _, new in (entry.partition("=") for entry in settings.types)}
        self.labels = Counter[str]()
        self.crowded = 0

    def rows(self, request: ImportRequest) -> Iterator[Row]:
        paragraphs = (
            (text, row)
            for path in request.paths
            for row in _documents(path, request)
            for paragraph in PARAGRAPH_BREAK.split(row.fields["text"])
            if (text := " ".join(paragraph.split()))
        )
        found = False
        for doc, row in progress.track(self.nlp.pipe(paragraphs, as_tuples=True, batch_size=32), "Paragraphs"):
            if not doc.has_annotation("SENT_START"):
                doc = self.nlp.create_pipe("sentencizer")(doc)
            for sentence in doc.sents:
                for pair in self._pairs(sentence):
                    found = True
                    yield row._replace(fields=row.fields | pair | {"id": _id(pair)})
        if not found:
            raise InputError(
                "No sentence has two entities that fit a relation. The pipeline found: "
                f"{', '.join(self.labels) or 'none'}. The relations take: {', '.join(self.types.values()) or 'any'}. "
                "Match them up in candidates.types, or name another candidates.pipeline."
            )

    def _pairs(self, sentence: Any) -> Iterator[Record]:
        spans, offset = sentence.ents, sentence.start_char
        self.labels.update(span.label_ for span in spans)
        entities = [
            {"start": span.start_char - offset, "end": span.end_char - offset, "type": self._type(span.label_)}
            for span in spans
        ]
        if len(entities) > self.settings.most_entities:
            self.crowded += 1
            return
        for subject, target in itertools.permutations(entities, 2):
            if any(_fits(subject, r.subject_types) and _fits(target, r.object_types) for r in self.relations):
                yield {"text": sentence.text, "subject": subject, "object": target}

    def _type(self, label: str) -> str:
        names = [self.renamed[label]] if label in self.renamed else [label, *ALSO_CALLED.get(label, ())]
        return next((self.types[name] for name in map(spelling, names) if name in self.types), names[0])


def _fits(entity: Record, types: list[str]) -> bool:
    return entity["type"] in types if types else entity["type"] not in UNNAMED


def _id(pair: Record) -> str:
    """Name a pair by its content, so that a sentence that several documents repeat is labelled once."""
    return f"t{fingerprint(pair) % 2**64:016x}"


def _documents(path: Path, request: ImportRequest) -> Iterator[Row]:
    """Give each row of a table with a `text`, or each paragraph of a text file, with its `document`."""
    rows = read_rows(path, ("text", "id"), request.columns) if path.suffix.lower() in TABLES else _paragraphs(path)
    # A row that could not be read goes on as it is, for `parse_rows` to report.
    wrapped = (row._replace(fields=row) if isinstance(row.fields, dict) else row for row in rows)
    return parse_rows(wrapped, _document)


def _document(row: Row) -> Row:
    fields = {name: value for name, value in row.fields.items() if name not in ("relations", "distant")}
    if not isinstance(fields.get("text"), str):
        raise ValueError(f"it has no `text`. Its fields are: {', '.join(fields)}")
    fields["text"] = fields["text"].replace("\r\n", "\n").replace("\r", "\n")
    if max(map(len, PARAGRAPH_BREAK.split(fields["text"]))) > TEXT_CHARACTERS:
        raise ValueError(f"it has a paragraph of over {TEXT_CHARACTERS:,} characters. Split it with blank lines")
    return row._replace(fields={"document": fields.pop("id", None) or row.path.name} | fields)


def _paragraphs(path: Path) -> Iterator[Row]:
    """Join lines until a blank one, or until one that ends a sentence, since the others may be wrapped."""
    with open_text(path) as file:
        lines: list[str] = []
        size = 0
        for number, line in enumerate(itertools.chain(iter(lambda: file.readline(TEXT_CHARACTERS + 1), ""), [""]), 1):
            lines.append(line)
            size += len(line)
            if not line.strip() or SENTENCE_END.search(line[-20:]) or size > LONGEST_JOINED:
                yield Row(path, number, {"text": "".join(lines)})
                lines, size = [], 0
