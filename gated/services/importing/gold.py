"""Imports gold into the project's gold file."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from gated.engine.loading import read_gold
from gated.files.rows import Row, answered, tallied
from gated.files.statuses import MERGED_SPLIT
from gated.models import ImportRequest, Record
from gated.project import Project
from gated.services.actors import MANAGER, Actor
from gated.services.editing import editing
from gated.services.importing.plan import CHANGES_SHOWN, EXAMPLES, Plan, nothing_imported, requested_rows
from gated.services.media import with_media
from gated.store.gold_entries import GoldEntryQueries
from gated.template import Template

VOTED: Final = "rows got their answer by a vote, which may have been split, so have an expert check them"


def import_gold(project: Project, request: ImportRequest, *, dry_run: bool = False, actor: Actor = MANAGER) -> Plan:
    """Add gold, where a new answer takes the place of an old one. With `replace`, drop the gold that the files lack."""
    template = project.config.template
    plan = Plan("gold")
    with nothing_imported(dry_run):
        rows = with_media(project, answered(map(_undisputed, requested_rows(template, request))), dry_run)
        records = read_gold(template, tallied(rows, plan.skipped))
        if not records:
            raise plan.nothing_found()
        plan.rows, plan.examples = len(records), records[:EXAMPLES]
        learned = template.learn_from_gold(request.paths, request.columns)
        with editing(project, dry_run=dry_run, actor=actor) as files:
            for name, text in learned.items():
                files[name] = text
            old, new = files.gold(), files.by_question(records)
            known = files.by_question(_promoted(project)) | old
            new = {question: _merged(plan, template, known.get(question), record) for question, record in new.items()}
            if request.replace:
                plan.effects["removed"] = len(old.keys() - new.keys())
            plan.total = files.set_gold((new if request.replace else old | new).values())
    return plan


def save_gold(project: Project, records: Iterable[Record], *, actor: Actor = MANAGER) -> int:
    """Write the gold file, with the last record of each question, take it in, and count it."""
    actor.require()
    with editing(project, actor=actor) as files:
        return files.set_gold(records)


def _undisputed(row: Row) -> Row:
    """Keep a split that aggregation settled out of the gold, and say so of an answer that may be one."""
    if MERGED_SPLIT in row.notes:
        return row._replace(no_answer=MERGED_SPLIT)
    is_voted = isinstance(row.fields, dict) and (row.fields.get("settled_by") == "votes" or "tie" in row.fields)
    return row._replace(notes=(*row.notes, VOTED)) if is_voted else row


def _merged(plan: Plan, template: Template, old: Record | None, new: Record) -> Record:
    """Count what a record does to the gold for its question, and give what is to be stored.

    An explanation stays for as long as the answer that it explains.
    """
    if old is None:
        plan.added += 1
    elif old[field := template.answer_field_of(new)] != new[field]:
        plan.effects["answers"] += 1
        if len(plan.changes) < CHANGES_SHOWN:
            plan.changes.append((old, new))
            plan.changed_fields.append(field)
    else:
        new = new | {name: old[name] for name in ("id", "explanation") if old.get(name) and not new.get(name)}
        plan.effects["same" if new == old else "details"] += 1
    return new


def _promoted(project: Project) -> list[Record]:
    with project.read() as tx:
        return [gold.record for gold in reversed(GoldEntryQueries(tx).all()) if gold.origin == "promoted"]
