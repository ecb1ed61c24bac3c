"""Turns files into text, and writes files so that nobody sees half of one."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Final, TextIO

import charset_normalizer

from gated import limits
from gated.errors import InputError

ENCODINGS: Final = ["utf_8", "utf_16", "utf_32", "cp1252"]
SAMPLE_BYTES: Final = 4_000_000
FENCE: Final = "```"
"""The lines round a file that was copied from a chat or a web page start with this."""
GARBLED: Final = 0.7
"""The mess above which bytes that cp1252 can decode are taken for another script, such as Cyrillic or Chinese."""


def encoding_of(path: Path) -> str:
    """Name the codec that reads a file: Unicode, or what Excel writes on Western Windows."""
    if path.is_fifo() or path.is_char_device():
        raise InputError(f"{path} is a pipe or a device, and is read more than once. Save it to a file first.")
    try:
        with path.open("rb") as file:
            sample = file.read(SAMPLE_BYTES)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    if len(sample) == SAMPLE_BYTES:
        sample = sample[: sample.rfind(b"\n") // 4 * 4] or sample
    matches = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    mess = {name: match.chaos for match in matches for name in match.could_be_from_charset}
    for name in ENCODINGS:
        if name in mess and (name != "cp1252" or mess[name] < GARBLED):
            return "utf-8-sig" if name == "utf_8" else name
    raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8.")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open a file for reading, with its line ends as they are."""
    try:
        with path.open(encoding=encoding_of(path), newline="") as file:
            yield file
    except UnicodeError as error:
        raise InputError(f"{path} is not in one encoding throughout ({error}). Save it as UTF-8.") from error


def read_text(path: Path) -> str:
    """Read a small file whole, with every kind of line end as a line feed."""
    with open_text(path) as file:
        text = file.read(limits.WHOLE_FILE_CHARACTERS + 1)
    if len(text) > limits.WHOLE_FILE_CHARACTERS:
        raise InputError(f"{path} is longer than {limits.WHOLE_FILE_CHARACTERS:,} characters. Shorten it.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def lines(file: TextIO, path: Path) -> Iterator[str]:
    """Give a file's lines, or raise InputError at one that is too long to be a row."""
    for number, line in enumerate(iter(lambda: file.readline(limits.ROW_BYTES), ""), 1):
        if len(line) == limits.ROW_BYTES:
            raise InputError(f"{path}, line {number}: it is longer than {limits.ROW_BYTES:,} characters. Split it.")
        yield line


def replace_all(texts: Mapping[Path, str]) -> None:
    """Write every file in full before any takes its place, so that a full disk changes none."""
    with ExitStack() as stack:
        for path, text in texts.items():
            file = stack.enter_context(replacing(path))
            file.write(text)
            file.flush()


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[TextIO]:
    """Write UTF-8, or bytes through `.buffer`, to a file that takes the place of `path` only if the block succeeds.

    :param mode: its permissions. By default, those of the file that it replaces.
    """
    if path.exists() and not path.is_file():
        with path.open("w", encoding="utf-8", newline="") as device:
            yield device
        return
    if not path.parent.is_dir():
        raise InputError(f"{path} cannot be written: there is no folder {path.parent}.")
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            if mode or target.exists():
                draft.chmod(mode or target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
