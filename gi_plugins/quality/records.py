"""A project's model of quality: gathers its evidence, stores what was learned, and weighs votes by it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Final, NamedTuple

import numpy as np

from gated import Answer, Config, Gold, History, Stage, StateMap, Transaction, Vote, fingerprint
from gi_plugins.quality.classes import Classes
from gi_plugins.quality.fitting import Observation, VoterRecord, fit
from gi_plugins.quality.model import Crowd, Estimate, Voter, weigh


class StoredCrowd(NamedTuple):
    """The fields of `Crowd`, with lists for its arrays."""

    rates: list[list[float]]
    shares: list[float]
    further: float
    checked: int


class Learned(NamedTuple):
    """The result of a fit: the crowd's rates, and the voters' records that changed. None deletes a record."""

    crowd: StoredCrowd
    records: dict[str, VoterRecord | None]


CROWDS: Final = StateMap("quality.crowds", StoredCrowd)
STAMPS: Final = StateMap("quality.stamps", int)
"""A hash of each stage's crowd, by which a process knows that its copy is current."""

RECORDS: Final = StateMap("quality.records", VoterRecord)
RATES_CACHED: Final = 1_000_000


class Quality:
    """What has been learned of one stage. Get it from `quality`."""

    def __init__(self, stage: Stage, stored: StoredCrowd | None) -> None:
        self.classes = classes = Classes(stage)
        self.records = RECORDS.within(stage.name)
        self.crowd = Crowd.unchecked(classes.size, classes.may_be_empty)
        if stored:
            self.crowd = Crowd(np.array(stored.rates), np.array(stored.shares), stored.further, stored.checked)
        self._voters: dict[int, tuple[VoterRecord, Voter]] = {}

    def voter(self, tx: Transaction, worker: int) -> Voter:
        """Give a voter's rates, which are worked out again only when their record has changed."""
        record, cached = self.records.get(tx, worker) or {}, self._voters.get(worker)
        if cached is None or cached[0] != record:
            if len(self._voters) * self.classes.size**2 > RATES_CACHED:
                self._voters = {}
            cached = self._voters[worker] = record, Voter(self.crowd, record)
        return cached[1]


def is_adaptive(config: Config, stage: Stage) -> bool:
    """Say whether the model decides how many votes a stage's tasks get, and their labels."""
    return config.project.votes == "adaptive" and not stage.votes


def quality(tx: Transaction, stage: Stage) -> Quality:
    """Give a stage's model as it was last stored."""
    stamp = STAMPS.get(tx, stage.name)
    cached: tuple[int | None, Quality] | None = tx.cache.get((Quality, stage.name))
    if cached is None or cached[0] != stamp:
        cached = tx.cache[Quality, stage.name] = stamp, Quality(stage, CROWDS.get(tx, stage.name))
    return cached[1]


class Weigher:
    """Weighs votes in one stage, reading each voter's record once. It lasts no longer than its transaction."""

    def __init__(self, tx: Transaction, stage: Stage) -> None:
        self.stage, self.model = stage, quality(tx, stage)
        self._tx = tx
        self._voters: dict[int, Voter] = {}
        self._groups = _groups(tx, stage)

    def independent(self, votes: Sequence[Vote]) -> list[Vote]:
        """Leave out abstentions, and count like votes from one suggestion or one group once, as the best voter's."""
        kept: dict[object, Vote] = {}
        for vote in votes:
            if not self.stage.abstains(vote.value):
                source = _source(self.stage, vote, self._groups)
                if source not in kept or self._voter(kept[source].worker).accuracy < self._voter(vote.worker).accuracy:
                    kept[source] = vote
        return list(kept.values())

    def weigh(self, votes: Sequence[Vote]) -> Estimate:
        """Find the likeliest label from one or more independent votes."""
        voters = [self._voter(vote.worker) for vote in votes]
        return weigh(self.model.classes, self.model.crowd, [vote.value for vote in votes], voters)

    def is_supported(self, votes: Sequence[Vote], label: Answer) -> bool:
        """Say whether a label rests on more than the votes of those who may settle nothing alone."""
        asked = self._tx.hook.voters_needing_support
        needy = set[int]().union(*asked(tx=self._tx, stage=self.stage)) if asked.get_hookimpls() else set()
        others = [vote.value for vote in votes if vote.worker not in needy]
        return len(others) == len(votes) or any(self.stage.shape.agree(value, label) for value in others)

    def _voter(self, worker: int) -> Voter:
        if worker not in self._voters:
            self._voters[worker] = self.model.voter(self._tx, worker)
        return self._voters[worker]


def _groups(tx: Transaction, stage: Stage) -> dict[int, int]:
    asked = tx.hook.voter_groups
    found = asked(tx=tx, stage=stage) if asked.get_hookimpls() else ()
    return {voter: group for groups in found for voter, group in groups.items()}


def _source(stage: Stage, vote: Vote, groups: Mapping[int, int]) -> object:
    """Give a key that two votes on a task share if they are one opinion."""
    if vote.value == vote.suggestion:
        return stage.shape.to_cell(vote.value)
    return (groups[vote.worker], stage.shape.to_cell(vote.value)) if vote.worker in groups else vote.worker


def votes_by_task(tx: Transaction, stage: Stage) -> dict[int, list[Vote]]:
    """Read a stage's counted votes."""
    by_task: defaultdict[int, list[Vote]] = defaultdict(list)
    for vote in tx.votes.of_stage(stage.name):
        by_task[vote.task].append(vote)
    return by_task


def learn(tx: Transaction, stage: Stage, by_task: Mapping[int, Sequence[Vote]]) -> Learned:
    """Fit a stage's model to all the evidence. It writes nothing: `save_record` and `save_crowd` store the result."""
    crowd, records = fit(Classes(stage), _observations(tx, stage, by_task))
    old, new = RECORDS.within(stage.name).all(tx), {str(worker): record for worker, record in records.items()}
    return Learned(
        StoredCrowd(crowd.rates.tolist(), crowd.shares.tolist(), crowd.further, crowd.checked),
        {worker: new.get(worker) for worker in old | new if old.get(worker) != new.get(worker)},
    )


def save_record(tx: Transaction, stage: Stage, worker: str, record: VoterRecord | None) -> None:
    """Store what a fit learned of one voter."""
    RECORDS.within(stage.name).set(tx, worker, record)


def save_crowd(tx: Transaction, stage: Stage, crowd: StoredCrowd) -> None:
    """Store what a fit learned of the crowd."""
    CROWDS.set(tx, stage.name, crowd)
    STAMPS.set(tx, stage.name, fingerprint([*crowd]))


def add_gold_answer(tx: Transaction, stage: Stage, worker: int, gold: Gold, value: Answer) -> None:
    """Add an answer to gold to a voter's record at once, so that it counts before the next fit."""
    model = quality(tx, stage)
    if not stage.abstains(value) and (alignment := model.classes.align([value, gold.expected])):
        record = model.records.get(tx, worker) or {}
        for given, true in model.classes.numbered(alignment):
            record.setdefault(str(given), [0.0] * model.classes.size)[true] += 1
        model.records.set(tx, worker, record)


def _observations(tx: Transaction, stage: Stage, by_task: Mapping[int, Sequence[Vote]]) -> Iterator[Observation]:
    """List all the evidence: the votes, with the manager's decisions on their items, and the voters' gold."""
    decided = {task: tx.config.template.expected(record, stage) for task, record in tx.tasks.adjudicated(stage.name)}
    groups = _groups(tx, stage)
    for task, votes in by_task.items():
        own = [vote for vote in votes if vote.value != vote.suggestion and not stage.abstains(vote.value)]
        if groups and own:  # the members of a group take turns to speak for it, so that each has a record
            turn = task % len(own)
            own = [*{_source(stage, vote, groups): vote for vote in own[turn:] + own[:turn]}.values()]
        if own:
            yield Observation("work", [vote.worker for vote in own], [vote.value for vote in own], decided.get(task))
    voters = {vote.worker for votes in by_task.values() for vote in votes}
    first_tries = {(tried.worker, tried.gold): tried.value for tried in History(tx).first_tries(stage.name)}
    for worker in sorted(voters | {worker.id for worker in tx.workers.all() if worker.status == "active"}):
        for mark in tx.gold.marks(worker, stage.name):
            if not stage.abstains(value := first_tries.get((worker, mark.gold.id), mark.value)):
                anchors = mark.gold.origin != "promoted" and worker in voters
                yield Observation("gold" if anchors else "check", [worker], [value], mark.gold.expected)
