"""Gathers a stage's evidence from a project, and fits the model of quality to it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Final, NamedTuple

import numpy as np

from gated import History, Mark, Stage, Transaction, Vote
from gi_plugins.quality import content
from gi_plugins.quality.classes import Classes
from gi_plugins.quality.fitting import WORK, Evidence, Fit, Observation, Source, VoterRecord, fit
from gi_plugins.quality.model import UNCHECKED
from gi_plugins.quality.records import RECORDS, StoredCrowd, contents, opinion, voter_groups
from gi_plugins.quality.shared import Array

MOST_TEXTS: Final = 20_000
"""The classifier learns from an even spread of at most this many items."""


class Learned(NamedTuple):
    """The result of a fit, which `save_record` and `save_crowd` store.

    :param records: the voters' records that changed. None deletes a record.
    :param scores: the classifier's scores for the tasks that it learned from, each by the folds that it is not in.
    """

    crowd: StoredCrowd
    records: dict[str, VoterRecord | None]
    classifier: bytes | None
    scores: dict[int, list[float]]


def learn(tx: Transaction, stage: Stage, by_task: Mapping[int, Sequence[Vote]], content_from: float) -> Learned:
    """Fit a stage's model to all the evidence. It writes nothing.

    :param content_from: the items' content is read only if at least this share of the votes go against their label.
    """
    work = dict(_work(tx, stage, by_task))
    evidence = Evidence(Classes(stage), [*work.values(), *_gold(tx, stage, by_task)])
    fitted, classifier, scores = fit(evidence), None, {}
    if fitted.disagreement >= content_from and len(parts := _whole_answers(evidence)) >= content.FEWEST_TEXTS:
        tasks = np.array([*work])[evidence.question[parts]].tolist()
        likelihoods = _with_decisions(evidence, fitted)[parts]
        if found := content.learn(
            contents(tx, stage, tasks), likelihoods, fitted.crowd.shares, evidence.checked[parts]
        ):
            leads = np.zeros_like(fitted.likelihoods)
            leads[parts] = found[1] * np.array([[bool(fitted.crowd.heeded(row))] for row in found[1].tolist()])
            fitted, classifier = fit(evidence, leads), found[0].to_bytes()
            scores = dict(zip(tasks, found[1].tolist(), strict=True))
    crowd = fitted.crowd
    stored = StoredCrowd(
        crowd.rates.tolist(), crowd.shares.tolist(), crowd.further, crowd.checked, crowd.temperature, crowd.doubts
    )
    old, new = RECORDS.within(stage.name).all(tx), {str(worker): record for worker, record in fitted.records.items()}
    changed = {worker: new.get(worker) for worker in old | new if old.get(worker) != new.get(worker)}
    return Learned(stored, changed, classifier, scores)


def _whole_answers(evidence: Evidence) -> Array:
    """Pick the parts to train on: those of work that are all of their answer."""
    parts = np.flatnonzero(evidence.whole & (evidence.source == WORK))
    return parts[:: 1 + len(parts) // MOST_TEXTS]


def _with_decisions(evidence: Evidence, fitted: Fit) -> Array:
    """Give the parts' likelihoods, with each known truth in place of its votes."""
    known = evidence.known[:, None]
    return np.where(known < 0, fitted.likelihoods, (known == np.arange(evidence.classes.size)) + 1e-9)


def _work(tx: Transaction, stage: Stage, by_task: Mapping[int, Sequence[Vote]]) -> Iterator[tuple[int, Observation]]:
    """List each task with its independent votes, and any decision of the manager's or an expert's."""
    decided = {task: tx.config.template.expected(record, stage) for task, record in tx.tasks.adjudicated(stage.name)}
    groups = voter_groups(tx, stage)
    for task, votes in by_task.items():
        own = [vote for vote in votes if vote.value != vote.suggestion and not stage.abstains(vote.value)]
        if groups and own:  # the members of a group take turns to speak for it, so that each has a record
            turn = task % len(own)
            own = [*{opinion(stage, vote, groups): vote for vote in own[turn:] + own[:turn]}.values()]
        if own:
            yield task, Observation("work", [v.worker for v in own], [v.value for v in own], decided.get(task))


def _gold(tx: Transaction, stage: Stage, by_task: Mapping[int, Sequence[Vote]]) -> Iterator[Observation]:
    """List the first tries at gold of those who have votes, are at work, or were stopped over one answer."""
    voters = {vote.worker for votes in by_task.values() for vote in votes}
    statuses = {worker.id: worker.status for worker in tx.workers.all() if worker.status in ("active", "stopped")}
    first_tries = {(tried.worker, tried.gold): tried.value for tried in History(tx).first_tries(stage.name)}
    for worker in sorted(voters | statuses.keys()):
        marks = tx.gold.marks(worker, stage.name)
        gone = worker not in voters and statuses[worker] == "stopped"
        if gone and not _misread_one(marks):
            continue
        for mark in marks:
            if not stage.abstains(value := first_tries.get((worker, mark.gold.id), mark.value)):
                source: Source = "check"
                if mark.gold.origin != "promoted" and worker in voters:
                    source = "gold" if mark.number else "screening"
                elif mark.gold.origin != "promoted" and gone and mark.number:
                    source = "misread"
                yield Observation(source, [worker], [value], mark.gold.expected)


def _misread_one(marks: Sequence[Mark]) -> bool:
    """Say whether a worker is no guesser: apart from the answer that they missed most, they know two others or more."""
    worst = Counter(mark.gold.labels for mark in marks if not mark.right).most_common(1)
    others = [mark for mark in marks if worst and mark.gold.labels != worst[0][0]]
    right = [mark.gold.labels for mark in others if mark.right]
    return len(set(right)) > 1 and len(right) >= UNCHECKED * len(others)
