"""How an item passes through the subsets of one cluster."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gated import Stage, Task
from task_templates.relations_clustered.clusters import WRONG_TYPE


class Passage(NamedTuple):
    """The stages that an item has reached in a cluster, and the cluster's answer once it has one."""

    stages: list[str]
    answer: list[str] | None

    @property
    def refused(self) -> bool:
        """Whether the item does not belong in the cluster."""
        return self.answer == [WRONG_TYPE]


def follow(subsets: Sequence[Stage], tasks: Mapping[str, Task]) -> Passage:
    """Go on to the next subset after "none of these", and after any relation if several can hold."""
    stages: list[str] = []
    found: list[str] = []
    for subset in subsets:
        stages.append(subset.name)
        task = tasks.get(subset.name)
        if task is None or task.state != "settled":
            return Passage(stages, None)
        if WRONG_TYPE in task.label:
            return Passage(stages, found or [WRONG_TYPE])
        found += task.label
        if found and not subset.shape.multiple:
            break
    return Passage(stages, found)
