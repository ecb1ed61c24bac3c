"""Label Studio's exports as votes. JSON is laid out as its CSV and JSON-MIN are, so that all three read alike."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Final

from gated import InputError, Record, advice, to_json

ARROWS: Final = "\0arrows"
"""The column of the relations drawn between spans, each a choice such as `0-9 22-28 born_in`."""
NO_LABEL: Final = "related"
WHOLE_TASK: Final = ("choices", "taxonomy", "rating", "number", "datetime", "text", "selected")
"""The keys under which controls keep an answer about a whole task."""
BESIDE_THE_ANSWER: Final = frozenset(("type", "original_width", "original_height"))


def annotation_rows(task: Record) -> Iterator[Record]:
    """Give a row for each annotation: a column for each control, and `data.` before the task's fields."""
    data = {f"data.{name}": value for name, value in task.get("data", {}).items()}
    for annotation in task["annotations"]:
        by = annotation["completed_by"]
        controls: dict[str, list[Record]] = defaultdict(list)
        for part in annotation["result"]:
            if "value" in part:
                controls[part["from_name"]].append(part["value"] | {"type": part["type"]})
        reviews = annotation.get("reviews") or [{}]
        arrows = sorted(_arrows(annotation["result"]))
        yield (
            controls
            | data
            | {name: annotation.get(name) for name in ("was_cancelled", "ground_truth", "created_at", "updated_at")}
            | {
                "id": task["id"],
                "annotation_id": annotation.get("id"),
                "annotator": (by.get("email") or by["id"]) if isinstance(by, dict) else by,
                "accepted": max(reviews, key=lambda review: review.get("created_at") or "").get("accepted"),
            }
            | ({ARROWS: arrows} if arrows else {})
        )


def answer(control: str, cell: Any) -> Any:
    """Read a control's values as a list of choices or of spans.

    :raises InputError: if they are of a kind that cannot be merged.
    """
    values = cell if isinstance(cell, list) else [cell]
    return [part for value in values for part in (_parts(control, value) if isinstance(value, dict) else [value])]


def _parts(control: str, value: Record) -> list[Any]:
    keys = value.keys() - BESIDE_THE_ANSWER
    if len(keys) == 1 and (key := min(keys)) in WHOLE_TASK:
        given = value[key] if isinstance(value[key], list) else [value[key]]
        return [" > ".join(map(str, one)) if isinstance(one, list) else str(one) for one in given if one is not None]
    if _is_span(value) and isinstance(value.get("labels"), list):
        return [{"start": value["start"], "end": value["end"], "label": label} for label in value["labels"]]
    kind = value.get("type") or next((key for key in keys if key.endswith("labels")), to_json(sorted(keys)))
    raise InputError(
        f"The control {control!r} ({kind}{' for each region' * (not keys.isdisjoint(WHOLE_TASK[:-2]))}) cannot be "
        "merged. Those that can are Choices, Taxonomy, Pairwise, Rating, Number, DateTime and TextArea on a whole "
        "task, and Labels on plain text. If the file has one of them, "
        + advice(command="name it with --column label=CONTROL.", console="export that one alone.")
    )


def _is_span(value: Record) -> bool:
    """Tell a stretch of plain text from one of audio, HTML or a time series."""
    return type(value.get("start")) is int and type(value.get("end")) is int and "channel" not in value


def _arrows(result: list[Record]) -> Iterator[str]:
    spans = {part.get("id"): part["value"] for part in result if _is_span(part.get("value", {}))}
    for part in result:
        if part["type"] == "relation" and part["from_id"] in spans and part["to_id"] in spans:
            ends = spans[part["from_id"]], spans[part["to_id"]]
            ways = {"left": [ends[::-1]], "bi": [ends, ends[::-1]]}.get(part.get("direction", ""), [ends])
            yield from (arrow(*way, label) for way in ways for label in part.get("labels") or [NO_LABEL])


def arrow(subject: Record, target: Record, label: str) -> str:
    """Write a relation between two spans as a choice."""
    return f"{subject['start']}-{subject['end']} {target['start']}-{target['end']} {label}"


def arrow_record(choice: str) -> Record:
    """Read such a choice as `subject`, `object` and `label`."""
    *ends, label = choice.split(" ", 2)
    subject, target = (dict(zip(("start", "end"), map(int, end.split("-")), strict=True)) for end in ends)
    return {"subject": subject, "object": target, "label": label}
