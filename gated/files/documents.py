"""The neutral form in which every reader gives another tool's data: a document and its annotations."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from gated.models import Record

Status: TypeAlias = Literal["accepted", "truth", "denied", "rejected", "skipped", "predicted"]
"""What the file says of an annotation. Only the first two confirm it.

- `accepted`: a person's answer, with nothing said against it.
- `truth`: marked as the right answer, so it goes before the others.
- `denied`: the annotator was shown this answer and said that it is wrong.
- `rejected`: a reviewer or a platform threw the work out.
- `skipped`: the annotator gave no answer.
- `predicted`: a model's guess.
"""


class Relation(NamedTuple):
    """An arrow between two spans. Its `labels` are None if it was not named, and empty for "no relation"."""

    subject: Record
    object: Record
    labels: list[str] | None


@dataclass
class Annotation:
    """What one annotator said of a document. A part that is None was not asked; an empty one is an answer.

    :param spans: each has `start` and `end`, in code points with the end exclusive, and a `label`.
    :param relations: arrows. If there are `spans` too, two that no arrow joins have no relation.
    :param labels: the choices, by the name of the question.
    :param partial: names those of the three parts that may be incomplete, so that what they lack is not denied.
    """

    spans: list[Record] | None = None
    relations: list[Relation] | None = None
    labels: dict[str, list[str]] | None = None
    annotator: str | None = None
    status: Status = "accepted"
    partial: set[str] = field(default_factory=set)


@dataclass
class Document:
    """Something that was annotated. `data` has its `text`, its `id` if it has one, and the user's other fields.

    :param notes: what the reader could not keep, in words that follow a count, such as "events were left out".
    """

    data: Record
    annotations: list[Annotation] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_offsets(document: Document) -> None:
    """Make whole numbers of offsets that a file writes as `"16"` or `16.0`, or raise ValueError."""
    for annotation in document.annotations:
        ends = (end for relation in annotation.relations or () for end in relation[:2])
        for span in (*(annotation.spans or ()), *ends):
            for edge in (edge for edge in ("start", "end") if edge in span and type(span[edge]) is not int):
                if not (digits := str(span[edge]).strip().removesuffix(".0")).isdecimal():
                    raise ValueError(f"a span's {edge} {span[edge]!r} is not a whole number")
                span[edge] = int(digits)
