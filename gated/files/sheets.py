"""Reads the one sheet of an Excel or OpenDocument file as rows of text."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from gated import limits
from gated.errors import InputError

SPREADSHEETS: Final = (".xlsx", ".xlsm", ".xls", ".ods")
LAST_CELL: Final = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')


def read_sheet(path: Path) -> Iterator[list[str]]:
    """Give each row, with whole numbers written as such."""
    import python_calamine

    try:
        if zipfile.is_zipfile(path):
            _refuse_huge(path)
        book = python_calamine.CalamineWorkbook.from_path(path)
        found = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        sheets = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in found}
    except InputError:
        raise
    except Exception as error:  # damage shows as any of a dozen errors of zipfile, zlib and calamine
        raise InputError(f"{path} cannot be read as a spreadsheet: {error}.") from error
    filled = [name for name, rows in sheets.items() if rows]
    if len(filled) > 1:
        raise InputError(f"{path} has several sheets ({', '.join(filled)}). Save the one that you mean by itself.")
    for row in sheets[filled[0]] if filled else ():
        yield [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in row]


def _refuse_huge(path: Path) -> None:
    """A sheet is held whole, as a rectangle, so one stray cell far away could take all memory."""
    with zipfile.ZipFile(path) as book:
        if sum(part.file_size for part in book.infolist()) > limits.SPREADSHEET_BYTES:
            raise InputError(f"{path} unpacks to more than {limits.SPREADSHEET_BYTES:,} bytes. Save it as CSV.")
        for name in (name for name in book.namelist() if name.startswith("xl/worksheets/sheet")):
            with book.open(name) as sheet:
                last = LAST_CELL.search(sheet.read(4096))
            columns = sum((letter - 64) * 26**n for n, letter in enumerate(reversed(last[1]))) if last else 0
            if last and columns * int(last[2]) > limits.SPREADSHEET_CELLS:
                raise InputError(
                    f"{path} reaches to the cell {last[1].decode()}{last[2].decode()}, which makes more than "
                    f"{limits.SPREADSHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
                )
