"""Label Studio's exports as votes. JSON is laid out as its CSV and JSON-MIN are, so that all three read alike."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Final

from gated import InputError, Record, advice, to_json
from gi_plugins.readers import _studio

ARROWS: Final = "\0arrows"
"""The column of the relations drawn between spans, each a choice such as `0-9 22-28 born_in`."""
NO_LABEL: Final = "related"
RESULT: Final = "\0result"
"""The column of each annotation's whole result list."""
ORIGIN: Final = "\0origin"
"""The column that names a vote's task by its file and its number there."""
BESIDE_THE_ANSWER: Final = frozenset(("type", "original_width", "original_height"))


def annotation_rows(task: Record) -> Iterator[Record]:
    """Give a row for each annotation: a column for each control, and `data.` before the task's fields."""
    data = {f"data.{name}": value for name, value in task.get("data", {}).items()}
    for annotation in task["annotations"]:
        controls: dict[str, list[Record]] = defaultdict(list)
        for part in annotation["result"]:
            if part["type"] != _studio.RELATION:
                controls[part["from_name"]].append(part["value"] | {"type": part["type"]})
        status = _studio.status_of(annotation)
        arrows = sorted(_arrows(annotation["result"]))
        yield (
            controls
            | data
            | {name: annotation.get(name) for name in ("ground_truth", "created_at", "updated_at")}
            | {
                "id": task["id"],
                "annotation_id": annotation.get("id"),
                "annotator": _studio.annotator_of(annotation["completed_by"]),
                "was_cancelled": status == "skipped",
                "accepted": status != "rejected",
                RESULT: annotation["result"],
            }
            | ({ARROWS: arrows} if arrows else {})
        )


def answer(control: str, cell: Any) -> Any:
    """Read a control's values as a list of choices or of spans.

    :raises InputError: if they are neither.
    """
    values = cell if isinstance(cell, list) else [cell]
    return [part for value in values for part in (_parts(control, value) if isinstance(value, dict) else [value])]


def origin(path: object, number: object) -> str:
    """Name a task by its file and its number there."""
    return f"{path}\0{number}"


def refusal(control: str, kind: str, cause: str) -> InputError:
    """Make the error for a control that cannot be merged."""
    mend = advice(command="name it with --column label=CONTROL.", console="export that one alone.")
    return InputError(f"The control {control!r} ({kind}) cannot be merged: {cause}. To take another control, {mend}")


def _parts(control: str, value: Record) -> list[Any]:
    keys = value.keys() - BESIDE_THE_ANSWER
    if len(keys) == 1 and keys <= {*_studio.VALUE_KEYS.values()} - {"ranker"}:
        return _studio.words_of(value, keys) or []
    if _studio.is_span(value):
        return _studio.spans_of(value, {})
    kind = value.get("type") or next((key for key in keys if key.endswith("labels")), to_json(sorted(keys)))
    raise refusal(control, kind, "here a label must be choices, a number, a text or spans")


def _arrows(result: list[Record]) -> Iterator[str]:
    spans = {part.get("id"): part["value"] for part in result if _studio.has_offsets(part.get("value", {}))}
    for part in result:
        if part["type"] == _studio.RELATION and part["from_id"] in spans and part["to_id"] in spans:
            ways = _studio.directed(part, spans[part["from_id"]], spans[part["to_id"]])
            yield from (arrow(*way, label) for way in ways for label in part.get("labels") or [NO_LABEL])


def arrow(subject: Record, target: Record, label: str) -> str:
    """Write a relation between two spans as a choice."""
    return f"{subject['start']}-{subject['end']} {target['start']}-{target['end']} {label}"


def arrow_record(choice: str) -> Record:
    """Read such a choice as `subject`, `object` and `label`."""
    *ends, label = choice.split(" ", 2)
    subject, target = (dict(zip(("start", "end"), map(int, end.split("-")), strict=True)) for end in ends)
    return {"subject": subject, "object": target, "label": label}
