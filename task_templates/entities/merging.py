"""Joins the spans that each subset of labels gave, where workers could not see each other's marks."""

from __future__ import annotations

from collections.abc import Sequence

from gated import Record, Task
from task_templates.controls.spans import Apart, Span


def merge(tasks: Sequence[Task], names: Sequence[str]) -> tuple[list[Record], list[Record]]:
    """Give the spans that stand, and those that were overruled.

    Of two that overlap, the longer stands, as "Bank of England" does over "England". Then the one from the
    subset whose workers agreed more. After that it is a tie, which is marked and goes to the earlier of `names`.
    """
    strength: dict[Span, tuple[int, float]] = {}
    for task in tasks:
        for span in map(Span.of, task.label):
            strength[span] = max(strength.get(span, (0, 0)), (span.end - span.start, task.confidence or 0))
    kept, overruled = Apart(), []
    for span in sorted(strength, key=lambda span: (*(-part for part in strength[span]), names.index(span.label), span)):
        if rival := kept.add(span):
            overruled.append(span._asdict() | {"tie": strength[span] == strength[rival]})
    return kept.answer, overruled
