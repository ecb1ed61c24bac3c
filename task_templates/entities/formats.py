"""Writes tagged text as CoNLL, as spaCy-style JSON Lines and as Label Studio JSON."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Final, TextIO

import regex

from gated import Record, write_json, write_jsonl
from task_templates.controls.spans import Span, Spans

LONE_PUNCTUATION: Final = regex.compile(r"(?<!\S)[.,;:!?]+(?!\S)")
WORD_IN_PUNCTUATION: Final = regex.compile(r"([(\[\"“‘«¿¡]*+)(.*[\w%])([)\]\"”’».,;:!?…]*)")
UNSPACED: Final = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}。、，！？]")


def write_conll(records: Iterable[Record], file: TextIO) -> None:
    """Write a token and its IOB2 tag to a line, with an empty line after each text."""
    for record in records:
        text, spans = record["text"], [Span.of(span) for span in record["spans"]]
        cuts = {0, len(text), *_token_edges(text), *(edge for span in spans for edge in span[:2])}
        starts, label, until = {span.start: span for span in spans}, "", 0
        for start, end in itertools.pairwise(sorted(cuts)):
            if token := text[start:end].strip():
                tag = f"I-{label}" if start < until else "O"
                if span := starts.get(start):
                    label, until = span.label.replace(" ", "_"), span.end
                    tag = f"B-{label}"
                file.write(f"{token}\t{tag}\n")
        file.write("\n")


def write_spacy(records: Iterable[Record], file: TextIO) -> None:
    """Write each text with `entities`, the triples that spaCy's `Example.from_dict` takes."""
    write_jsonl(
        (_without_spans(record) | {"entities": [[*Span.of(span)] for span in record["spans"]]} for record in records),
        file,
    )


def write_studio(records: Iterable[Record], file: TextIO) -> None:
    """Write tasks that Label Studio imports, each with its spans as one annotation."""
    write_json(
        (
            {
                "data": _without_spans(record),
                "annotations": [{"result": Spans().to_result(record["spans"], record), "ground_truth": False}],
            }
            for record in records
        ),
        file,
    )


def _without_spans(record: Record) -> Record:
    return {name: value for name, value in record.items() if name != "spans"}


def _token_edges(text: str) -> Iterator[int]:
    """Cut at spaces and, unless the text was split into tokens before it came, round punctuation too."""
    tokenised = LONE_PUNCTUATION.search(text)
    for piece in re.finditer(r"\S+", text):
        yield from piece.span()
        if not tokenised and (parts := WORD_IN_PUNCTUATION.fullmatch(text, *piece.span())):
            yield from range(*parts.span(1))
            yield parts.start(2)
            if parts[3] != "." or "." not in parts[2] or piece.end() == len(text):  # "U.S." keeps its stop
                yield from range(*parts.span(3))
    yield from (edge for character in UNSPACED.finditer(text) for edge in character.span())
