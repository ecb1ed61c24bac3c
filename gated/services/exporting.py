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
from gated.services.previewing import preview, up_to_date
from gated.store.database import parse
from gated.template import Writer

ITEM_TABLES: Final = ("labels", "unresolved", "gold")
ANSWER_COLUMNS: Final = ("item", "worker", "value", "counted")
FIRST_COLUMNS: Final = {"answers": ANSWER_COLUMNS, "workers": ("worker",), "payments": ("worker", "earned")}
WORKER: Final = "COALESCE(workers.name, 'erased-' || workers.id)"


def export(project: Project, table: str, file: TextIO, format_name: str = "jsonl") -> str:
    """Write a table, up to date with every acknowledged answer, and say what was written."""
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
    found: dict[str, Exporter] = {
        "labels": functools.partial(_items, settled=True, counts=counts),
        "unresolved": functools.partial(_items, settled=False, counts=counts),
        "answers": _answers,
        "gold": _gold,
        "gold-answers": _gold_answers,
        "workers": _workers,
        "reports": _reports,
    }
    config = project.config
    for added in config.hook.exporters(config=config):
        found |= added
    return found


def formats(project: Project, table: str) -> list[str]:
    """List the formats in which a table can be written."""
    own = project.config.template.writers() if table in ("labels", "gold") else {}
    return list(dict.fromkeys([*WRITERS, *TABLES, *own]))


def timestamp(seconds: float) -> str:
    """Write a time as ISO 8601, in UTC."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _writer(project: Project, table: str, name: str) -> Writer:
    template = project.config.template
    if name not in formats(project, table):
        choices = ", ".join(formats(project, table))
        mend = advice(command="Give --format one of", console="Choose one of")
        raise InputError(f"{table} cannot be written as {name!r}. {mend}: {choices}.")
    if name not in TABLES:
        return {**WRITERS, **template.writers()}[name]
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
    with project.read() as tx:
        for item, worker, value, status, stage, options, suggestion, seconds, created in tx.db.stream(
            f"""SELECT items.key, {WORKER}, value, votes.status, steps.stage, options, suggestion,
                       answers.seconds, answers.created
                FROM votes JOIN answers ON answers.id = votes.answer JOIN steps ON steps.id = answers.step
                JOIN tasks ON tasks.id = votes.task JOIN items ON items.id = tasks.item
                JOIN workers ON workers.id = votes.worker ORDER BY votes.answer"""
        ):
            yield {
                "item": item,
                "worker": worker,
                "value": parse(value),
                "counted": status == "counted",
                "status": status,
                "stage": stage,
                "options": parse(options),
                "suggestion": parse(suggestion),
                "suggestion_kept": None if suggestion is None else suggestion == value,
                "seconds": round(seconds, 2),
                "time": timestamp(created),
            }


def _gold(project: Project) -> Iterator[Record]:
    with project.read() as tx:
        for data, origin, shown, flag in tx.db.stream(
            "SELECT data, origin, shown, flag FROM gold WHERE retired = 0 ORDER BY id"
        ):
            yield parse(data) | {"origin": origin, "shown": shown, "flagged": flag}


def _gold_answers(project: Project) -> Iterator[Record]:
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
    with project.read() as tx:
        votes = dict(tx.db.all("SELECT worker, COUNT(*) FROM votes WHERE status = 'counted' GROUP BY worker"))
        reasons = dict(tx.db.all("SELECT worker, reason FROM decisions WHERE undone IS NULL ORDER BY id"))
        for worker in tx.workers.all():
            marks = tx.gold.marks(worker.id)
            yield {
                "worker": worker.shown_name,
                "status": worker.standing,
                "answers": worker.answered,
                "votes": votes.get(worker.id, 0),
                "gold": len(marks),
                "gold_right": sum(mark.right for mark in marks),
                "reason": reasons.get(worker.id),
                "arrived": timestamp(worker.created),
                "last_seen": timestamp(worker.seen),
            }


def _reports(project: Project) -> Iterator[Record]:
    with project.read() as tx:
        for number, worker in tx.db.all(
            f"""SELECT steps.id, {WORKER} FROM steps JOIN workers ON workers.id = steps.worker
                WHERE steps.state = 'reported' ORDER BY steps.id"""
        ):
            step = tx.steps.get(number)
            record = tx.steps.record(step)
            yield {
                "item": record.get("id"),
                "text": record.get("text"),
                "gold": step.gold is not None,
                "worker": worker,
                "report": step.detail["report"],
                "time": timestamp(step.issued),
            }
