"""Relations between two entities in a sentence."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from gated import Record, Row, Source, read_documents
from ml_backend.arrays import Array
from ml_backend.examples import Example, Pair, file_template
from ml_backend.kind import Kind
from ml_backend.lexical import lexical_features
from task_templates.shared.label_sets import label_list

if TYPE_CHECKING:
    from ml_backend.encoder import Encoder


@dataclass(frozen=True)
class Pairs(Kind):
    """An item is a `Pair`, and its answer names relations.

    `types` lists the types of entity, as `subject|object`, between which training saw a relation.
    """

    types: Sequence[str] = ()

    field = "relations"
    has_paths = True

    def read(self, path: Path, field: str) -> Iterator[Row]:
        template = file_template()
        return template.pair_reader(any_types=True).split(read_documents(Source(path, template.columns)))

    def parse(self, fields: Record) -> Record:
        return file_template().parse(fields)

    def item(self, record: Record) -> Pair:
        return Pair.of(record)

    def answer(self, record: Record, field: str) -> tuple[str, ...]:
        return tuple(map(sys.intern, label_list(record[field])))

    def flatten(self, record: Record) -> Record:
        return file_template().flatten(record)

    def fitted(self, examples: Sequence[Example], labels: Sequence[str]) -> Self:
        return replace(self, types=sorted({cast(Pair, item).types for item, answer in examples if answer}))

    def describing(self, words: str) -> Pair:
        """Put the words between two entities of a type that no real pair has."""
        return Pair(f"X {words} Y", (0, 1), (len(words) + 3, len(words) + 4), "?|?")

    def lexical(self, item: Pair) -> Iterable[list[str]]:
        return (lexical_features(item),)

    def vectors(self, encoder: Encoder, item: Pair) -> Array:
        return encoder.pair(item)
