"""brat's standoff files: `NAME.ann` has the spans and relations of the text in `NAME.txt`."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from gated import TEXT_CHARACTERS, Annotation, Document, InputError, Record, Relation, Row, Source, open_text, read_text
from task_templates.shared.span_fields import check_words

SPAN: Final = re.compile(r"(T\S*)\s+(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?")
ARROW: Final = re.compile(r"R\S*\s+(\S+) (\S+?):(\S+) (\S+?):(\S+)\s*")
OTHER: Final = re.compile(r"[EAMN#]\S*\s.*")


def claims(source: Source) -> bool:
    """Take an `.ann` file, or a text that has one beside it."""
    return source.suffix == ".ann" or (source.suffix == ".txt" and source.path.with_suffix(".ann").is_file())


def read(source: Source) -> Iterator[Row]:
    """Give the one document."""
    path, marks = source.path.with_suffix(".txt"), source.path.with_suffix(".ann")
    if not path.is_file():
        raise InputError(f"{marks} is a brat file, which holds no text. It needs {path.name} in the same folder.")
    with open_text(path) as file:
        text = file.read(TEXT_CHARACTERS + 1)
    if len(text) > TEXT_CHARACTERS:
        raise InputError(f"{path} is longer than {TEXT_CHARACTERS:,} characters. Split it.")
    annotation = Annotation(spans=[], relations=[])
    document = Document({"id": path.stem, "text": text.rstrip()}, [annotation])
    spans: dict[str, Record] = {}
    arrows: list[tuple[str, str, str]] = []
    for number, line in enumerate(read_text(marks).split("\n"), 1):
        try:
            if found := SPAN.fullmatch(line):
                if span := _span(found, text):
                    spans[found[1]] = span
                else:
                    annotation.partial.add("spans")
                    document.notes.append("spans with a gap in them were left out")
            elif found := ARROW.fullmatch(line):
                ends = (found[5], found[3]) if (found[2], found[4]) == ("Arg2", "Arg1") else (found[3], found[5])
                arrows.append((*ends, found[1]))
            elif line.startswith("*"):
                _, label, *same = line.split()
                arrows += [(first, second, label) for first, second in itertools.permutations(same, 2)]
            elif OTHER.fullmatch(line):
                document.notes.append("events, attributes and notes were left out")
            elif line.strip():
                raise ValueError("it is not a line of brat's standoff format")
        except ValueError as error:
            yield Row(marks, number, error)
    annotation.spans = list(spans.values())
    annotation.relations = [Relation(spans[a], spans[b], [name]) for a, b, name in arrows if a in spans and b in spans]
    document.notes += ["arrows that do not join two spans were left out"] * (len(arrows) - len(annotation.relations))
    if not (arrows or _has_arrows(source)):
        annotation.relations = None
    yield Row(marks, 1, document)


def _span(found: re.Match[str], text: str) -> Record | None:
    """brat cuts a span at each line end, so fragments with nothing but space between them are one."""
    edges = [int(edge) for edge in re.split("[ ;]", found[3])]
    if any(text[end:start].strip() for end, start in zip(edges[1::2], edges[2::2], strict=False)):
        return None
    check_words(found[4], text, edges[0], edges[-1])
    return {"start": edges[0], "end": edges[-1], "label": found[2]}


def _has_arrows(source: Source) -> bool:
    """Say whether relations were annotated in this collection, so that a document with none says "no relation"."""
    folder = source.path.parent
    return _folder_has_arrows(folder, folder.stat().st_mtime_ns)


@functools.lru_cache(maxsize=8)
def _folder_has_arrows(folder: Path, changed: int) -> bool:
    return any(re.search(rb"^[R*]\d*\s", path.read_bytes(), re.MULTILINE) for path in folder.glob("*.ann"))
