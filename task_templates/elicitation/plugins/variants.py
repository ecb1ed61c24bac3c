"""Makes an item of each written answer, for other workers to check (Rothwell et al. 2015)."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Final

from gated import Answer, Assignment, Exporter, Project, Record, Result, Turn, exported, hookimpl, results, up_to_date
from task_templates.elicitation.rounds import FAULTS, WRITE
from task_templates.shared.span_fields import SPAN_FIELDS

NOT_INHERITED: Final = ("verdict", *SPAN_FIELDS)
STATUSES: Final = ("kept", *FAULTS, "open", "unresolved")


@hookimpl
def answer_accepted(turn: Turn, step: Assignment, value: Answer) -> None:
    tx = turn.tx
    if step.stage != WRITE or not step.task:
        return
    if all(vote.answer != step.answer for vote in tx.votes.of_task(step.task)):  # it came late, and does not count
        return
    scenario = tx.assignments.record(step)
    inherited = {name: field for name, field in scenario.items() if name not in NOT_INHERITED}
    own = {"id": f"v{step.token:013x}", "text": value, "scenario": scenario["text"], "scenario_id": scenario["id"]}
    tx.items.derive(inherited | own, turn.worker.id)


@hookimpl
def exporters() -> Mapping[str, Exporter]:
    return {"variants": variants, "scenarios": scenarios}


def variants(project: Project) -> Iterator[Record]:
    """Every variant, discarded ones too, with its writer and what became of it."""
    with up_to_date(project) as tx:
        names = {worker.id: worker.shown_name for worker in tx.workers.all()}
        for result in results(tx):
            if "scenario" in result.record:
                more = {"status": _status(result), "writer": names.get(tx.items.author(result.item) or 0)}
                yield exported(tx.config.template, result._replace(fields=result.fields | more))


def scenarios(project: Project) -> Iterator[Record]:
    """Every scenario, with counts of what became of its variants."""
    counts: defaultdict[object, Counter[str]] = defaultdict(Counter)
    for variant in variants(project):
        counts[str(variant.get("scenario_id"))][variant["status"]] += 1
    with project.read() as tx:
        for item, record in tx.items.all():
            if "scenario" not in record:
                fields = {status: counts[str(record["id"])][status] for status in STATUSES}
                yield exported(tx.config.template, Result(item, record, "settled", fields))


def _status(result: Result) -> str:
    if result.status != "settled":
        return result.status
    return next((fault for fault in FAULTS if fault in result.fields["verdict"]), "kept")
