"""Takes the labels that annotators chose out of another tool's document."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from gated import Annotation, Document, Row, spelling
from task_templates.shared import agreeing
from task_templates.shared.label_sets import NO_LABEL

EMPTY: Final = "rows have an annotation in which nothing was chosen"
OTHER_QUESTION: Final = "rows also answer another question, which was left out"


def labelled(row: Row, names: tuple[str, ...], labels: Sequence[str], may_be_empty: bool) -> Row:
    """Give the row with its agreed choices in the first of `names`, or with the reason why it has none.

    :param labels: the project's labels, by which its question is told from others in the file.
    :param may_be_empty: whether an annotator who ticks nothing has given an answer.
    """
    document: Document = row.fields
    asked = {name for one in agreeing.confirmed(document) for name in one.labels or ()}
    if (question := _question(document, asked, names[0], labels)) is None:
        why = f"rows answer several questions ({', '.join(sorted(asked))}), so name the one for `{names[0]}`"
        return row._replace(fields=document.data, no_answer=why, notes=(*row.notes, why))

    def chosen(one: Annotation) -> list[str] | None:
        return None if one.labels is None else sorted(set(one.labels.get(question, ())))

    answer, why = agreeing.agreed(_by_annotator(document, question), chosen)
    if answer == [] and not may_be_empty:
        answer, why = None, EMPTY
    notes = (*row.notes, OTHER_QUESTION) if len(asked) > 1 else row.notes
    return agreeing.with_answer(row._replace(notes=notes), names, answer, why)


def _question(document: Document, asked: set[str], ours: str, labels: Sequence[str]) -> str | None:
    """Pick the question that the user named, or the only one, or the only one answered with the project's labels."""
    if ours in asked or len(asked) < 2:
        return ours if ours in asked else next(iter(asked), "")
    known = {*map(spelling, labels), *NO_LABEL}
    given = [entry for one in agreeing.confirmed(document) for entry in (one.labels or {}).items()]
    fitting = asked - {name for name, chosen in given if not known.issuperset(map(spelling, chosen))}
    return fitting.pop() if len(fitting) == 1 else None


def _by_annotator(document: Document, question: str) -> Document:
    """Join the labels that one annotator accepted one at a time. One that somebody denied denies the whole."""
    single = [one for one in document.annotations if "labels" in one.partial and one.labels]
    accepted: dict[str | None, list[str]] = {}
    for one in (one for one in single if one.status == "accepted"):
        accepted.setdefault(one.annotator, []).extend((one.labels or {}).get(question, ()))
    joined = [
        one for one in document.annotations if not ("labels" in one.partial and one.labels and one.status == "accepted")
    ]
    denied = {name for one in single if one.status == "denied" for name in (one.labels or {}).get(question, ())}
    for annotator, chosen in accepted.items():
        joined.append(Annotation(labels={question: chosen}, annotator=annotator))
        if not denied.isdisjoint(chosen):
            joined.append(replace(joined[-1], status="denied"))
    return replace(document, annotations=joined)
