"""Reads items and examples from files, and tells which kind a file holds."""

from __future__ import annotations

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Final, TypeVar

import click

from gated import (
    NO_ANSWER,
    Document,
    InputError,
    Option,
    Record,
    Row,
    Source,
    advice,
    answered,
    parse_rows,
    parse_toml,
    read_documents,
    read_rows,
    read_text,
    tallied,
)
from ml_backend import results
from ml_backend.examples import Example, file_template
from ml_backend.kind import Kind
from ml_backend.kinds import Pairs, Spans, Texts
from ml_backend.kinds.texts import ANSWER_FIELDS, names_a_pair
from ml_backend.progress import track
from task_templates.shared import span_fields

T = TypeVar("T")

LOOKED_AT: Final = 1_000
"""The rows of a file by which its kind is told."""


def read_items(kind: Kind, paths: Iterable[Path], convert: Callable[[Record], T], field: str = "") -> Iterator[T]:
    """Read items in any form that `gated import` takes, and say on standard error what was left out.

    :param convert: makes the result of an item, or refuses it with ValueError.
    :param field: the field with the true answer. Items in which the file does not confirm it are left out.
    """
    left_out = Counter[str]()
    rows = (row for path in paths for row in _examples_in(path) or kind.read(path, field))
    if field != kind.field:  # another field owes nothing to annotations, but a row's status still holds
        rows = (row if row.no_answer in NO_ANSWER.values() else row._replace(no_answer="") for row in rows)
    kept = track(tallied(answered(rows) if field else rows, left_out), "Reading")
    yield from parse_rows(kept, lambda fields: convert(kind.parse(fields)))
    if left_out:
        click.echo(f"In the files, {'; '.join(f'{n:,} {why}' for why, n in left_out.items())}.", err=True)


def read_examples(kind: Kind, paths: Iterable[Path], field: str | None = None) -> list[Example]:
    """Read items with the answers that `field` gives them, which is by default the kind's own."""
    return list(read_items(kind, paths, functools.partial(example_of, kind, field=field), field or kind.field))


def example_of(kind: Kind, record: Record, field: str | None = None) -> Example:
    """Pair an item with the answer in one of its fields, or raise ValueError if it lacks that field."""
    if field is None or (field not in record and kind.field in record and field in _spelt_otherwise(kind)):
        field = kind.answer_field(record)
    if record.get(field) is None:
        raise ValueError(f"it has no `{field}` field; [] means no {kind.field}. Its fields are: {', '.join(record)}")
    return Example(kind.item(record), kind.answer(record, field))


def kind_of(path: Path, field: str | None = None, texts: Sequence[str] = ()) -> Kind:
    """Tell a file's kind by the answers in its first rows, or raise InputError if they are of two kinds.

    :param field: the field with the answers, if the user has named it. Its values and the items then tell.
    :param texts: the fields with the texts, if they are not just `text`.
    """
    known = (*file_template().columns, *span_fields.COLUMNS, *ANSWER_FIELDS, *texts, *filter(None, [field]))
    rows = [
        row.fields for row in itertools.islice(_examples_in(path) or read_documents(Source(path, known)), LOOKED_AT)
    ]
    records = [row.data if isinstance(row, Document) else row for row in rows if isinstance(row, Document | dict)]
    entries = [entry for record in records for entry in results.entries_in(record.get(field or results.FIELD))]
    controls = {entry["from_name"] for entry in results.whole_entries(entries)}
    marked = any(map(names_a_pair, records))
    if field and field not in (Pairs.field, Spans.field):
        has_spans = any(_holds_spans(record.get(field)) or field in _tags(record) for record in records)
        is_read_away = not any(field in record for record in records) and _told(rows) == {Spans.field}
        told = {Spans.field if has_spans or is_read_away else Pairs.field if marked else Texts.field}
        told = _told(rows) & {Pairs.field} if field == "distant" and Pairs.field in _told(rows) else told
    else:
        told = {field} if field else _told(rows)
    if Pairs.field in told or (not told and marked):
        return Pairs()
    if len(told) != 1:
        mend = advice(command="Name the field to learn with --label-field.", console="")
        cause = "both `labels` and `spans`" if told else "no `relations`, `labels` or `spans` to learn"
        fields = f" Its fields are: {', '.join(records[0])}." if records else ""
        raise InputError(f"{path} has {cause}.{fields} {mend}")
    if Spans.field in told:
        if len(texts) > 1:
            raise InputError(f"Spans are marked in one text, and {len(texts)} are named.")
        return Spans(texts or Spans.fields)
    return Texts(texts or Texts.fields, highlights=marked, by_control=len(controls) > 1)


def _told(rows: Iterable[object]) -> set[str]:
    """Name the kinds of answer that these rows have, by their fields or by the annotations that a reader found."""
    told = set()
    for row in rows:
        record = row.data if isinstance(row, Document) else row if isinstance(row, dict) else {}
        for one in row.annotations if isinstance(row, Document) else ():
            found = {Pairs.field: one.relations, Spans.field: one.spans, Texts.field: one.labels}
            told |= {Pairs.field if names_a_pair(record) else name for name, parts in found.items() if parts}
        if Pairs.field in record or ("relation" in record and Texts.field not in record):
            told.add(Pairs.field)
        if results.is_answered(record):
            entries = results.entries_in(record[results.FIELD])
            told |= {Spans.field} if results.spans_of(entries) else {Texts.field} if entries else set()
            continue
        if _tags(record) or any(record.get(name) for name in span_fields.SPAN_FIELDS):
            told.add(Spans.field)
        if Texts.field in record.keys() - _tags(record) or ("label" in record and Spans.field not in record):
            told.add(Texts.field)
    return told


def _tags(record: Record) -> set[str]:
    """Name the field that tags a row's tokens, or marks spans within its text, if it has one."""
    return {name for name in (span_fields.tag_field(record), "marked") if name in record}


def _spelt_otherwise(kind: Kind) -> Sequence[str]:
    """Name the fields that reading turns into the kind's own."""
    if isinstance(kind, Spans):
        return (*span_fields.SPAN_FIELDS, *span_fields.TAG_FIELDS, "label", "marked")
    return ("label",) if isinstance(kind, Texts) else ()


def _holds_spans(value: object) -> bool:
    if entries := results.entries_in(value):
        return bool(results.spans_of(entries))
    if isinstance(value, str):
        return value.replace(" ", "").startswith(("[{", "[["))
    return isinstance(value, list) and any(isinstance(part, dict | list) for part in value)


def read_definitions(path: Path) -> list[Option]:
    """Read the labels of a project's labels.toml, or the rows of a table with `name`, `definition` and any `title`."""

    def option(fields: Record) -> Option:
        if not isinstance(name := fields.get("name"), str | int) or not str(name).strip():
            raise ValueError(f"it has no `name`. Its fields are: {', '.join(fields)}")
        title = fields.get("title") or str(name).replace("_", " ")
        return Option(str(name).strip(), str(title), str(fields.get("definition") or "").strip())

    is_toml = path.suffix.lower() == ".toml"
    rows = _tables(path, "labels", "relations") if is_toml else read_rows(path, ("name", "title", "definition"))
    if not (options := list(parse_rows(rows, option))):
        raise InputError(f"{path} defines no labels.")
    return options


def _examples_in(path: Path) -> list[Row]:
    """Give the practice and the gold of a tutorial.toml or a label set. Any other file has none."""
    if path.suffix.lower() != ".toml":
        return []
    pages = (row.fields for row in _tables(path, "pages"))
    found = [
        *(one for page in pages for one in page.get("practice", ())),
        *(row.fields for row in _tables(path, "gold")),
    ]
    if not found or not all(isinstance(fields, dict) for fields in found):
        raise InputError(f"{path} has no tables of practice or gold.")
    return [Row(path, number, fields, "example") for number, fields in enumerate(found, 1)]


def _tables(path: Path, *names: str) -> list[Row]:
    whole = parse_toml(read_text(path), str(path))
    tables: object = next((whole[name] for name in names if name in whole), [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError(f"{path}: write each of its {names[0]} as a [[{names[0]}]] table.")
    return [Row(path, number, table, "table") for number, table in enumerate(tables, 1)]
