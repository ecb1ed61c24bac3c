"""Counts what one simulated run cost, what it got right and whom it stopped."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Final, TypeAlias

from gated.engine.labels import Result, results
from gated.engine.transaction import Transaction
from gated.simulation.crowds import CHEATS
from gated.simulation.working import Shift
from gated.store.simulation import SimulationQueries

Tally: TypeAlias = Counter[str]
EXPERT_PERCENTS: Final = (0, 2, 5, 10, 15, 20, 30, 40, 50)
"""The shares of the items, the most doubtful first, after which an expert's mending is counted."""


def tally(shift: Shift) -> Tally:
    """Count a finished run. Paid answers are screening, work and hidden gold, whether or not they still count."""
    counts: Tally = Counter(answers=shift.answers)
    with shift.project.read() as tx:
        workers = {worker.id: worker for worker in tx.workers.all()}
        cheats = {n: one.shown_name for n, one in workers.items() if shift.people[one.shown_name].kind in CHEATS}
        labels: list[tuple[float, bool]] = []
        for result in list(results(tx)):
            if result.fields.get("settled_by", "votes") == "votes":
                counts.update(("items", result.status))
                counts["votes"] += result.fields["votes"]
                judged = _judged(tx, shift, result, cheats) if result.status == "settled" else []
                counts.update(judged)
                labels.append((result.fields["confidence"] if result.status == "settled" else 0, "right" in judged))
        labels.sort(key=lambda label: label[0])
        for percent in EXPERT_PERCENTS:
            mended = len(labels) * percent // 100
            counts[f"right_with_expert/{percent}"] = mended + sum(right for _, right in labels[mended:])
        paid = SimulationQueries(tx).paid_answers()
        counts.update(paid=sum(paid.values()), cents=tx.ledger.spent())
        for number in paid:
            person = shift.people[workers[number].shown_name]
            if person.kind != "turncoat" or person.careless or workers[number].status != "active":
                counts[f"came/{person.kind}"] += 1
                counts[f"stopped/{person.kind}"] += workers[number].status != "active"
    return counts


def _judged(tx: Transaction, shift: Shift, result: Result, cheats: dict[int, str]) -> Iterable[str]:
    """Say whether a label is right, or else whether all the votes for it were given while cheating."""
    for task in tx.tasks.of_item(result.item).values():
        stage = tx.config.stages[task.stage]
        if task.state != "settled" or not stage.shape.has_right_answer:
            continue
        if not stage.shape.is_right(task.label, shift.truths.of(result.record, stage).answer, stage.names):
            backers = {vote.worker for vote in tx.votes.of_task(task.id) if stage.shape.agree(vote.value, task.label)}
            unread = {(cheats.get(worker), task.stage, result.record["id"]) for worker in backers}
            return ["from_cheats"] if unread and unread <= shift.cheated else []
    return ["right"]
