"""A project's tables as Parquet, in the form in which Hugging Face's `datasets` has labelled data."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import BinaryIO, Final, TextIO

from gated.errors import InputError
from gated.files.parquet_writing import write_parquet
from gated.models import Record
from gated.template import Template
from gated.template.label_change import NO_LABEL

ONE, SEVERAL = "label", "labels"
FIRST_COLUMNS: Final = ("id",)


def write_table(records: Iterable[Record], file: TextIO, columns: Sequence[str] = ()) -> None:
    """Write rows as they are."""
    write_parquet(records, _bytes_of(file), columns)


def write_labelled(template: Template, records: Iterable[Record], file: TextIO) -> None:
    """Write items with their answers, whose labels are a `ClassLabel`.

    Where an answer has one label, the column `label` has it too. Where it is more than its labels, `labels` lists them.
    """
    stage = template.question({})
    shape, field = stage.shape, template.answer_field
    names = [name for name in stage.names if name not in stage.abstentions]
    classes = {field: names}
    if names and not shape.categorical and field != SEVERAL:
        classes[SEVERAL] = names
    if names and shape.categorical and not shape.multiple and field != ONE:
        classes[ONE] = [*names, NO_LABEL] if shape.allow_none else names

    def row(record: Record) -> Record:
        if record.get(field) is None:
            return record
        used = shape.labels(record[field])
        listed = [name for name in names if name in used]
        added = {SEVERAL: listed, ONE: listed[0] if listed else NO_LABEL}
        for column in sorted(classes.keys() - {field}):
            old = column
            while old in record:  # the manager's own column of that name
                old = f"old_{old}"
            record = {old if name == column else name: value for name, value in record.items()} | {
                column: added[column]
            }
        return record

    write_parquet(map(row, records), _bytes_of(file), FIRST_COLUMNS, classes if names else {})


def _bytes_of(file: TextIO) -> BinaryIO:
    if not hasattr(file, "buffer"):
        raise InputError("Parquet is not text. Give a file on disk, opened with open(path, 'w').")
    return file.buffer
