"""Explanations for the pilot's items: a model may draft them, and only a person's word reaches workers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from gated.config.starters import TUTORIAL_FILE
from gated.errors import InputError
from gated.project import Project
from gated.services.actors import Actor
from gated.services.authoring import tutorial
from gated.services.editing import editing
from gated.services.pilot import deciding, teaching
from gated.services.pilot.records import PilotCase, PilotRecords


def explain(project: Project, typed: Mapping[int, str | None], *, actor: Actor) -> None:
    """Give some items, by number, an explanation. None accepts the draft. Gold and practice made of them follow."""
    actor.require("expert")
    with editing(project, actor=actor) as files:
        with project.write() as tx:
            pilot, cases, used = PilotRecords(tx), deciding.visible(tx, actor), dict[int, str]()
            tx.history.check(*map(deciding.subject, typed))
            for item, text in typed.items():
                case = deciding.picked(cases, item)
                entry, key = case.entry, case.question.record["id"]
                if case.answer is None or (text is None and not entry.draft):
                    raise InputError(f"{key} has no {'answer to explain yet' if case.answer is None else 'draft'}.")
                entry.explanation, entry.draft = deciding.checked(entry.draft if text is None else text), ""
                done = f"Accepted the draft for {key}." if text is None else f"Explained {key}."
                tx.history.record(actor, deciding.KIND, done, deciding.subject(item))
                pilot.save(case)
                used |= {entry.digest: entry.explanation} if entry.used else {}
        gold, pages = files.gold(), tutorial.pages(project.config)
        practice = teaching.practice_in(files, project.config, pages)
        for records in (gold, practice):
            for digest in used.keys() & records.keys():
                records[digest]["explanation"] = used[digest]
        if used.keys() & gold.keys():
            files.set_gold(gold.values())
        if used.keys() & practice.keys():
            files[TUTORIAL_FILE] = tutorial.written(files[TUTORIAL_FILE], pages)


def can_draft(project: Project) -> bool:
    """Say whether a model that can draft explanations is configured."""
    return project.config.hook.draft_explanations(project=project, examples=[]) is not None


def unexplained(cases: Sequence[PilotCase]) -> list[PilotCase]:
    """Keep the cases that are or will be gold or practice, and have no explanation."""
    return [case for case in cases if case.teaches and not case.entry.explanation]


def draft(project: Project, *, actor: Actor) -> str:
    """Have a model draft the explanations that are missing, and say what that did. Each is kept as it comes."""
    actor.require()
    with project.read() as tx:
        due = [case for case in unexplained(PilotRecords(tx).cases()) if not case.entry.draft]
    drafts = project.config.hook.draft_explanations(project=project, examples=[*map(teaching.example, due)])
    if drafts is None:
        raise InputError("No model that can write is configured, so the experts have to explain the items themselves.")
    count = 0
    for case, text in zip(due, drafts, strict=True):
        with project.write() as tx:
            now = (pilot := PilotRecords(tx)).case(case.item)
            if text and now and now.answer == case.answer and not now.entry.explanation:
                now.entry.draft = text
                pilot.save(now)
                count += 1
    with project.write() as tx:
        tx.history.record(actor, deciding.KIND, f"Had a model draft {count:,} explanations.")
    return f"A model drafted {count:,} explanations. Workers see none of them until an expert accepts it."
