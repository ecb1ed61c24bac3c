"""Files with a token to a line: CoNLL, CoNLL-U, GermEval, Universal NER, and tables with a column of words."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Final

from gated import TEXT_CHARACTERS, InputError, Record, Row, Source, lines, open_text, spelling
from gi_plugins.readers import _token_layout as layouts
from gi_plugins.readers._token_layout import Layout

SUFFIXES: Final = (".conll", ".conllu", ".conll2003", ".iob", ".iob2", ".bio", ".bioes", ".bmes")
LINES_LOOKED_AT: Final = 50_000
COMMENT: Final = re.compile(r"-DOCSTART-|#(begin|end) document|#\s*[\w.:]+( \w+)? =( |$)|```")
JSON: Final = re.compile(r'\s*\[?\s*\{\s*"')
FULL_STOPS: Final = frozenset(".!?,。！？，")
NESTED: Final = "sentences have names inside names, which were left out"

Splitter = Callable[[str], list[str]]
FIELDS: Final = ("sentence",)


def claims(source: Source) -> bool:
    """Tell a token file by its name, by a column of tags, or by sentences that run down a column."""
    if source.suffix in SUFFIXES or _is_webanno(source):
        return True
    if source.suffix in (".json", ".jsonl", ".ndjson") or JSON.match("".join(source.head[:30])) or not source.head:
        return False
    if source.columns:
        return source.columns.keys() <= {"tokens", "tags"}
    split = _splitter(source)
    found = [split(line) for line in source.head]
    filled = [cells for cells in found if cells and not _is_comment(cells)]
    known = {*map(spelling, source.known)}
    headed = len(filled) > 1 and layouts.is_header(filled[0]) and known.isdisjoint(layouts.WORD_NAMES)
    if not filled or (not headed and any(_names_columns(cells, known) for cells in filled[:30])):
        return False
    columns = layouts.columns_of(filled[headed:])
    if len(columns[0]) < 0.6 * len(filled[headed:]):
        return False
    if any(layouts.mostly(lambda cell: cell.count(" ") > headed, column) for column in columns):
        return False
    if len(columns) > 1 and any(map(layouts.has_tags, columns)):
        return True
    has_breaks = any(a and not b for a, b in itertools.pairwise(found[:-1]))
    has_stops = any(not FULL_STOPS.isdisjoint(column) and len(set(column)) > 2 for column in columns[:4])
    is_numbered = len(columns) > 1 and layouts.counts_up(columns[0]) and columns[0].count(columns[0][0]) > 1
    return (has_stops and (has_breaks or headed or len(columns) == 10)) or (is_numbered and has_breaks)


def read(source: Source) -> Iterator[Row]:
    """Give each sentence's `tokens` and, if the file has them, its `tags`."""
    if _is_webanno(source):
        raise InputError(f"{source.path} is WebAnno TSV, which is not read. Export it as CoNLL 2002.")
    first = list(itertools.islice((cells for _, cells in _lines(source) if cells), LINES_LOOKED_AT))
    header = first.pop(0) if len(first) > 1 and layouts.is_header(first[0]) else []
    if not first:
        return
    try:
        layout = layouts.find_layout(first, header, source.columns)
    except ValueError as error:
        raise InputError(f"{source.path}: {error}.") from error
    for sentence in _sentences((line for line in _lines(source) if not header or line[1] != header), layout):
        yield _row(source, sentence, layout)


def recognises(fields: Record) -> bool:
    """Tell a row of a spreadsheet, or of JSON, that is one token and not an item."""
    if "text" in fields or not isinstance(fields.get("sentence"), str | int):
        return False
    names = {spelling(name): value for name, value in fields.items()}
    tags = (str(names[name]) for name in layouts.TAG_NAMES if name in names)
    return not names.keys().isdisjoint(layouts.WORD_NAMES) and any(map(layouts.TAG.fullmatch, tags))


def convert(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """Refuse such rows, which would each be taken for a text."""
    raise InputError(f"{source.path} has a token to a row. Save it as CSV, with its header in the first line.")


def _is_webanno(source: Source) -> bool:
    return "".join(source.head[:1]).startswith("#FORMAT=WebAnno")


def _names_columns(cells: list[str], known: set[str]) -> bool:
    return len(cells) > 1 and not known.isdisjoint(map(spelling, cells)) and not any(map(layouts.TAG.fullmatch, cells))


def _splitter(source: Source) -> Splitter:
    """Split at tabs if most lines have one, at commas or semicolons in a `.csv` file, and else at spaces."""
    filled = [line for line in source.head if line.strip() and not line.startswith(("# ", "-DOCSTART-"))]
    marks = "\t,;" if source.suffix == ".csv" else "\t"
    mark = next((mark for mark in marks if layouts.mostly(re.compile(mark).search, filled)), None)

    def split(line: str) -> list[str]:
        if mark is None or mark not in line:
            cells = re.findall(r"[^ \t\r\n]+", line)
        elif source.suffix == ".csv":
            cells = [cell.strip(" ") for cell in next(csv.reader([line], delimiter=mark))]
        else:
            cells = [cell.strip(" ") for cell in re.split("\t+" if source.suffix in SUFFIXES else "\t", line.rstrip())]
        return cells if "".join(cells).strip() else []

    return split


def _is_comment(cells: list[str]) -> bool:
    """`#` is also a token, and then tags follow it and not words."""
    if COMMENT.match(" ".join(cells)):
        return True
    is_prose = any(cell != cell.upper() or cell[:1].isdigit() for cell in cells[1:])
    return cells[0] == "#" and is_prose and not any(map(layouts.TAG.fullmatch, cells[1:]))


def _lines(source: Source) -> Iterator[tuple[int, list[str]]]:
    split = _splitter(source)
    with open_text(source.path) as file:
        for number, line in enumerate(lines(file, source.path), 1):
            if not ((cells := split(line)) and _is_comment(cells)):
                yield number, cells


def _sentences(found: Iterator[tuple[int, list[str]]], layout: Layout) -> Iterator[list[tuple[int, list[str]]]]:
    """End a sentence at an empty line, where its name changes, or where the numbers of its tokens start again."""
    sentence: list[tuple[int, list[str]]] = []
    name, last = None, -1
    for number, cells in found:
        is_new = not cells
        if len(cells) == layout.width:
            if layout.index is not None:
                if not (index := cells[layout.index]).isdecimal() and layouts.NUMBER.fullmatch(index):
                    continue  # CoNLL-U's lines for a contraction and for an elided word
                is_new, last = (int(index) <= last, int(index)) if index.isdecimal() else (False, last)
            if any(given := [cells[n] for n in layout.sentence]):
                is_new, name = is_new or given != name, given
        if is_new and sentence:
            yield sentence
            sentence = []
        if cells and len(sentence) < TEXT_CHARACTERS:
            sentence.append((number, cells))
    if sentence:
        yield sentence


def _row(source: Source, sentence: list[tuple[int, list[str]]], layout: Layout) -> Row:
    row = Row(source.path, sentence[0][0], None)
    for number, cells in sentence:
        if len(cells) != layout.width:
            cause = f"{cells[-1][:40]!r} ends line {number} in column {len(cells)}, and other lines have {layout.width}"
            return row._replace(fields=ValueError(f"the {'cell' if layout.tags is None else 'tag'} {cause} columns"))
    tokens = [cells for _, cells in sentence if cells[layout.word].strip()]
    fields = {"tokens": [cells[layout.word] for cells in tokens]}
    if layout.tags is not None:
        fields["tags"] = [layout.tag(cells[layout.tags]) for cells in tokens]
    is_nested = layout.nested is not None and any(cells[layout.nested] != "O" for cells in tokens)
    return row._replace(fields=fields, notes=(NESTED,) if is_nested else ())
