"""Reads documents a passage at a time, and keeps where each character stood in the document as it was saved."""

from __future__ import annotations

import io
import itertools
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Final, TextIO

import sentencex

from gated import TEXT_CHARACTERS, InputError, Row, open_text, parse_rows, read_rows
from ml_backend.languages import SAMPLED, check_language, primary

TABLES: Final = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
NOT_KEPT: Final = ("relations", "distant", "spans", "subject", "object")
"""A document's fields that would be misread in an item made from it."""
WORD: Final = re.compile(r"\S+")
SENTENCE_END: Final = re.compile(r"(([\w)]{5}|\s)[.!?]|[。！？])[\"”’)]*\s*$")
"""A full stop after a space, or after a word too long for an abbreviation such as Prof."""
LONGEST_JOINED: Final = 20_000


class Passage:
    """One or more whole sentences of a document. `text` has single spaces in place of any white space.

    :param row: where it was read, with the document's other fields.
    :param saved: its characters as the document has them.
    :param offset: where those start in the document.
    """

    def __init__(self, row: Row, saved: str, offset: int) -> None:
        self.row, self._saved, self._offset = row, saved, offset
        words = list(WORD.finditer(saved))
        self.text = " ".join(word[0] for word in words)
        self._saved_starts = [word.start() for word in words]
        self._starts = [0, *itertools.accumulate(len(word[0]) + 1 for word in words[:-1])]

    def original(self, start: int, end: int) -> tuple[int, int, str]:
        """Give the start and end in the document of a stretch of `text`, and the document's characters there."""
        first, last = self._place(start), self._place(end - 1) + 1
        return self._offset + first, self._offset + last, self._saved[first:last]

    def sentences(self, language: str) -> list[tuple[int, int]]:
        """Give the start and end of each sentence in `text`, by rules that need no trained pipeline."""
        found = sentencex.get_sentence_boundaries(primary(language), self.text)
        return [
            (one["start_index"] + one["text"].index(words), one["start_index"] + len(one["text"].rstrip()))
            for one in found
            if (words := one["text"].strip())
        ]

    def _place(self, place: int) -> int:
        word = bisect_right(self._starts, place) - 1
        return self._saved_starts[word] + place - self._starts[word]


def read_passages(paths: Iterable[Path], columns: Mapping[str, str], language: str, mend: str) -> Iterator[Passage]:
    """Read text files, which are one document each, and tables with one in each row's `text`.

    A passage's row has the `document`: the row's id, or else the file's name.

    :param mend: what to do about a file that is plainly not in `language`, with `{code}` for the one that it is in.
    :raises InputError: for such a file, and for one that cannot be read.
    """
    for path in paths:
        passages = _of_table(path, columns, language) if path.suffix.lower() in TABLES else _of_file(path, language)
        first = _head(passages)
        try:
            check_language([passage.text for passage in first], language, mend)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        yield from itertools.chain(first, passages)


def split_document(row: Row, text: str, language: str) -> Iterator[Passage]:
    """Give the passages of a document that is in memory."""
    return (Passage(row, saved, offset) for _, offset, saved in _cut(io.StringIO(text, newline=""), row, language))


def _head(passages: Iterator[Passage]) -> list[Passage]:
    """Take enough passages to tell their language."""
    first: list[Passage] = []
    for passage in passages:
        first.append(passage)
        if len(first) == SAMPLED or sum(len(one.text) for one in first) > TEXT_CHARACTERS:
            break
    return first


def _of_file(path: Path, language: str) -> Iterator[Passage]:
    row = Row(path, 1, {"document": path.name})
    with open_text(path) as file:
        for line, offset, saved in _cut(file, row, language):
            yield Passage(row._replace(number=line), saved, offset)


def _of_table(path: Path, columns: Mapping[str, str], language: str) -> Iterator[Passage]:
    # A row that could not be read goes on as it is, for `parse_rows` to report.
    rows = read_rows(path, ("text", "id"), columns)
    wrapped = (row._replace(fields=row) if isinstance(row.fields, dict) else row for row in rows)
    for row, text in parse_rows(wrapped, _document):
        yield from split_document(row, text, language)


def _document(row: Row) -> tuple[Row, str]:
    given = row.fields
    if "text" not in given and isinstance(given.get("data"), dict):  # a task of Label Studio's
        given = {"id": given.get("id")} | given["data"]
    fields = {name: value for name, value in given.items() if name not in NOT_KEPT}
    if not isinstance(fields.get("text"), str):
        raise ValueError(f"it has no `text`. Its fields are: {', '.join(fields)}")
    text, key = fields.pop("text"), fields.pop("id", None)
    return row._replace(fields={"document": row.path.name if key in (None, "") else key} | fields), text


def _cut(file: TextIO, row: Row, language: str) -> Iterator[tuple[int, int, str]]:
    """Give each passage's last line number, its offset and its characters.

    Lines are joined until a blank one, or one that ends a sentence, since the others may be wrapped. A passage that
    grows long is cut before its last sentence.
    """
    held, offset, number, starts_line = "", 0, 0, True
    for piece in itertools.chain(iter(lambda: file.readline(LONGEST_JOINED), ""), [""]):
        held, number, ends_line = held + piece, number + starts_line, piece.endswith(("\n", "\r"))
        end = 0
        if not piece or (ends_line and ((starts_line and piece.isspace()) or SENTENCE_END.search(held[-20:]))):
            end = len(held)
        elif len(held) > LONGEST_JOINED:
            end = sentencex.get_sentence_boundaries(primary(language), held)[-1]["start_index"] or len(held) * ends_line
        if len(held) > TEXT_CHARACTERS and not 0 < end <= TEXT_CHARACTERS:
            raise InputError(
                f"{row.where if row.path.suffix.lower() in TABLES else row._replace(number=number).where}: it has a "
                f"sentence of over {TEXT_CHARACTERS:,} characters. Split it with blank lines."
            )
        if held[:end].strip():
            yield number, offset, held[:end]
        held, offset, starts_line = held[end:], offset + end, ends_line
