"""Turns one worker's gold, agreement with others and answer times into observations for the model of skill."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from gated import Answer, History, Mark, PastAnswer, Shape, Transaction, Vote, Worker
from gi_plugins.checking._baselines import Baseline, baseline
from gi_plugins.checking._belief import Observation, discrimination
from gi_plugins.checking._confusions import confusions, is_excused
from gi_plugins.checking._peer_checks import repeated_task

WINDOW: Final = 400
OVERLAP_WINDOW: Final = 30
"""Checks count among a worker's latest WINDOW answers, and ordinary overlap among this many."""

CHANGE: Final = 0.0012
CHANGE_IN_HASTE: Final = 0.006
CHANGE_AT_LESSON: Final = 0.15
"""The probability that a worker's skill changes at any one answer, at a hasty one, and at a second lesson."""

HASTE: Final = 0.35
"""An answer is hasty if it takes less than this share of the usual time."""

KEPT_SECRET: Final = 0.15
"""The probability that a gold's answer is not leaked by one more worker who is shown it."""

KEEPS_SUGGESTION: Final = 0.7
"""How often a guesser keeps the suggestion that was filled in."""

UNKNOWN_DOUBT: Final = 0.5
"""The doubt about a peer who has not been assessed yet."""

CLEAR_MAJORITY: Final = 0.7
"""Peers' votes are a reference only if more than this share of the trust in them is behind one answer."""

SECOND_TRY_WEIGHT: Final = 0.5
OVERLAP_WEIGHT: Final = 0.4
"""Workers often share a mistake on a hard item, so all the overlap between two checks weighs at most one check."""


@dataclass
class Evidence:
    """A worker's latest `answers`, the `marks` of those to gold, the ids of the `hasty` ones, and the `observations`.

    An observation is one of the `checks` if it comes from gold or a peer check: only those can stop a worker. The
    others come from overlap, which is ordinary work on an item that other workers have answered too.
    """

    answers: list[PastAnswer]
    marks: list[Mark]
    hasty: set[int] = field(default_factory=set)
    observations: list[Observation] = field(default_factory=list)
    checks: list[Observation] = field(default_factory=list)


def gather(tx: Transaction, worker: Worker, after: int, lessons: Sequence[int]) -> Evidence:
    """Collect the latest evidence among a worker's answers with ids above `after`.

    :param lessons: the ids of the answers after which the worker was taught again.
    """
    answers = History(tx).answers(worker.id, after, WINDOW)
    if not answers:
        return Evidence([], [])
    marks = {mark.answer: mark for mark in tx.gold.marks(worker.id) if mark.answer >= answers[0].id}
    peer_checks = {task: answer.id for answer in answers if (task := repeated_task(answer))}
    peers = _peer_votes(tx, worker, answers[-OVERLAP_WINDOW:][0].id, peer_checks)
    stages = {name: tx.config.stages[name] for name in {answer.stage for answer in answers}}
    baselines = {name: baseline(tx, stage) for name, stage in stages.items()}
    confused = {name: confusions(tx, stage) for name, stage in stages.items()}
    shown, checked = tx.gold.exposure(), {*marks, *peer_checks.values()}
    evidence, unchanged, overlap = Evidence(answers, list(marks.values())), 1.0, list[Observation]()
    for answer in answers:
        crowd, observed = baselines[answer.stage], None
        if hasty := answer.seconds < HASTE * crowd.seconds:
            evidence.hasty.add(answer.id)
        unchanged *= 1 - (CHANGE_IN_HASTE if hasty else CHANGE)
        if mark := marks.get(answer.id):
            if not is_excused(stages[answer.stage], mark.value, mark.gold, confused[answer.stage]):
                observed = _from_gold(answer, mark, crowd, others_shown=shown[mark.gold.id] - 1)
        elif answer.id in peers and crowd.shape.has_right_answer:
            observed = _from_peers(answer, peers[answer.id], crowd)
        if observed:
            observed.change, observed.hasty, unchanged = 1 - unchanged, hasty, 1.0
            evidence.observations.append(observed)
            if answer.id in checked:
                evidence.checks.append(observed)
                _weigh_down(overlap)
                overlap = []
            else:
                overlap.append(observed)
        if answer.id in lessons:
            unchanged *= 1 - CHANGE_AT_LESSON
    _weigh_down(overlap)
    return evidence


def _from_gold(answer: PastAnswer, mark: Mark, crowd: Baseline, others_shown: int) -> Observation:
    observed = Observation(
        answer.id,
        mark.right and answer.attempts == 1,
        guess_rate=_with_suggestion(crowd.gold_guess_rate(mark.gold), crowd.shape, answer, mark.gold.expected),
        discrimination=discrimination(crowd.gold_accuracy(mark.gold, without=answer.worker), crowd.blind_rate),
        leak=1 - KEPT_SECRET**others_shown,
    )
    if mark.right and answer.attempts > 1:
        observed.weight = SECOND_TRY_WEIGHT
    elif not mark.right and len(mark.labels) > 2:
        observed.several_wrong = sum(not right for right in mark.labels.values()) > 1
    return observed


def _from_peers(answer: PastAnswer, votes: Sequence[tuple[Answer, float]], crowd: Baseline) -> Observation | None:
    """Compare an answer with the peers' vote that has most trust behind it, unless they differ among themselves."""
    agree = crowd.shape.agree
    supports = [(one, sum(trust for other, trust in votes if one == other or agree(one, other))) for one, _ in votes]
    reference, support = max(supports, key=lambda pair: pair[1])
    if support <= CLEAR_MAJORITY * sum(trust for _, trust in votes):
        return None
    guess_rate = crowd.vote_guess_rate(reference)
    return Observation(
        answer.id,
        agree(answer.value, reference),
        guess_rate=_with_suggestion(guess_rate, crowd.shape, answer, reference),
        discrimination=discrimination(crowd.agreement(reference), guess_rate),
        weight=min(1.0, support),
    )


def _with_suggestion(guess_rate: float, shape: Shape, answer: PastAnswer, right: Answer) -> float:
    """Correct a guess rate for the suggestion that the worker was shown, if there was one."""
    if (suggestion := answer.suggestion) is None:
        return guess_rate
    return KEEPS_SUGGESTION * shape.agree(suggestion, right) + (1 - KEEPS_SUGGESTION) * guess_rate


def _weigh_down(overlap: Sequence[Observation]) -> None:
    for observed in overlap:
        observed.weight *= min(OVERLAP_WEIGHT, 1 / len(overlap))


def _peer_votes(
    tx: Transaction, worker: Worker, first: int, peer_checks: Mapping[int, int]
) -> dict[int, list[tuple[Answer, float]]]:
    """Map the ids of the worker's answers to others' votes on the same tasks, each with the trust in its voter.

    :param first: the id of the answer from which overlap counts.
    :param peer_checks: maps the task that each peer check repeated to the id of the worker's answer.
    """

    @functools.cache
    def trust(peer: int) -> float:
        assessment = tx.hook.assess_worker(tx=tx, worker=peer)
        return 1 - (float(assessment.doubt) if assessment else UNKNOWN_DOUBT)

    history = History(tx)
    pairs: list[tuple[int, Vote]] = history.peer_votes(worker.id, first)
    pairs += [(peer_checks[vote.task], vote) for vote in history.votes_on([*peer_checks]) if vote.worker != worker.id]
    votes: defaultdict[int, list[tuple[Answer, float]]] = defaultdict(list)
    for answer, vote in pairs:
        votes[answer].append((vote.value, trust(vote.worker)))
    return votes
