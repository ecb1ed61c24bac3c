"""Reads CSV, TSV and spreadsheet tables, wherever the header is and however it is spelled."""

from __future__ import annotations

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final

from gated import limits
from gated.errors import InputError, advice
from gated.files.sheets import SPREADSHEETS, read_sheet
from gated.files.text import FENCE, lines, open_text

DELIMITERS: Final = ",\t;|"
HEADER_WITHIN: Final = 30
COLUMNS_SHOWN: Final = 60
FORMULA: Final = re.compile(r"(?![+-]?\d+(\.\d+)?\Z)'*[=+\-@\t\r]")

csv.field_size_limit(limits.ROW_BYTES)


@dataclass(frozen=True)
class Header:
    """Where a table's header is. `names` has known columns in our spelling, and the others as they were.

    A table is `spaced` if a space follows each delimiter. That space is no part of the cell.
    """

    line: int
    names: list[str]
    delimiter: str = ","
    spaced: bool = False
    cells: Sequence[str] = ()

    def is_repeated_by(self, row: Sequence[str]) -> bool:
        """Say whether a row is the header again, as it is where files were joined end to end."""
        return len(row) > 1 and row[1:] == self.cells[1:] and spelling(row[0]) == spelling(self.cells[0])


def spelling(name: object) -> str:
    """Reduce a name to what matters: `Subject Start` and `subject_start` are one column."""
    return re.sub(r"[\W_]+", "", str(name)).casefold()


def find_header(path: Path, known: Sequence[str], columns: Mapping[str, str]) -> Header:
    """Find the header of a delimited file: the early line that names most of the columns looked for.

    :param columns: maps a field to the column that the user says holds it.
    """
    with open_text(path) as file:
        early = [line.rstrip("\r\n") for line in itertools.islice(lines(file, path), HEADER_WITHIN)]
    wide = (n for n, line in enumerate(early, 1) if any(line.count(mark) >= limits.COLUMNS for mark in DELIMITERS))
    too_wide = next(wide, None)
    splits = (
        (number, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []), delimiter)
        for number, line in enumerate(early, 1)
        for delimiter in DELIMITERS
        if line.count(delimiter) < limits.COLUMNS
    )
    try:
        header = _best_header(path, splits, known, columns)
    except InputError as error:
        if too_wide:
            raise InputError(f"{path}, line {too_wide}: it has more than {limits.COLUMNS:,} columns.") from error
        raise
    line, delimiter = early[header.line - 1], header.delimiter
    return replace(header, spaced=0 < line.count(f"{delimiter} ") == line.rstrip(delimiter).count(delimiter))


def read_table(path: Path, known: Sequence[str], columns: Mapping[str, str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Give each row that is not empty, with the line on which it starts. Cells are text.

    If no column is looked for, the first row is the header.
    """
    if path.suffix.lower() in SPREADSHEETS:
        sheet = list(enumerate(read_sheet(path), 1))
        header = _best_header(path, ((n, cells, ",") for n, cells in sheet[:HEADER_WITHIN]), known, columns)
        rows: Iterable[tuple[int, list[str]]] = sheet[header.line :]
    else:
        header = find_header(path, known, columns)
        rows = _delimited(path, header)
    names, width = header.names, len(header.names)
    for line, cells in rows:
        if len(cells) != width:
            if any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{path}, line {line}: it has {len(cells)} cells and the header has {width}. "
                    f"Put quotes round text that holds {header.delimiter!r}."
                )
            cells = (cells + [""] * width)[:width]
        if (joined := "".join(cells).strip()) and joined != FENCE and not header.is_repeated_by(cells):
            if "'" in joined:
                cells = [cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell for cell in cells]
            fields = dict(zip(names, cells, strict=True))
            fields.pop("", None)
            yield line, fields


def _best_header(
    path: Path, rows: Iterable[tuple[int, list[str], str]], known: Sequence[str], columns: Mapping[str, str]
) -> Header:
    ours = {spelling(name): name for name in known if name not in columns}
    ours |= {spelling(column): field for field, column in columns.items()}
    filled = [row for row in rows if any(cell.strip() for cell in row[1])]
    if not filled:
        raise InputError(f"{path} is empty.")

    def fit(row: tuple[int, list[str], str]) -> tuple[int, int]:
        hits = len(ours.keys() & map(spelling, row[1]))
        return hits, -row[0] if hits else len(row[1]) * (row[0] == filled[0][0])

    line, cells, delimiter = best = max(filled, key=fit)
    found = ", ".join([cell.strip()[:40] for cell in cells if cell.strip()][:COLUMNS_SHOWN])
    if ours and not fit(best)[0]:
        sought = ", ".join([*dict.fromkeys(known)][:6])
        mend = advice(command="with --column FIELD=COLUMN", console="under Columns")
        raise InputError(
            f"{path} has no header with columns such as {sought}. It starts with: {found}. "
            f"If those are your columns' names, say which is which {mend}."
        )
    names = [ours.get(spelling(cell)) or _other(cell.strip(), columns) for cell in cells]
    for field, column in columns.items():
        if field not in names:
            raise InputError(f"{path} has no column {column!r}. Its columns are: {found}.")
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"{path}, line {line}: two columns are called {twice[0]!r}. Its columns are: {found}.")
    return Header(line, names, delimiter, cells=cells)


def _other(name: str, columns: Mapping[str, str]) -> str:
    return f"old_{name}" if name in columns else name


def _delimited(path: Path, header: Header) -> Iterator[tuple[int, list[str]]]:
    with open_text(path) as file:
        body = itertools.islice(lines(file, path), header.line, None)
        reader = csv.reader(body, delimiter=header.delimiter, skipinitialspace=header.spaced, strict=True)
        line = header.line + 1
        try:
            for cells in reader:
                yield line, cells
                line = header.line + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{path}, line {line}: {error}. A cell that holds a quote needs quotes round it, and its own doubled."
            ) from error
