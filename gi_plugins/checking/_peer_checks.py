"""Finds an item that trusted workers have settled, to ask again in the place of gold.

Such an item has been seen by few, so its answer cannot have been passed round. Like an answer to gold, the new
answer is paid and scored, and is no vote.
"""

from __future__ import annotations

from typing import Final

from gated import Offer, Turn
from gi_plugins.checking import belief_gate
from gi_plugins.checking._norms import INDEPENDENT, norms

ASKED: Final = "peer_checks"
REMEMBERED: Final = 200
CANDIDATES: Final = 24
LOOK_AT: Final = 2_000
TRUSTED: Final = 0.1
"""The most doubt that there may be about the worker whose vote is the reference."""


def find(turn: Turn) -> Offer | None:
    """Offer a settled item that the worker has not met. Those with rare answers, which guessers miss, come first."""
    tx = turn.tx
    last = tx.db.value("SELECT MAX(answer) FROM votes") or 0
    usual = norms(tx, turn.stage)
    for before in (tx.rng.randint(0, last), last):
        rows = tx.db.all(
            f"""SELECT tasks.id, votes.worker, answers.value
               FROM (SELECT * FROM votes WHERE answer <= :before ORDER BY answer DESC LIMIT :look_at) AS votes
               CROSS JOIN tasks CROSS JOIN answers CROSS JOIN steps
               WHERE tasks.id = votes.task AND answers.id = votes.answer AND steps.id = answers.step
                 AND votes.status = 'counted' AND votes.worker <> :worker AND tasks.stage = :stage
                 AND tasks.state = 'settled' AND tasks.label = answers.value
                 AND {INDEPENDENT}
                 AND NOT EXISTS (SELECT 1 FROM steps AS seen WHERE seen.task = tasks.id AND seen.worker = :worker)
               LIMIT :candidates""",
            before=before,
            look_at=LOOK_AT,
            worker=turn.worker.id,
            stage=turn.stage.name,
            candidates=CANDIDATES,
        )
        for number, peer, _ in sorted(rows, key=lambda row: usual.vote_chance(row[2]) * tx.rng.random()):
            if belief_gate.latest(tx, peer).get("doubt", 1) <= TRUSTED:
                task = tx.tasks.get(number)
                if not (tx.gold.was_met(turn.worker.id, task.item) or tx.hook.bar_task(turn=turn, task=task)):
                    turn.worker.state[ASKED] = [*turn.worker.state.get(ASKED, ())[-REMEMBERED:], number]
                    note = {"compared": number, "expected": task.label}
                    return Offer("gold", record=tx.items.record(task.item), note=note)
    return None
