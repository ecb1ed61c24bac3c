"""Finds an item that trusted workers have settled, to ask again in the place of gold.

Such an item has been seen by few, so its answer cannot have been passed round. Like an answer to gold, the new
answer is paid and scored, and is no vote.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Final, NamedTuple

from gated import Offer, Task, Turn
from gi_plugins.checking import belief_gate
from gi_plugins.checking._norms import INDEPENDENT, norms

ASKED: Final = "peer_checks"
REMEMBERED: Final = 200
CANDIDATES: Final = 24
LOOK_AT: Final = 2_000
TRUSTED: Final = 0.1
"""The most doubt that there may be about the worker whose vote is the reference."""


class Candidate(NamedTuple):
    """A settled task, and its label as the store has it."""

    task: Task
    value: str


def find(turn: Turn) -> Offer | None:
    """Offer a settled item that the worker has not met. Those with rare answers, which guessers miss, come first.

    One slip puts a good worker in doubt for a while. So where no trusted worker's vote is left, any vote serves
    that the gate does not suspect.
    """
    tx, usual = turn.tx, norms(turn.tx, turn.stage)
    last = tx.db.value("SELECT MAX(answer) FROM votes") or 0
    for most_doubt, before in itertools.product((TRUSTED, 1.0), (tx.rng.randint(0, last), last)):
        if found := list(itertools.islice(_candidates(turn, before, most_doubt), CANDIDATES)):
            task = min(found, key=lambda one: usual.vote_chance(one.value) * tx.rng.random()).task
            turn.worker.state[ASKED] = [*turn.worker.state.get(ASKED, ())[-REMEMBERED:], task.id]
            return Offer("gold", record=tx.items.record(task.item), note={"compared": task.id, "expected": task.label})
    return None


def _candidates(turn: Turn, before: int, most_doubt: float) -> Iterator[Candidate]:
    """Find what can be asked among other workers' votes up to the answer `before`, the latest first."""
    tx, asked = turn.tx, set(turn.worker.state.get(ASKED, ()))
    belief = functools.cache(functools.partial(belief_gate.latest, tx))
    rows = tx.db.stream(
        f"""SELECT tasks.id, votes.worker, votes.answer, answers.value
            FROM (SELECT * FROM votes WHERE answer <= :before AND worker <> :worker AND status = 'counted'
                  ORDER BY answer DESC LIMIT :look_at) AS votes
            CROSS JOIN tasks CROSS JOIN answers CROSS JOIN steps
            WHERE tasks.id = votes.task AND answers.id = votes.answer AND steps.id = answers.step
              AND tasks.stage = :stage AND tasks.state = 'settled' AND tasks.label = answers.value
              AND {INDEPENDENT}
              AND NOT EXISTS (SELECT 1 FROM steps AS seen WHERE seen.task = tasks.id AND seen.worker = :worker)""",
        before=before,
        look_at=LOOK_AT,
        worker=turn.worker.id,
        stage=turn.stage.name,
    )
    for number, peer, answer, value in rows:
        known = belief(peer)
        suspect = not known or answer >= (known["suspect_from"] or math.inf)
        if number not in asked and not suspect and known["doubt"] <= most_doubt:
            task = tx.tasks.get(number)
            if not (tx.gold.was_met(turn.worker.id, task.item) or tx.hook.bar_task(turn=turn, task=task)):
                yield Candidate(task, value)
