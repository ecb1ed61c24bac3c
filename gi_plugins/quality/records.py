"""A project's model of quality: stores what was learned, and weighs votes by it."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

import numpy as np

from gated import Answer, Config, Gold, Stage, StateBlob, StateMap, Transaction, Vote, fingerprint
from gi_plugins.quality.classes import Classes
from gi_plugins.quality.content import Classifier, Content
from gi_plugins.quality.fitting import VoterRecord
from gi_plugins.quality.model import Crowd, Estimate, Voter, weigh
from gi_plugins.quality.shared import LEAST_TEMPERATURE


class StoredCrowd(NamedTuple):
    """The fields of `Crowd`, with lists for its arrays."""

    rates: list[list[float]]
    shares: list[float]
    further: float
    checked: int
    temperature: float = LEAST_TEMPERATURE
    doubts: Sequence[float] = ()


CROWDS: Final = StateMap("quality.crowds", StoredCrowd)
STAMPS: Final = StateMap("quality.stamps", int)
"""A hash of each stage's crowd and classifier, by which a process knows that its copy is current."""

RECORDS: Final = StateMap("quality.records", VoterRecord)
RATES_CACHED: Final = 1_000_000


class Quality:
    """What has been learned of one stage. Get it from `quality`."""

    def __init__(self, stage: Stage, stored: StoredCrowd | None, classifier: bytes | None) -> None:
        self.classes = classes = Classes(stage)
        self.records = RECORDS.within(stage.name)
        self.crowd = Crowd.unchecked(classes.size, classes.may_be_empty)
        if stored:
            self.crowd = Crowd(np.array(stored.rates), np.array(stored.shares), *stored[2:])
        self.classifier = Classifier.from_bytes(classifier) if classifier else None
        self._voters: dict[int, tuple[str | None, Voter]] = {}

    def voter(self, tx: Transaction, worker: int) -> Voter:
        """Give a voter's rates, which are worked out again only when their record has changed."""
        stored, cached = self.records.stored(tx, worker), self._voters.get(worker)
        if cached is None or cached[0] != stored:
            if len(self._voters) * self.classes.size**2 > RATES_CACHED:
                self._voters = {}
            cached = self._voters[worker] = stored, Voter(self.crowd, self.records.get(tx, worker) or {})
        return cached[1]


def is_adaptive(config: Config, stage: Stage) -> bool:
    """Say whether the model decides how many votes a stage's tasks get, and their labels."""
    return config.project.votes == "adaptive" and not stage.votes


def quality(tx: Transaction, stage: Stage) -> Quality:
    """Give a stage's model as it was last stored."""
    stamp = STAMPS.get(tx, stage.name)
    cached: tuple[int | None, Quality] | None = tx.cache.get((Quality, stage.name))
    if cached is None or cached[0] != stamp:
        model = Quality(stage, CROWDS.get(tx, stage.name), _classifier(stage).get(tx))
        cached = tx.cache[Quality, stage.name] = stamp, model
    return cached[1]


class Weigher:
    """Weighs votes in one stage, reading each voter's record once. It lasts no longer than its transaction.

    :param scores: the classifier's scores for the tasks that have them already.
    """

    def __init__(self, tx: Transaction, stage: Stage, scores: Mapping[int, Sequence[float]] | None = None) -> None:
        self.stage, self.model = stage, quality(tx, stage)
        self._tx, self._scores = tx, scores or {}
        self._voters: dict[int, Voter] = {}
        self._groups, self._needy = voter_groups(tx, stage), _needing_support(tx, stage)

    def independent(self, votes: Sequence[Vote]) -> list[Vote]:
        """Leave out abstentions, and count like votes from one suggestion or one group once, as the best voter's."""
        kept: dict[object, Vote] = {}
        for vote in votes:
            if not self.stage.abstains(vote.value):
                source = opinion(self.stage, vote, self._groups)
                if source not in kept or self._voter(kept[source].worker).accuracy < self._voter(vote.worker).accuracy:
                    kept[source] = vote
        return list(kept.values())

    def repeats(self, votes: Sequence[Vote]) -> int:
        """Count the votes of voters who need support, beyond the first. They must leave room for others' votes."""
        return max(0, sum(vote.worker in self._needy for vote in votes) - 1) if self._needy else 0

    def weigh(self, votes: Sequence[Vote]) -> Estimate:
        """Find the likeliest label from one or more independent votes."""
        voters = [self._voter(vote.worker) for vote in votes]
        return weigh(self.model.classes, self.model.crowd, [vote.value for vote in votes], voters, self._read(votes))

    def is_supported(self, votes: Sequence[Vote], label: Answer) -> bool:
        """Say whether a label rests on more than the votes of those who may settle nothing alone."""
        others = [vote.value for vote in votes if vote.worker not in self._needy]
        return len(others) == len(votes) or any(self.stage.shape.agree(value, label) for value in others)

    def _read(self, votes: Sequence[Vote]) -> Sequence[float]:
        """Give the classifier's scores, unless a vote kept a suggestion: that was a reading of the content too."""
        if not self.model.classifier or any(vote.value == vote.suggestion for vote in votes):
            return ()
        task = votes[0].task
        scores = (
            self._scores.get(task) or self.model.classifier.scores(*contents(self._tx, self.stage, [task])).tolist()
        )
        return self.model.crowd.heeded(scores)

    def _voter(self, worker: int) -> Voter:
        if worker not in self._voters:
            self._voters[worker] = self.model.voter(self._tx, worker)
        return self._voters[worker]


def voter_groups(tx: Transaction, stage: Stage) -> dict[int, int]:
    """Map each voter who errs with others to their group."""
    asked = tx.hook.voter_groups
    found = asked(tx=tx, stage=stage) if asked.get_hookimpls() else ()
    return {voter: group for groups in found for voter, group in groups.items()}


def _needing_support(tx: Transaction, stage: Stage) -> set[int]:
    asked = tx.hook.voters_needing_support
    return set[int]().union(*asked(tx=tx, stage=stage)) if asked.get_hookimpls() else set()


def dependence(tx: Transaction, stage: Stage) -> list[object]:
    """List what plugins say of the voters' groups and need of support, so that a change in it can be noticed."""
    return [sorted(voter_groups(tx, stage).items()), sorted(_needing_support(tx, stage))]


def opinion(stage: Stage, vote: Vote, groups: Mapping[int, int]) -> object:
    """Give a key that two votes on a task share if they are one opinion."""
    if vote.value == vote.suggestion:
        return stage.shape.to_cell(vote.value)
    return (groups[vote.worker], stage.shape.to_cell(vote.value)) if vote.worker in groups else vote.worker


def contents(tx: Transaction, stage: Stage, tasks: Sequence[int]) -> list[Content]:
    """Describe what workers see of some tasks, with any vectors that an encoder has stored for them."""
    items = [tx.items.record(tx.tasks.get(task).item) for task in tasks]
    vectors = tx.hook.item_vectors(tx=tx, records=items) or [None] * len(items)
    template, seen = tx.config.template, (tx.config.template.view(item, stage) for item in items)
    return [
        Content.of(item | view | {"text": view.get("text") or template.text(view)}, vector)
        for item, view, vector in zip(items, seen, vectors, strict=True)
    ]


def votes_by_task(tx: Transaction, stage: Stage) -> dict[int, list[Vote]]:
    """Read a stage's counted votes."""
    by_task: defaultdict[int, list[Vote]] = defaultdict(list)
    for vote in tx.votes.of_stage(stage.name):
        by_task[vote.task].append(vote)
    return by_task


def save_record(tx: Transaction, stage: Stage, worker: str, record: VoterRecord | None) -> None:
    """Store what a fit learned of one voter."""
    RECORDS.within(stage.name).set(tx, worker, record)


def save_crowd(tx: Transaction, stage: Stage, crowd: StoredCrowd, classifier: bytes | None) -> None:
    """Store what a fit learned of the crowd and of the items' content."""
    CROWDS.set(tx, stage.name, crowd)
    _classifier(stage).set(tx, classifier)
    STAMPS.set(tx, stage.name, fingerprint([*crowd, zlib.crc32(classifier or b"")]))


def forget(tx: Transaction, stage: Stage) -> None:
    """Delete all that was learned of a stage."""
    RECORDS.within(stage.name).clear(tx)
    CROWDS.set(tx, stage.name, None)
    STAMPS.set(tx, stage.name, None)
    _classifier(stage).set(tx, None)


def add_gold_answer(tx: Transaction, stage: Stage, worker: int, gold: Gold, value: Answer) -> None:
    """Add an answer to gold to a voter's record at once, so that it counts before the next fit."""
    model = quality(tx, stage)
    if not stage.abstains(value) and (alignment := model.classes.align([value, gold.expected])):
        record = model.records.get(tx, worker) or {}
        for given, true in model.classes.numbered(alignment):
            record.setdefault(str(given), [0.0] * model.classes.size)[true] += 1
        model.records.set(tx, worker, record)


def _classifier(stage: Stage) -> StateBlob:
    return StateBlob(f"quality.classifier/{stage.name}")
