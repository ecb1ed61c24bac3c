"""A change of a project's labels: what the manager says of it, and what it makes of an answer from before it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Final

from pydantic import Field

from gated.models import Answer
from gated.plugins.settings import Section

if TYPE_CHECKING:
    from gated.template.template import Stage

NO_LABEL: Final = "none"
"""Stands for the empty answer among the labels that a new one is split from."""


class LabelIntent(Section):
    """The `[changes]` table of labels.toml, in which the manager says what an edit of the labels means.

    `renamed` maps old names to new ones, and merges the labels that come to share a name. `split_from` gives, for a
    new label, the only old ones whose items could have it.
    """

    renamed: dict[str, str] = Field(default_factory=dict)
    retired: list[str] = Field(default_factory=list)
    added: list[str] = Field(default_factory=list)
    split_from: dict[str, list[str]] = Field(default_factory=dict)


@dataclass(frozen=True)
class LabelChange:
    """The step from one set of labels to the next. Its methods take an answer that was given just before it.

    :param renamed: the new name of each label that has one, merged labels included.
    :param merged: the old labels that each merged one stands for.
    :param added: the stages that offer each new label.
    :param split_from: for a new label, the only old ones whose items could have it. Without an entry, any item could.
    :param options: the title of each old label, by stage and name.
    :param version: the first version of the project's files that has the new labels, which came at the time `created`.
    """

    renamed: dict[str, str] = field(default_factory=dict)
    merged: dict[str, list[str]] = field(default_factory=dict)
    retired: list[str] = field(default_factory=list)
    added: dict[str, list[str]] = field(default_factory=dict)
    split_from: dict[str, list[str]] = field(default_factory=dict)
    options: dict[str, dict[str, str]] = field(default_factory=dict)
    version: int = 0
    created: float = 0.0

    def __bool__(self) -> bool:
        return bool(self.renamed or self.retired or self.added)

    @property
    def names(self) -> dict[str, str | None]:
        """What each changed label is called afterwards, with None for a retired one."""
        return {**self.renamed, **dict.fromkeys(self.retired)}

    def carry(self, stage: Stage, answer: Answer) -> Answer:
        """Give an answer under the new labels, without any part that had a retired one."""
        return None if answer is None else stage.shape.restrict(stage.shape.rename(answer, self.names), stage.names)

    def loses(self, stage: Stage, answer: Answer) -> bool:
        """Say whether an answer uses a retired label."""
        return _uses(stage, answer, self.retired)

    def unasked(self, stage: Stage, answer: Answer) -> list[str]:
        """Name the new labels that an item with this answer could have, and on which the answer is silent.

        A stage with no name stands for an item's whole label, and so for every stage.
        """
        offered = (name for name, stages in self.added.items() if not stage.name or stage.name in stages)
        return [name for name in offered if self.could_have(name, stage, answer)]

    def could_have(self, name: str, stage: Stage, answer: Answer) -> bool:
        """Say whether an item with this answer, in any stage, could have one of the new labels."""
        if (sources := self.split_from.get(name)) is None:
            return True
        return _uses(stage, answer, sources) or (NO_LABEL in sources and not stage.shape.labels(answer))

    def outdates(self, stage: Stage, answer: Answer) -> bool:
        """Say whether an answer must be asked for again, because of a retired label or a new one."""
        return self.loses(stage, answer) or bool(self.unasked(stage, answer))

    def offered(self, options: Iterable[str]) -> list[str]:
        """Name the labels that someone who was offered these had in full. A merged one takes all of its parts."""
        had, names = list(options), self.names
        now = dict.fromkeys(names.get(name, name) for name in had)
        return [name for name in now if name and all(part in had for part in self.merged.get(name, ()))]

    def describe(self) -> list[str]:
        """Put each part of the change in a few words, for the manager."""

        def origin(name: str) -> str:
            if name not in self.split_from:
                return ""
            return f", split from {' and '.join(self.split_from[name])}" if self.split_from[name] else ", for new items"

        return [
            *(f"{old} is renamed {new}" for old, new in self.renamed.items() if new not in self.merged),
            *(f"{' and '.join(parts)} are merged into {name}" for name, parts in self.merged.items()),
            *(f"{name} is retired" for name in self.retired),
            *(f"{name} is added{origin(name)}" for name in self.added),
        ]


def _uses(stage: Stage, answer: Answer, names: Collection[str]) -> bool:
    """Look for labels by taking them out, since `Shape.labels` need know only those that the stage has now."""
    return bool(names) and stage.shape.rename(answer, dict.fromkeys(names)) != stage.shape.rename(answer, {})
