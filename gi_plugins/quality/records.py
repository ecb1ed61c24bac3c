"""A project's model of quality: gathers its evidence, keeps what was learned in notes, and weighs votes by it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final

import numpy as np

from gated import Answer, Config, Gold, Stage, Transaction, Vote, dump, fingerprint
from gi_plugins.checking._confusions import gold_answers
from gi_plugins.quality.fitting import Observation, VoterRecord, fit
from gi_plugins.quality.model import Crowd, Verdict, Voter, weigh
from gi_plugins.quality.slots import Classes

CROWD: Final = "crowd"
STAMP: Final = "stamp"
"""The key of a hash of the crowd's note, by which a process knows that its copy is current."""

CELLS_CACHED: Final = 2_000_000


class Quality:
    """What has been learned of one stage. Get it from `quality`."""

    def __init__(self, stage: Stage, note: Mapping[str, Any] | None) -> None:
        self.classes = classes = Classes(stage)
        self.crowd = Crowd.unchecked(classes.size, classes.may_be_empty)
        if note:
            self.crowd = Crowd(np.array(note["rates"]), np.array(note["shares"]), note["further"], note["checked"])
        self._voters: dict[int, tuple[VoterRecord, Voter]] = {}

    def voter(self, worker: int, record: VoterRecord) -> Voter:
        """Give a voter's rates, which are worked out again only when their record has changed."""
        if worker not in self._voters or self._voters[worker][0] != record:
            if len(self._voters) * self.classes.size**2 > CELLS_CACHED:
                self._voters = {}
            self._voters[worker] = record, Voter(self.crowd, record)
        return self._voters[worker][1]


def is_adaptive(config: Config, stage: Stage) -> bool:
    """Say whether the model decides how many votes a stage's tasks get, and their labels."""
    return config.project.votes == "adaptive" and not stage.votes


def quality(tx: Transaction, stage: Stage) -> Quality:
    """Give a stage's model as it was last stored."""
    stamp = tx.notes.get(_owner(stage), STAMP)
    cached: tuple[int | None, Quality] | None = tx.cache.get((Quality, stage.name))
    if cached is None or cached[0] != stamp:
        cached = tx.cache[Quality, stage.name] = stamp, Quality(stage, tx.notes.get(_owner(stage), CROWD))
    return cached[1]


class Scales:
    """Weighs votes in one stage, reading each voter's record once. It lasts no longer than its transaction."""

    def __init__(self, tx: Transaction, stage: Stage) -> None:
        self.stage, self.model = stage, quality(tx, stage)
        self._tx = tx
        self._voters: dict[int, Voter] = {}

    def independent(self, votes: Sequence[Vote]) -> list[Vote]:
        """Leave out abstentions, and of the votes that kept one suggestion, all but the best voter's."""
        kept: dict[object, Vote] = {}
        for vote in votes:
            if not self.stage.abstains(vote.value):
                source = dump(vote.value) if vote.value == vote.suggestion else vote.worker
                if source not in kept or self._voter(kept[source].worker).accuracy < self._voter(vote.worker).accuracy:
                    kept[source] = vote
        return list(kept.values())

    def weigh(self, votes: Sequence[Vote]) -> Verdict:
        """Find the likeliest label from one or more independent votes."""
        voters = [self._voter(vote.worker) for vote in votes]
        return weigh(self.model.classes, self.model.crowd, [vote.value for vote in votes], voters)

    def _voter(self, worker: int) -> Voter:
        if worker not in self._voters:
            self._voters[worker] = self.model.voter(worker, self._tx.notes.get(_owner(self.stage), str(worker), {}))
        return self._voters[worker]


def votes_by_task(tx: Transaction, stage: Stage) -> dict[int, list[Vote]]:
    """Read a stage's counted votes."""
    by_task: defaultdict[int, list[Vote]] = defaultdict(list)
    for vote in tx.votes.of_stage(stage.name):
        by_task[vote.task].append(vote)
    return by_task


def learn(tx: Transaction, stage: Stage, by_task: Mapping[int, Sequence[Vote]]) -> list[tuple[str, str, object]]:
    """Fit a stage's model to all the evidence, and give the notes to store, as arguments of `tx.notes.set`."""
    crowd, records = fit(Classes(stage), _observations(tx, stage, by_task))
    note = crowd._asdict() | {"rates": crowd.rates.tolist(), "shares": crowd.shares.tolist()}
    old = tx.notes.all(_owner(stage))
    new = {str(worker): record for worker, record in records.items()} | {CROWD: note, STAMP: fingerprint(note)}
    gone = dict.fromkeys(old.keys() - new.keys())
    return [(_owner(stage), key, value) for key, value in (gone | new).items() if old.get(key) != value]


def note_gold(tx: Transaction, stage: Stage, worker: int, gold: Gold, value: Answer) -> None:
    """Add an answer to gold to a voter's record at once, so that it counts before the next fit."""
    classes = quality(tx, stage).classes
    if not stage.abstains(value) and (slots := classes.line_up([value, gold.expected])):
        record = tx.notes.get(_owner(stage), str(worker), {})
        for given, true in slots.said:
            record.setdefault(str(given), [0.0] * classes.size)[true] += 1
        tx.notes.set(_owner(stage), str(worker), record)


def _observations(tx: Transaction, stage: Stage, by_task: Mapping[int, Sequence[Vote]]) -> Iterator[Observation]:
    """List all the evidence: the votes, with the manager's decisions on their items, and the voters' gold."""
    decided = {task: tx.config.template.expected(record, stage) for task, record in tx.tasks.adjudicated(stage.name)}
    for task, votes in by_task.items():
        if own := [vote for vote in votes if vote.value != vote.suggestion and not stage.abstains(vote.value)]:
            yield Observation("work", [vote.worker for vote in own], [vote.value for vote in own], decided.get(task))
    voters = {vote.worker for votes in by_task.values() for vote in votes}
    first_tries = {(tried.worker, tried.gold.id): tried.value for tried in gold_answers(tx, stage)}
    for worker in sorted(voters | {worker.id for worker in tx.workers.all() if worker.status == "active"}):
        for mark in tx.gold.marks(worker, stage.name):
            if not stage.abstains(value := first_tries.get((worker, mark.gold.id), mark.value)):
                anchors = mark.gold.origin != "promoted" and worker in voters
                yield Observation("gold" if anchors else "check", [worker], [value], mark.gold.expected)


def _owner(stage: Stage) -> str:
    return f"quality/{stage.name}"
