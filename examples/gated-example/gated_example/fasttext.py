"""Reads fastText's training files, whose lines look like `__label__good A fine soup.`"""

from collections.abc import Iterator

from gated import Annotation, Document, Row, Source, converted, open_text

MARK = "__label__"


def claims(source: Source) -> bool:
    return any(line.startswith(MARK) for line in source.head[:1])


def read(source: Source) -> Iterator[Row]:
    with open_text(source.path) as file:
        rows = (Row(source.path, number, line) for number, line in enumerate(file, 1) if line.strip())
        yield from converted(rows, _document, "a line of fastText's")


def _document(line: str) -> Document:
    labels = [word.removeprefix(MARK) for word in line.split() if word.startswith(MARK)]
    text = " ".join(word for word in line.split() if not word.startswith(MARK))
    return Document({"text": text}, [Annotation(labels={"label": labels})] if labels else [])
