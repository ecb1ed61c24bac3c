"""`gated export`: the tables that a project can write, in each format."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Final, TextIO

from gated.engine.labels import exported, results
from gated.errors import InputError, advice
from gated.files.writing import TABLES, WRITERS
from gated.models import Exporter, Record
from gated.project import Project
from gated.services import converting, history, parquet_export, reports
from gated.services.actors import MANAGER, Actor
from gated.services.previewing import preview, up_to_date
from gated.store.activity import ActivityQueries
from gated.store.exports import ExportQueries
from gated.store.gold_entries import GoldEntryQueries
from gated.store.totals import TotalQueries
from gated.template import Writer

ITEM_TABLES: Final = ("labels", "unresolved", "gold")
ANSWER_COLUMNS: Final = ("item", "worker", "value", "counted")
FIRST_COLUMNS: Final = {"answers": ANSWER_COLUMNS, "workers": ("worker",), "payments": ("worker", "earned")}


def export(project: Project, table: str, file: TextIO, format_name: str = "jsonl", *, actor: Actor = MANAGER) -> str:
    """Write a table, up to date with every acknowledged answer, and say what was written."""
    actor.require("viewer")
    counts: Counter[str] = Counter()
    known = exporters(project, counts)
    if table not in known:
        raise InputError(f"This project cannot export {table!r}. Choose from: {', '.join(known)}.")
    write = _writer(project, table, format_name)

    def counting(records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            counts["written"] += 1
            yield record

    with preview(project) as view:
        write(counting(known[table](view)), file)
    history.note(project, actor, "export", f"Exported {counts['written']:,} rows of {table} as {format_name}.")
    if table != "labels":
        return f"Wrote {counts['written']:,} rows."
    return (
        f"Wrote {counts['written']:,} labels. {counts['open'] + counts['unresolved']:,} items are unresolved: "
        f"{counts['open']:,} need more votes, and {counts['unresolved']:,} need your decision."
    )


def format_of(path: Path | None) -> str:
    """Choose a format by a file's extension."""
    return (path.suffix.lower().lstrip(".") if path else "") or "jsonl"


def exporters(project: Project, counts: Counter[str] | None = None) -> dict[str, Exporter]:
    """List the tables that this project can export. `counts` gathers the items' statuses."""

    def labels(project: Project) -> Iterator[Record]:
        """Each settled item, with its label and confidence."""
        return _items(project, True, counts)

    def unresolved(project: Project) -> Iterator[Record]:
        """Items that need more votes, or your decision."""
        return _items(project, False, counts)

    found: dict[str, Exporter] = {
        "labels": labels,
        "unresolved": unresolved,
        "answers": _answers,
        "gold": _gold,
        "gold-answers": _gold_answers,
        "workers": _workers,
        "reports": _reports,
        "history": _history,
    }
    config = project.config
    for added in config.hook.exporters(config=config):
        found |= added
    return found


def formats(project: Project, table: str) -> list[str]:
    """List the formats in which a table can be written."""
    own = _own_writers(project) if table in ("labels", "gold") else {}
    return list(dict.fromkeys([*WRITERS, *TABLES, "parquet", *own]))


def timestamp(seconds: float) -> str:
    """Write a time as ISO 8601, in UTC."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _own_writers(project: Project) -> dict[str, Writer]:
    return {**converting.writers(project), **project.config.template.writers()}


def _writer(project: Project, table: str, name: str) -> Writer:
    template = project.config.template
    if name not in formats(project, table):
        choices = ", ".join(formats(project, table))
        mend = advice(command="Give --format one of", console="Choose one of")
        raise InputError(f"{table} cannot be written as {name!r}. {mend}: {choices}.")
    if name == "parquet" and table in ("labels", "gold"):
        return functools.partial(parquet_export.write_labelled, template)
    if name == "parquet":
        return functools.partial(parquet_export.write_table, columns=FIRST_COLUMNS.get(table, ()))
    if name not in TABLES:
        return {**WRITERS, **_own_writers(project)}[name]
    if table in ITEM_TABLES:
        return lambda records, file: TABLES[name](map(template.flatten, records), file, columns=("id", "text"))
    return functools.partial(TABLES[name], columns=FIRST_COLUMNS.get(table, ()))


def _items(project: Project, settled: bool, counts: Counter[str] | None) -> Iterator[Record]:
    with up_to_date(project) as tx:
        for result in results(tx):
            if counts is not None:
                counts[result.status] += 1
            if (result.status == "settled") == settled:
                record = exported(tx.config.template, result)
                if not settled or tx.config.template.keeps(record):
                    yield record


def _answers(project: Project) -> Iterator[Record]:
    """Every raw answer, and whether it counts."""
    with project.read() as tx:
        for vote in ExportQueries(tx).votes():
            yield {
                "item": vote.item,
                "worker": vote.worker,
                "value": vote.value,
                "counted": vote.status == "counted",
                "status": vote.status,
                "stage": vote.stage,
                "options": vote.options,
                "suggestion": vote.suggestion,
                "suggestion_kept": None if vote.suggestion is None else vote.suggestion == vote.value,
                "seconds": round(vote.seconds, 2),
                "time": timestamp(vote.created),
            }


def _gold(project: Project) -> Iterator[Record]:
    """The gold, with where each came from."""
    with project.read() as tx:
        for gold in reversed(GoldEntryQueries(tx).all()):
            yield gold.record | {"origin": gold.origin, "shown": gold.shown, "flagged": gold.flag}


def _gold_answers(project: Project) -> Iterator[Record]:
    """How each worker answered each gold."""
    with project.read() as tx:
        for worker in tx.workers.all():
            for mark in tx.gold.marks(worker.id):
                yield {
                    "gold": mark.gold.record.get("id", mark.gold.id),
                    "worker": worker.shown_name,
                    "value": mark.value,
                    "expected": mark.gold.expected,
                    "right": mark.right,
                    "role": mark.role,
                    "stage": mark.stage,
                    "seconds": round(mark.seconds, 2),
                    "time": timestamp(mark.created),
                }


def _workers(project: Project) -> Iterator[Record]:
    """Each worker's standing and record."""
    with project.read() as tx:
        votes, reasons = TotalQueries(tx).votes_by_worker(), ActivityQueries(tx).latest_reasons()
        for worker in tx.workers.all():
            marks = tx.gold.marks(worker.id)
            yield {
                "worker": worker.shown_name,
                "status": worker.standing,
                "answers": worker.answered,
                "votes": votes[worker.id],
                "gold": len(marks),
                "gold_right": sum(mark.right for mark in marks),
                "reason": reasons.get(worker.id),
                "arrived": timestamp(worker.created),
                "last_seen": timestamp(worker.seen),
            }


def _history(project: Project) -> Iterator[Record]:
    """Who did what, and when."""
    for number, created, actor, role, kind, text, _ in history.every(project):
        yield {"id": number, "time": timestamp(created), "actor": actor, "role": role, "kind": kind, "action": text}


def _reports(project: Project) -> Iterator[Record]:
    """The questions that workers reported."""
    with project.read() as tx:
        for number in reversed(ActivityQueries(tx).reported_steps()):
            step, worker, record, _ = reports.report(tx, number)
            yield {
                "item": record.get("id"),
                "text": record.get("text"),
                "gold": step.gold is not None,
                "worker": worker,
                "report": step.detail["report"],
                "time": timestamp(step.issued),
            }
