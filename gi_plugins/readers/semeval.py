"""SemEval-2010 Task 8: a numbered sentence with `<e1>` and `<e2>` marks, then its relation, then a comment."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

from gated import Document, Row, Source, converted, lines, open_text
from gi_plugins.readers._corpora import one_pair
from task_templates.relations.pairs import parse_pair

SENTENCE: Final = re.compile(r'(\d+)\s+"(.*)"')
LABEL: Final = re.compile(r"[^\s\"]+(\(\s*e[12]\s*,\s*e[12]\s*\))?")


def claims(source: Source) -> bool:
    """Tell the file by its first line."""
    first = next(filter(None, map(str.strip, source.head)), "")
    return bool(SENTENCE.fullmatch(first)) and "<e1>" in first and "<e2>" in first


def read(source: Source) -> Iterator[Row]:
    """Give a document for each sentence. Those of the test file have no relation under them."""
    return converted(_entries(source), _document, "an entry of SemEval-2010 Task 8")


def _entries(source: Source) -> Iterator[Row]:
    entry: Row | None = None
    with open_text(source.path) as file:
        for number, line in enumerate(map(str.strip, lines(file, source.path)), 1):
            if entry and line and not SENTENCE.fullmatch(line):
                entry.fields.append(line)
            elif line:
                yield from [entry] if entry else ()
                entry = Row(source.path, number, [line])
    yield from [entry] if entry else ()


def _document(entry: list[str]) -> Document:
    ((key, marked),) = SENTENCE.findall(entry[0])
    comments = [line.removeprefix("Comment:").strip() for line in entry[1:] if line.startswith("Comment")]
    labels = [line for line in entry[1:] if not line.startswith("Comment")]
    if len(labels) > 1 or not all(map(LABEL.fullmatch, labels)):
        raise ValueError(f"{labels[-1][:80]!r} follows it, where one relation such as Cause-Effect(e1,e2) is expected")
    pair = parse_pair({"text": marked})
    data = {"id": key, "text": pair["text"]} | ({"comment": " ".join(comments)} if any(comments) else {})
    return one_pair(data, pair["subject"], pair["object"], labels[0] if labels else None)
