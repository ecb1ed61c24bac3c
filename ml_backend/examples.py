"""Entity pairs as learners take them, and the files that they are read from."""

from __future__ import annotations

import contextlib
import functools
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Final, NamedTuple, TypeVar

import click

from gated import NO_ANSWER, Option, Record, Section, Source, answered, parse_rows, read_documents, tallied
from ml_backend.progress import track
from task_templates.relations.task import Relations
from task_templates.shared.label_sets import known_labels, label_list

T = TypeVar("T")

PLAIN_MARKS: Final = str.maketrans("_\0‘’ʼ“”‐‒–—−", "  '''\"\"-----")


class Pair(NamedTuple):
    """A sentence, and the start and end of its subject and of its object."""

    text: str
    subject: tuple[int, int]
    object: tuple[int, int]
    types: str

    @classmethod
    def of(cls, record: Record) -> Pair:
        """Take the pair out of a parsed item."""
        subject, target = record["subject"], record["object"]
        types = sys.intern(f"{subject['type'] or ''}|{target['type'] or ''}")
        return cls(record["text"], (subject["start"], subject["end"]), (target["start"], target["end"]), types)

    def record(self) -> Record:
        """Write the pair as an item."""
        spans = zip(("subject", "object"), (self.subject, self.object), self.types.split("|", 1), strict=True)
        return {"text": self.text} | {
            role: {"start": start, "end": end, "type": kind or None} for role, (start, end), kind in spans
        }

    @property
    def forward(self) -> bool:
        """Whether the subject comes first."""
        return self.subject < self.object

    @property
    def names(self) -> tuple[str, str]:
        """The subject and the object as facts name them. Pairs with the same names make a bag."""
        return plain_name(self.text[slice(*self.subject)]), plain_name(self.text[slice(*self.object)])

    def segments(self) -> tuple[str, str, str, str, str]:
        """Cut the text into what is before, the first entity, what is between, the second, and what is after."""
        (a, b), (c, d) = sorted((self.subject, self.object))
        return self.text[:a], self.text[a:b], self.text[b:c], self.text[c:d], self.text[d:]


class Example(NamedTuple):
    """A pair and its relations."""

    pair: Pair
    relations: tuple[str, ...]


def plain_name(name: str) -> str:
    """Spell an entity's name without regard to case, spacing, underscores, curly quotes, dashes or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().translate(PLAIN_MARKS).split())


def relation_namer(options: tuple[Option, ...]) -> Callable[[str], str | None]:
    """Make a function that gives the project's name for a relation, however it is spelled, or None if it has none."""

    @functools.cache
    def ours(relation: str) -> str | None:
        with contextlib.suppress(ValueError, IndexError):
            return known_labels([relation], options)[0]
        return None

    return ours


@functools.cache
def file_template() -> Relations:
    """Give a template to read items with, outside any project."""
    return Relations(Section(), Relations.starter_files(None))


def read_items(paths: Iterable[Path], convert: Callable[[Record], T], field: str = "") -> Iterator[T]:
    """Read items in any form that `gated import` takes, and say on standard error what was left out.

    :param convert: makes the result of an item, or refuses it with ValueError.
    :param field: the field with the true relations. Items in which the file does not confirm them are left out.
    """
    template, left_out = file_template(), Counter[str]()
    documents = (row for path in paths for row in read_documents(Source(path, template.columns)))
    rows = template.pair_reader(any_types=True).split(documents)
    if field != template.answer_field:  # another field owes nothing to annotations, but a row's status still holds
        rows = (row if row.no_answer in NO_ANSWER.values() else row._replace(no_answer="") for row in rows)
    kept = track(tallied(answered(rows) if field else rows, left_out), "Reading")
    yield from parse_rows(kept, lambda fields: convert(template.parse(fields)))
    if left_out:
        click.echo(f"In the files, {'; '.join(f'{n:,} {why}' for why, n in left_out.items())}.", err=True)


def read_examples(paths: Iterable[Path], field: str) -> list[Example]:
    """Read items with the relations that `field` gives them."""
    return list(read_items(paths, functools.partial(example_of, field=field), field))


def example_of(record: Record, field: str) -> Example:
    """Pair an item with the relations in one of its fields, or raise ValueError if it lacks that field."""
    if record.get(field) is None:
        raise ValueError(f"it has no `{field}` field; [] means no relation. Its fields are: {', '.join(record)}")
    return Example(Pair.of(record), tuple(map(sys.intern, label_list(record[field]))))
