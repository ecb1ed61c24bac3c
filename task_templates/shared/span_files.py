"""Reads tagged text from the files of the field: CoNLL, Label Studio JSON, plain lines, and any table."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Final

from gated import TEXT_CHARACTERS, Record, Row, open_text, read_rows, spelling
from task_templates.shared import studio_tasks
from task_templates.shared.rows import expanded
from task_templates.shared.span_fields import TAG
from task_templates.shared.spans import Spans

CONLL: Final = (".conll", ".iob", ".iob2", ".bio")
NEVER_LINES: Final = (".csv", ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".xls", ".ods")
JSON: Final = re.compile(r'\[?\s*\{\s*"')
LINES_LOOKED_AT: Final = 30
NEW_DOCUMENT: Final = "-DOCSTART-"


def read_texts(path: Path, known: Sequence[str], columns: Mapping[str, str]) -> Iterator[Row]:
    """Split a file into rows that `parse_tagged` can read. A `.txt` file that is not CoNLL has one text a line."""
    suffix = path.suffix.lower()
    if suffix not in NEVER_LINES and not columns:
        start = list(itertools.islice((line for _, line in _lines(path) if line), LINES_LOOKED_AT))
        tokens = [line.split() for line in start if not _is_comment(line)]
        if suffix in CONLL or (tokens and all(len(cells) > 1 and TAG.fullmatch(cells[-1]) for cells in tokens)):
            yield from _sentences(path)
            return
        if suffix == ".txt" and not _is_structured(start, known):
            yield from (Row(path, number, {"text": line}) for number, line in _lines(path) if line)
            return
    for row in read_rows(path, known, columns):
        yield from expanded(row, lambda fields: [_from_studio(fields) if studio_tasks.is_task(fields) else fields])


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(2 * TEXT_CHARACTERS), ""), 1):
            yield number, line.strip()


def _is_structured(start: Sequence[str], known: Sequence[str]) -> bool:
    """Tell JSON, or a table such as Excel saves as text, from a file of sentences."""
    cells = [
        *re.split("[,;]", "".join(start[:1])),
        *(cell for line in start if "\t" in line for cell in line.split("\t")),
    ]
    return bool(JSON.match("".join(start))) or not {*map(spelling, known)}.isdisjoint(map(spelling, cells))


def _is_comment(line: str) -> bool:
    return line.startswith(NEW_DOCUMENT) or (line.startswith("# ") and not TAG.fullmatch(line.split()[-1]))


def _sentences(path: Path) -> Iterator[Row]:
    lines = ((number, line.split()) for number, line in _lines(path) if not _is_comment(line))
    for filled, group in itertools.groupby(lines, key=lambda line: bool(line[1])):
        if filled:
            numbers, rows = zip(*itertools.islice(group, TEXT_CHARACTERS), strict=True)
            fields = {"tokens": [cells[0] for cells in rows]}
            if any(len(cells) > 1 for cells in rows):
                fields["tags"] = [cells[-1] for cells in rows]
            yield Row(path, numbers[0], fields)


def _from_studio(task: Record) -> Record:
    with studio_tasks.reading():
        data, result, _ = studio_tasks.unpack(task)
        return data if result is None else data | {"spans": Spans().from_result(result)}
