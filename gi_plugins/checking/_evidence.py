"""Gathers what is known of one worker: their gold, their agreement with others, and their answer times."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from gated import Config, Mark, Transaction, Worker, dump, parse
from gi_plugins.checking._belief import Clue, clarity
from gi_plugins.checking._confusions import excuses, wrong_labels
from gi_plugins.checking._norms import INDEPENDENT, Norms, norms

BELIEFS: Final = "belief_gate"
"""The owner of the notes that hold the latest belief about each worker."""

WINDOW: Final = 400
OVERLAP_WINDOW: Final = 30
"""Checks count among a worker's latest WINDOW answers, and ordinary overlap among this many."""

CHANGE: Final = 0.0012
"""The chance that a worker's skill changes at any one answer."""

CHANGE_IN_HASTE: Final = 0.006
CHANGE_AT_LESSON: Final = 0.15
HASTE: Final = 0.35
"""An answer is hasty if it takes less than this share of the usual time."""

KEPT_SECRET: Final = 0.15
"""The chance that showing a gold to one more worker keeps it from those who are told the answers."""

KEEPS_SUGGESTION: Final = 0.7
SECOND_TRY_WEIGHT: Final = 0.5
OVERLAP_WEIGHT: Final = 0.4
"""Workers often share a mistake on a hard item. All the overlap between two checks weighs at most one check."""


class Given(NamedTuple):
    """One of the worker's scored answers. A peer check's step has a `detail` that names the task it repeats."""

    id: int
    stage: str
    value: str
    suggestion: str | None
    seconds: float
    tries: int
    detail: str | None

    @property
    def compared(self) -> int | None:
        task: int | None = parse(self.detail).get("note", {}).get("compared") if self.detail else None
        return task


@dataclass
class Evidence:
    """`checks` are the clues from gold and from peer checks, the only ones on which a worker is stopped."""

    answers: list[Given]
    marks: list[Mark]
    clues: list[Clue] = field(default_factory=list)
    checks: list[Clue] = field(default_factory=list)
    hasty: set[int] = field(default_factory=set)


def gather(tx: Transaction, worker: Worker, after: int, lessons: Sequence[int]) -> Evidence:
    """Collect the latest evidence among a worker's answers with ids above `after`.

    :param lessons: the answers after which the worker was taught again.
    """
    answers = _answers(tx, worker, after)
    first = answers[0].id if answers else after + 1
    marks = {mark.answer: mark for mark in tx.gold.marks(worker.id) if mark.answer >= first}
    recent = answers[-OVERLAP_WINDOW:][0].id if answers else first
    peers = _peers(tx, worker, recent, {task: given.id for given in answers if (task := given.compared)})
    usual = {name: norms(tx, tx.config.stages[name]) for name in {given.stage for given in answers}}
    shown = tx.gold.exposure()
    found, steady, overlap = Evidence(answers, list(marks.values())), 1.0, list[Clue]()
    limits = {name: HASTE * own.seconds for name, own in usual.items()}
    for given in answers:
        hasty = given.seconds < limits[given.stage]
        if hasty:
            found.hasty.add(given.id)
        steady *= 1 - (CHANGE_IN_HASTE if hasty else CHANGE)
        clue = None
        if mark := marks.get(given.id):
            if not excuses(tx, tx.config.stages[given.stage], mark.value, mark.gold):
                clue = _from_gold(given, mark, usual[given.stage], worker, shown[mark.gold.id] - 1)
        elif given.id in peers and tx.config.stages[given.stage].shape.kind != "text":
            clue = _from_peers(given, peers[given.id], usual[given.stage])
        if clue:
            clue.change, clue.hasty, steady = 1 - steady, hasty, 1.0
            found.clues.append(clue)
            if mark or given.compared:
                found.checks.append(clue)
                _temper(overlap)
            else:
                overlap.append(clue)
        if given.id in lessons:
            steady *= 1 - CHANGE_AT_LESSON
    _temper(overlap)
    return found


def missed_labels(config: Config, mark: Mark) -> list[str]:
    """Name the labels that an answer to a gold has wrong, those that it should have had first."""
    return [] if mark.right else wrong_labels(config.stages[mark.stage], mark.value, mark.gold)


def _from_gold(given: Given, mark: Mark, usual: Norms, worker: Worker, others: int) -> Clue:
    clue = Clue(
        given.id,
        mark.right and given.tries == 1,
        chance=_with_suggestion(usual.gold_chance(mark.gold), given, dump(mark.gold.expected)),
        clarity=clarity(usual.ease(mark.gold, worker.id), usual.blind),
        leak=1 - KEPT_SECRET**others,
    )
    if mark.right and given.tries > 1:
        clue.weight = SECOND_TRY_WEIGHT
    elif not mark.right and len(mark.labels) > 2:
        clue.far = sum(not right for right in mark.labels.values()) > 1
    return clue


def _from_peers(given: Given, votes: Mapping[str, float], usual: Norms) -> Clue | None:
    value, trust = max(votes.items(), key=lambda pair: pair[1])
    if trust <= 0.7 * sum(votes.values()):  # the others differ among themselves, so the item says little
        return None
    chance = usual.vote_chance(value)
    return Clue(
        given.id,
        given.value == value,
        chance=_with_suggestion(chance, given, value),
        clarity=clarity(usual.agreement(value), chance),
        weight=min(1.0, trust),
    )


def _with_suggestion(chance: float, given: Given, right: str | None) -> float:
    if given.suggestion is None:
        return chance
    return KEEPS_SUGGESTION * (given.suggestion == right) + (1 - KEEPS_SUGGESTION) * chance


def _temper(overlap: list[Clue]) -> None:
    for clue in overlap:
        clue.weight *= min(OVERLAP_WEIGHT, 1 / len(overlap))
    overlap.clear()


def _answers(tx: Transaction, worker: Worker, after: int) -> list[Given]:
    rows = tx.db.all(
        """SELECT answers.id, stage, value, suggestion, answers.seconds, attempts, detail
           FROM answers JOIN steps ON steps.id = answers.step
           WHERE answers.worker = :worker AND answers.id > :after AND steps.answer = answers.id
             AND (number IS NOT NULL OR gold IS NOT NULL) ORDER BY answers.id DESC LIMIT :window""",
        worker=worker.id,
        after=after,
        window=WINDOW,
    )
    return [Given(*row) for row in reversed(rows)]


def _peers(tx: Transaction, worker: Worker, first: int, checks: Mapping[int, int]) -> dict[int, dict[str, float]]:
    """For each of the worker's votes and peer checks, sum the trust in the others who gave each answer.

    :param checks: maps the task of each peer check to the worker's answer.
    """
    others = f"""JOIN answers ON answers.id = peer.answer JOIN steps ON steps.id = answers.step
                 WHERE peer.status = 'counted' AND peer.worker <> :worker AND {INDEPENDENT}"""
    overlap = tx.db.all(
        f"""SELECT own.answer, peer.worker, answers.value FROM votes AS own JOIN votes AS peer ON peer.task = own.task
            {others} AND own.worker = :worker AND own.answer >= :first""",
        worker=worker.id,
        first=first,
    )
    repeated = tx.db.among(
        f"SELECT peer.task, peer.worker, answers.value FROM votes AS peer {others} AND peer.task IN (:values)",
        list(checks),
        worker=worker.id,
    )
    votes: defaultdict[int, dict[str, float]] = defaultdict(dict)
    trust = functools.cache(lambda peer: 1 - tx.notes.get(BELIEFS, str(peer), {}).get("doubt", 0.5))
    for answer, peer, value in [*overlap, *((checks[task], peer, value) for task, peer, value in repeated)]:
        votes[answer][value] = votes[answer].get(value, 0) + trust(peer)
    return votes
