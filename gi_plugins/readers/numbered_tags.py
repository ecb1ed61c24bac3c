"""Hugging Face's token data sets: `tokens`, and `ner_tags` as numbers whose names are kept elsewhere."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

import orjson

from gated import InputError, Record, Row, Source, class_names, named, read_text
from task_templates.shared.span_fields import tag_field

NAME_FIELDS: Final = ("ner_tags_names", "ner_tag_names", "tag_names", "label_names", "label_list", "names", "id2label")
NAME_FILES: Final = ("dataset_info.json", "dataset_infos.json", "label.json", "labels.json", "labels.txt", "tags.txt")
NO_NAMES: Final = (
    "a number is not O, B-LABEL or I-LABEL, and the names of these tags are not given. Put the data set's "
    "dataset_info.json, or a labels.txt with one name a line, beside the file, or give it as Parquet"
)
FIELDS: Final = ("tokens",)


def recognises(fields: Record) -> bool:
    """Tell a row by its tokens and the numbers in its tags."""
    return "tokens" in fields and _tag_field(fields) is not None


def convert(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """Name each row's tags, from the row itself or from a file in the same folder."""
    beside: dict[str, list[str] | None] = {}
    for row in rows:
        fields, column = dict(row.fields), _tag_field(row.fields) or ""
        own = next((fields.pop(name) for name in NAME_FIELDS if name in fields), None)
        if own is None and column not in beside:
            beside[column] = _names_beside(source.path.parent, column)
        try:
            if not (names := beside[column] if own is None else _in_order(own)):
                raise ValueError(NO_NAMES)
            yield row._replace(fields=fields | {column: named(fields[column], names)})
        except ValueError as error:
            yield row._replace(fields=error)


def _tag_field(fields: Record) -> str | None:
    name = tag_field(fields)
    return name if name and fields[name] and type(fields[name][0]) is int else None


def _names_beside(folder: Path, column: str) -> list[str] | None:
    for path in filter(Path.is_file, map(folder.joinpath, NAME_FILES)):
        if path.suffix == ".txt":
            return read_text(path).split()
        try:
            given = orjson.loads(read_text(path))
            if not path.name.startswith("dataset_info"):
                return _in_order(given)
            sets = [given] if "features" in given else given.values()
            found = {tuple(class_names(one["features"]).get(column, ())) for one in sets}
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{path} does not list the names of tags: {error}.") from error
        if len(found) == 1 and (names := found.pop()):
            return list(names)
    return None


def _in_order(names: Any) -> list[str]:
    """Read a list of names, or a map between names and numbers either way round."""
    if isinstance(names, dict):
        by_number = dict((b, a) if isinstance(b, int) else (int(a), b) for a, b in names.items())
        names = [by_number.get(number) for number in range(len(by_number))]
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError("the names of its tags are not one for each number from 0")
    return names
