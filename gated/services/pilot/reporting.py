"""The pilot as plain JSON, for the command line and for scripts."""

from __future__ import annotations

from collections import Counter

from markupsafe import Markup

from gated.models import Answer, Record
from gated.project import Project
from gated.services.actors import Actor
from gated.services.pilot import deciding, misreadings
from gated.services.pilot.agreement import agreement
from gated.services.pilot.checklist import checklist
from gated.services.pilot.records import PilotCase, PilotRecords
from gated.services.questions import ItemView
from gated.template import Stage


def summary(project: Project, *, actor: Actor) -> Record:
    """Give the pilot's `state`, its `items` by status, the `checklist` and the experts' `agreement`."""
    actor.require("viewer")
    with project.read() as tx:
        pilot = PilotRecords(tx)
        found = agreement(pilot, every := pilot.cases())
        return {
            "state": pilot.phase.name,
            "items": dict(Counter(case.status for case in every)),
            "checklist": [check._asdict() for check in checklist(tx, actor)],
            "agreement": found.overall._asdict()
            | {
                "alpha": found.alpha,
                "pairs": [{"experts": list(pair)} | share._asdict() for pair, share in found.pairs.items()],
                "labels": {name: share._asdict() for name, share in found.labels.items()},
            },
        }


def cases(project: Project, *, actor: Actor) -> list[Record]:
    """Give a row for each item of the sample that the actor may see."""
    with project.read() as tx:
        return [_row(PilotRecords(tx), case) for case in deciding.visible(tx, actor)]


def misread(project: Project, *, actor: Actor) -> list[Record]:
    """Give a row for each question that workers get wrong, the most missed first."""
    with project.read() as tx:
        return [
            {"key": one.key, "id": one.question.record.get("id"), "shown": _shown(one.question)}
            | {
                "right": _words(one.question, one.expected, one.stage),
                "wrong": _words(one.question, one.wrong, one.stage),
            }
            | {"missed": one.missed, "asked": one.asked}
            for one in misreadings.misreadings(tx, actor)
        ]


def _row(pilot: PilotRecords, case: PilotCase) -> Record:
    entry, question = case.entry, case.question
    answers = {pilot.name(expert): answer for expert, answer in case.answers.items()}
    decision = entry.decision if case.status == "decided" else None
    return {
        "id": question.record["id"],
        "status": case.status,
        "shown": _shown(question),
        "answers": answers,
        "words": {name: _words(question, answer) for name, answer in answers.items()},
        "answer": case.answer,
        "comments": [{"by": pilot.name(comment.by), "text": comment.text} for comment in entry.comments],
        "decided_by": decision and pilot.name(decision.by),
        "decision": decision and _words(question, case.decided),
        "explanation": entry.explanation,
        "draft": entry.draft,
        "became": entry.used or None,
    }


def _shown(question: ItemView) -> str:
    """Put an item in words as workers see it. A question names what the text has marked, so it is kept."""
    words = question.html.replace(Markup("</p>"), Markup("</p> ")).striptags()
    return " ".join([words, *question.files])


def _words(question: ItemView, answer: Answer, stage: Stage | None = None) -> str:
    return ", ".join(question.words(answer, stage)) or "none"
