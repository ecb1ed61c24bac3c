"""Keeps a belief about each worker's present skill, and stops those who are almost surely under the bar.

A stop needs a newly missed check, so neither speed nor ordinary disagreement alone can cause one. The votes
since the worker probably went wrong are withdrawn. A worker who is reinstated after a gate's stop starts
with a clean record. The manager's own stop leaves the record as it is.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Final

from gated import (
    Assignment,
    Job,
    PluginSettings,
    Problem,
    Project,
    Record,
    Stop,
    Transaction,
    Turn,
    Worker,
    fingerprint,
    hookimpl,
    setting,
)
from gi_plugins._chunks import write_each
from gi_plugins.checking import gating
from gi_plugins.checking._belief import SKILLS, filtered, smoothed
from gi_plugins.checking._evidence import BELIEFS, gather, missed_labels
from gi_plugins.teaching import reteaching

PHASE = "judging"
AFTER = ("misread_labels", "batch_controls")
NAME: Final = BELIEFS
MANAGER: Final = "manager"
STANDS: Final = 0.7
"""A stop holds while the doubt is this great: less than a stop needs, since the crowd's norms drift."""

UPDATE_EVERY: Final = 10
"""Between checks, the belief is brought up to date after this many answers."""


class Settings(PluginSettings):
    min_skill: float = setting(
        0.5, "The bar: the share of usual questions that a worker must know, lucky guesses apart.", gt=0, le=SKILLS[1]
    )
    certainty: float = setting(0.97, "Stop a worker when it is this likely that they are under the bar.", gt=0.5, lt=1)
    max_risk: float = setting(
        0.09, "Withdraw a stopped or doubted worker's votes from where they are this likely to be guesses.", gt=0, lt=1
    )


class Case:
    """The evidence on one worker and what follows from it. It changes nothing."""

    def __init__(self, tx: Transaction, worker: Worker) -> None:
        turn = Turn(tx, worker)
        stops = [0, 0, *turn.state(NAME).get("stops", ())]
        self.tx, self.settings = tx, tx.config.settings(Settings)
        since = stops[-2 if _is_stopped_by_gate(tx, worker) else -1]
        self.evidence = gather(tx, worker, since, reteaching.moments(turn))
        self.beliefs = filtered(self.evidence.clues)
        self.doubt = self.beliefs[-1].doubt(self.settings.min_skill)
        self.risk = self.beliefs[-1].risk(self.settings.min_skill)

    def suspect_from(self) -> int | None:
        """Find the first of the latest answers that are too likely to be guesses. They must hold a missed check."""
        bar, most, clues = self.settings.min_skill, self.settings.max_risk, self.evidence.clues
        if self.risk < most:
            return None
        risks = [belief.risk(bar) for belief in smoothed(clues, self.beliefs)]
        safe = max((n for n, risk in enumerate(risks) if risk < most), default=None)
        first = self.evidence.answers[0].id if clues else 0
        if safe is not None:  # the change is as likely at any one answer between two clues as at another
            start = clues[safe - 1].answer if safe else 0
            between = [given.id for given in self.evidence.answers if start < given.id <= clues[safe].answer]
            share = (most - risks[safe]) / (risks[safe + 1] - risks[safe])
            first = between[int((len(between) - 1) * share) if clues[safe].right else 0]  # none is kept before a miss
        if not any(not clue.right and clue.answer >= first for clue in self.evidence.checks):
            return None
        # If they have given one answer to everything since, none is kept from that run, though a check matched it.
        run = list(next(itertools.groupby(reversed(self.evidence.answers), lambda given: given.value))[1])
        return min(first, run[-1].id)

    def reason(self, first: int) -> str:
        """Put the evidence since an answer into words for the manager."""
        evidence = self.evidence
        marks = [mark for mark in evidence.marks if mark.answer >= first]
        golds = {mark.answer for mark in marks}
        others = [clue for clue in evidence.clues if clue.answer >= first and clue.answer not in golds]
        recent = [given.id for given in evidence.answers if given.id >= first]
        parts = [f"missed {sum(not mark.right for mark in marks)} of {len(marks)} gold"] if marks else []
        missed = Counter(label for mark in marks for label in missed_labels(self.tx.config, mark))
        if missed and (worst := missed.most_common(1)[0])[1] > 1:
            parts[0] += f" ({worst[1]} on {worst[0]})"
        if others:
            parts.append(f"differed from other workers on {sum(not clue.right for clue in others)} of {len(others)}")
        if hasty := len(evidence.hasty.intersection(recent)):
            parts.append(f"gave {hasty} in about a third of the usual time or less")
        earlier = [mark.right for mark in evidence.marks if mark.answer < first]
        return (
            f"In their last {len(recent)} answers they {', and '.join(parts)}. "
            + (f"Before that, {sum(earlier)} of {len(earlier)} gold were right. " if earlier else "")
            + ("They may have been told the gold's answers. " if self.beliefs[-1].told > 0.5 else "")
            + f"The chance that they are under the bar is {min(self.doubt, 0.99):.0%}."
        )

    def explained_by(self, misread: reteaching.Misreading) -> bool:
        """Tell a worker who misreads one label, perhaps since long ago, from one who has lately given up on all.

        From their first miss of the label, the first gets most other gold right or makes only one mistake.
        """
        marks = (mark for mark in self.evidence.marks if mark.answer >= misread.since)
        wrong = (frozenset(missed_labels(self.tx.config, mark)) for mark in marks)
        since = list(itertools.dropwhile(lambda labels: misread.label not in labels, wrong))
        rest = [not labels for labels in since if misread.label not in labels]
        return 2 * sum(rest) > len(rest) or len(set(since)) == 1

    def note(self) -> Record:
        """Sum up, for the other plugins and the console."""
        return {
            "accuracy": self.beliefs[-1].accuracy,
            "skill": self.beliefs[-1].skill,
            "doubt": self.doubt,
            "risk": self.risk,
            "told": self.beliefs[-1].told,
            "suspect_from": self.suspect_from(),
            "gold": _corrections(self.tx),
        }


def latest(tx: Transaction, worker: int) -> Record:
    """Read the stored belief about a worker, which is empty if there is none."""
    note: Record = tx.notes.get(NAME, str(worker), {})
    return note


def history(tx: Transaction, worker: Worker) -> list[Record]:
    """Give the belief after each piece of evidence, oldest first."""
    case = Case(tx, worker)
    return [
        {"answer": clue.answer, "accuracy": belief.accuracy, "doubt": belief.doubt(case.settings.min_skill)}
        for clue, belief in zip(case.evidence.clues, case.beliefs[1:], strict=True)
    ]


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    if step.gold or step.role == "gold":
        turn.state(NAME)["check"] = step.answer


@hookimpl
def judge_worker(turn: Turn) -> Stop | None:
    state = turn.state(NAME)
    if "check" not in state and turn.worker.answered < state.get("updated", 0) + UPDATE_EVERY:
        return None
    state["updated"] = turn.worker.answered
    check, case = state.pop("check", 0), Case(turn.tx, turn.worker)
    note, checks = case.note(), case.evidence.checks
    turn.tx.notes.set(NAME, str(turn.worker.id), note)
    missed = checks and checks[-1].answer == check and not checks[-1].right
    if not (missed and turn.worker.answered) or case.doubt < case.settings.certainty or reteaching.is_due(turn):
        return None
    first = note["suspect_from"] or check
    reason = case.reason(first)
    if (misread := reteaching.unmended(turn)) and case.explained_by(misread):
        reason += f" A second lesson on {misread.label} did not help."
        first = min(first, misread.since)
    return Stop(NAME, reason, withdraw_from=first)


@hookimpl
def worker_stopped(tx: Transaction, worker: Worker, stop: Stop) -> None:
    if worker.status != "active" and stop.by != MANAGER:
        last = tx.db.value("SELECT MAX(id) FROM answers WHERE worker = :worker", worker=worker.id) or 0
        Turn(tx, worker).state(NAME).setdefault("stops", []).append(last)
        if note := latest(tx, worker.id):  # with no version of the gold, it is made anew if they are reinstated
            tx.notes.set(NAME, str(worker.id), note | {"suspect_from": None, "gold": None})


@hookimpl
def stop_stands(turn: Turn, by: str) -> bool | None:
    return Case(turn.tx, turn.worker).doubt >= STANDS if by == NAME else None


@hookimpl
def refresh_labels(project: Project) -> None:
    """Score everyone again whose belief rests on gold that has changed since."""
    with project.read() as tx:
        notes, version = tx.notes.all(NAME), _corrections(tx)
        fresh = {
            key: Case(tx, worker).note()
            for worker in tx.workers.all()
            if worker.status == "active" and (key := str(worker.id)) in notes
            if notes[key]["gold"] != version
        }

    def store(tx: Transaction, key: str) -> None:
        if tx.notes.get(NAME, key) == notes[key]:  # or else the worker has answered since
            tx.notes.set(NAME, key, fresh[key])

    write_each(project, list(fresh), store)


@hookimpl
def jobs() -> Iterator[Job]:
    yield Job("beliefs", refresh_labels, 60)


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    if tx.config.settings(gating.Settings).enabled:
        yield Problem("belief_gate and gating are both on, so either can stop a worker. Switch one off.", fatal=False)


def _is_stopped_by_gate(tx: Transaction, worker: Worker) -> bool:
    latest_stop = """SELECT made_by FROM decisions WHERE worker = :worker AND undone IS NULL AND kind = :kind
                     ORDER BY id DESC LIMIT 1"""
    return worker.status != "active" and tx.db.value(latest_stop, worker=worker.id, kind=worker.status) != MANAGER


def _corrections(tx: Transaction) -> int:
    """Give a number that changes when a setting or a gold is corrected, but not when gold is promoted."""
    aside = tx.db.all("SELECT id FROM gold WHERE retired = 1 OR flag IS NOT NULL ORDER BY id")
    return fingerprint([tx.versions["config"], aside])
