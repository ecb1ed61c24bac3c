"""The changes that were made to a project's labels, through which every stored answer is read.

An answer is stored as it was given, and its step names the version of the project's files that it was given under.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final

from gated.models import Answer, Gold, Record
from gated.plugins.state import StateValue
from gated.store.database import fingerprint
from gated.store.queries import Queries
from gated.template import LabelChange, Stage


@dataclass(frozen=True)
class Unchecked:
    """The `labels` that came after a gold or a practice question got its `answer`, and that it may have."""

    answer: Any
    labels: list[str]


CHANGES: Final = StateValue[Sequence[LabelChange]]("labels", "changes", list[LabelChange], ())
UNCHECKED: Final = StateValue[dict[int, Unchecked]]("labels", "unchecked", dict[int, Unchecked], {})
"""By the digest of each question. It changes only together with the version of the gold."""


class LabelHistory(Queries):
    """Reads old answers under today's labels, as in `LabelHistory(tx).carried(version, stage, answer)`.

    Votes, marks and `History` come this way already. A plugin that keeps answers of its own stores
    `tx.versions["config"]` with each, or brings them up to date in the hook `labels_changed`.
    """

    def changes(self, since: int = 0) -> Sequence[LabelChange]:
        """List the changes that were made after a version of the project's files, oldest first."""
        if (every := self._tx.cache.get(LabelChange)) is None:
            every = self._tx.cache[LabelChange] = CHANGES.get(self._tx)
        return [change for change in every if change.version > since] if every else ()

    def read(self, version: int, stage: Stage | str, answer: Answer) -> Answer:
        """Give an answer from some version with today's names, and without the parts that had a retired label."""
        if answer is None or not (changes := self.changes(version)):
            return answer
        if not (asked := self._tx.config.stages.get(stage) if isinstance(stage, str) else stage):
            return answer
        for change in changes[:-1]:
            answer = asked.shape.rename(answer, change.names)
        return changes[-1].carry(asked, answer)

    def carried(self, version: int, stage: Stage, answer: Answer) -> Answer:
        """Give an answer as `read` does, or None if a retired or an added label means that it must be asked again."""
        then = answer
        for change in self.changes(version):
            if change.outdates(stage, then):
                return None
            then = stage.shape.rename(then, change.names)
        return self.read(version, stage, answer)

    def offered(self, version: int, options: Sequence[str]) -> list[str]:
        """Give today's names of the labels that a step of some version offered."""
        for change in self.changes(version):
            options = change.offered(options)
        return list(options)

    def can_score(self, version: int, stage: Stage, gold: Gold, answer: Answer, options: Sequence[str]) -> bool:
        """Say whether an answer, as it was stored, can fairly be held against a gold as it is now.

        It cannot if it used a retired label, if the gold has a label that was not on offer, or if it has a new label
        that nobody has checked the gold for.
        """
        if not self.changes():
            return True
        if changes := self.changes(version):
            if not gold.labels.intersection(stage.names).issubset(self.offered(version, options)):
                return False
            then = answer
            for change in changes:
                if change.loses(stage, then):
                    return False
                then = stage.shape.rename(then, change.names)
        return not self.may_be_right(gold.record, stage, self.read(version, stage, answer))

    def may_be_right(self, record: Record, stage: Stage, answer: Answer) -> bool:
        """Say whether an answer has a new label that a gold or a practice question was not yet checked for."""
        unchecked = self.unchecked(record)
        return bool(unchecked) and not stage.shape.labels(answer).isdisjoint(unchecked)

    def unchecked(self, record: Record) -> list[str]:
        """Name the labels that were added after a gold or a practice question got its answer, and that it may have."""
        if not self.changes():
            return []
        tx, template = self._tx, self._tx.config.template
        version, by_digest = tx.cache.get(Unchecked, (None, {}))
        if version != tx.versions["gold"]:
            _, by_digest = tx.cache[Unchecked] = tx.versions["gold"], UNCHECKED.get(tx)
        found: Unchecked | None = by_digest.get(fingerprint(template.content(record))) if by_digest else None
        return found.labels if found and found.answer == record.get(template.answer_field_of(record)) else []
