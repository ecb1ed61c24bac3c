"""Steps that need a whole file: joining a task's rows, and telling an empty answer from a question never asked."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from gated import Document, Row


def joined(rows: Iterable[tuple[Hashable, Row]]) -> list[Row]:
    """Make one document of those with the same key, for formats that have a row for each annotation."""
    found: dict[Hashable, Row] = {}
    for key, row in rows:
        first = found.setdefault(key if isinstance(row.fields, Document) else object(), row)
        if first is not row:
            first.fields.annotations += row.fields.annotations
            first.fields.notes += row.fields.notes
    return list(found.values())


def blanks_filled(rows: Iterable[Row], is_whole: bool) -> Iterator[Row]:
    """Make a missing part of an annotation an empty answer, if some annotation in the file has that part.

    Some tools write nothing for "no spans" or "no arrows", so only the rest of the file shows that they were asked for.

    :param is_whole: the format drops no answer, so a file in which nobody marked anything says "no spans".
    """
    held: list[Row] = []
    for row in rows:
        if held or (isinstance(row.fields, Document) and row.fields.annotations):
            held.append(row)
        else:
            yield row
    documents = [row.fields for row in held if isinstance(row.fields, Document)]
    given = [one for document in documents for one in document.annotations]
    people = [one for one in given if one.status != "predicted"]
    has_arrows, has_labels = any(one.relations for one in people), any(one.labels for one in people)
    has_spans = any(one.spans for one in given) or (is_whole and not has_labels and not any(d.notes for d in documents))
    for one in people:
        one.spans = one.spans or ([] if has_spans else None)
        one.relations = one.relations or ([] if has_arrows else None)
        one.labels = one.labels or ({} if has_labels else None)
    yield from held
