"""Keeps standard input as a file, since readers look at a file's start and its name before they read it."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Final

from gated.errors import InputError
from gated.files.tables import spelling
from gated.files.text import open_text

PREFIX: Final = "gated-input-"
NAME: Final = "standard input"
SIGNATURES: Final = {
    rb"PAR1": ".parquet",
    rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis": ".ods",
    rb"PK\x03\x04": ".xlsx",
    rb"\xd0\xcf\x11\xe0": ".xls",
}
JSON_START: Final = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{"])')


@contextmanager
def kept(stream: BinaryIO) -> Iterator[Path]:
    """Copy a stream to a file whose extension fits its content, for as long as the block lasts.

    :raises InputError: if the stream is empty.
    """
    with tempfile.TemporaryDirectory(prefix=PREFIX) as scratch:
        with (path := Path(scratch, NAME)).open("wb") as file:
            shutil.copyfileobj(stream, file)
        if not path.stat().st_size:
            raise InputError("Standard input is empty.")
        yield path.rename(path.with_suffix(_extension(path)))


def folder_of(path: Path) -> Path:
    """Give the folder to which the paths in a file are relative. For standard input, it is the current one."""
    return Path.cwd() if path.stem == NAME and path.parent.name.startswith(PREFIX) else path.resolve().parent


def without_copies(message: str) -> str:
    """Make a message speak of standard input, and not of its copy."""
    return re.sub(rf"{re.escape(str(Path(tempfile.gettempdir(), PREFIX)))}\w+/{NAME}(\.\w+)?", NAME, message)


def _extension(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(100)
    if found := next((name for mark, name in SIGNATURES.items() if re.match(mark, start, re.DOTALL)), None):
        return found
    with suppress(InputError), open_text(path) as text:  # what is no text is refused by whoever reads it
        head = text.read(4096).lstrip()
        if JSON_START.match(head):
            return ".json"
        if "text" in map(spelling, re.split("[,;\t]", head.partition("\n")[0])):
            return ".csv"
    return ".txt"
