"""Makes relation items from tagged text, such as the labels of an `entities` project."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Final, Protocol, TypeVar

from gated import Record, Row, spelling
from task_templates.shared.rows import expanded
from task_templates.shared.span_fields import entity_type, parse_tagged, tag_field

S = TypeVar("S", bound=tuple[Any, ...])

MOST_SPANS: Final = 100
FARTHEST: Final = 20
NO_PAIR: Final = "rows have no two spans whose types fit a relation"
OWN_FIELDS: Final = ("spans", "confidence", "votes", "settled_by", "overruled")


class Typed(Protocol):
    """A relation with the types of its arguments. No types stands for any."""

    @property
    def subject_types(self) -> Sequence[str]: ...

    @property
    def object_types(self) -> Sequence[str]: ...


def is_tagged(fields: Record) -> bool:
    """Tell a text with spans from a row that names its own subject and object."""
    has_spans = "spans" in fields or tag_field(fields) is not None
    return has_spans and fields.keys().isdisjoint({"subject", "subject_start"})


def pairs_of(row: Row, relations: Sequence[Typed]) -> Iterator[Row]:
    """Give a row for each ordered pair of spans that some relation could join."""
    return expanded(row._replace(why_none=NO_PAIR), lambda fields: _pairs(parse_tagged(fields), relations))


def _pairs(record: Record, relations: Sequence[Typed]) -> Iterator[Record]:
    spans = record.get("spans") or []
    if len(spans) > MOST_SPANS:
        raise ValueError(f"it has more than {MOST_SPANS} spans to pair. Split it into sentences")
    rest = {name: value for name, value in record.items() if name not in OWN_FIELDS}
    entities = [{"start": span["start"], "end": span["end"], "type": entity_type(span["label"])} for span in spans]
    for (first, subject), (second, target) in itertools.permutations(enumerate(entities, 1), 2):
        apart = subject["end"] <= target["start"] or target["end"] <= subject["start"]
        if apart and fits(subject["type"], target["type"], relations):
            key = None if record.get("id") in (None, "") else f"{record['id']}-{first}-{second}"
            yield rest | {"id": key, "subject": dict(subject), "object": dict(target)}


def near_pairs(spans: Sequence[S]) -> Iterator[tuple[S, S]]:
    """Give each ordered pair of sorted spans that do not overlap, and are not FARTHEST or more apart, as in a list."""
    for place, first in enumerate(spans):
        for second in spans[place + 1 : place + FARTHEST]:
            if first[1] <= second[0]:
                yield from ((first, second), (second, first))


def fits(subject: str, target: str, relations: Sequence[Typed]) -> bool:
    """Say whether some relation takes a subject and an object of these types, as `entity_type` spells them."""
    return any(_among(subject, r.subject_types) and _among(target, r.object_types) for r in relations)


def _among(kind: str, types: Sequence[str]) -> bool:
    return not types or any(spelling(entity_type(name)) == spelling(kind) for name in types)
