"""What becomes of an audit and a certificate when the labels change."""

from __future__ import annotations

from dataclasses import replace

from gated import Answer, LabelChange, Transaction
from gi_plugins.audit import certificate, checks


def follow(tx: Transaction, change: LabelChange) -> None:
    """Carry the experts' findings over to new names and mergers, and drop them if a label came or went.

    Then they measured labels that answered another question. The experts' answers that still stand remain labels.
    """
    if change.added or change.retired:
        checks.CHECKS.clear(tx)
        checks.ANY.set(tx, None)
        certificate.drop(tx)
        return
    question = tx.config.template.question({})

    def carried(answer: Answer) -> Answer:
        return change.carry(question, answer)

    for item, check in checks.all_checks(tx).items():
        answers = {name: carried(getattr(check, name)) for name in ("answer", "mended", "label")}
        checks.CHECKS.set(tx, item, replace(check, **answers))
    if plan := certificate.PLAN.get(tx):
        decided = {item: carried(label) for item, label in plan.decided.items()}
        certificate.PLAN.set(tx, replace(plan, labels=[*map(carried, plan.labels)], decided=decided))
        for task in map(tx.tasks.get, plan.votes):  # these are held as they are, and not decided again
            stage, detail = tx.config.stages[task.stage], task.detail
            task.detail = {name: detail[name] for name in ("likelihood", "tie") if name in detail}
            task.detail |= {
                name: change.carry(stage, detail[name]) for name in ("likeliest", "agreed") if name in detail
            }
            tx.tasks.save(task)
