"""The pilot: its checklist, the experts' disagreements, the explanations, and what the crowd misreads."""

from __future__ import annotations

from collections import Counter
from typing import Any, Final

import orjson
from flask import g, request
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, IntegerField
from wtforms.validators import DataRequired, InputRequired

from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.models import Answer
from gated.services import people, runs, uploads
from gated.services.authoring import definitions
from gated.services.pilot import deciding, explaining, misreadings, teaching
from gated.services.pilot.agreement import agreement
from gated.services.pilot.checklist import checklist
from gated.services.pilot.deciding import Remark
from gated.services.pilot.records import PilotCase, PilotRecords
from gated.services.questions import ItemView
from gated.web.console import editor
from gated.web.console.base import ID, Done, action, actor, found, project, render, section, url
from gated.web.console.forms import Form, LinesField, read, typed
from gated.web.console.roles import allow

MISREAD_SHOWN: Final = 20

blueprint = section("pilot")


class NamesForm(Form):
    names = LinesField(validators=[DataRequired("Write a name on each line.")])


class FinishForm(Form):
    early = BooleanField()


class MoreForm(Form):
    count = IntegerField(validators=[InputRequired("Say how many more items the experts should answer.")])


@allow("expert", "viewer")
@blueprint.get("")
def index() -> str:
    run = runs.latest(project(), "import") if actor().role == "manager" else None
    with project().read() as tx:
        pilot, checks = PilotRecords(tx), checklist(tx, actor())
        cases = pilot.cases()
        own = deciding.signature(tx, actor())
        is_open = pilot.phase.name != "finished"
        return _page(
            tx,
            "pilot",
            checks=checks,
            current=next((check.key for check in checks if not (check.done or check.optional)), None),
            unfinished=teaching.unfinished(pilot, cases),
            has_begun=any(case.answers for case in cases),
            owes=isinstance(own, int) and is_open and (not pilot.phase.complete or any(c.awaits(own) for c in cases)),
            links=g.get("links", {}),
            run=run,
            failure=run and uploads.by_file_name(project(), run.error or ""),
        )


@action(blueprint, "/experts", index)
def invite_experts() -> ResponseReturnValue:
    names = list(dict.fromkeys(read(NamesForm).names.data))
    g.links = {"experts": dict(zip(names, deciding.start(project(), names, actor=actor()), strict=True))}
    return index()


@action(blueprint, "/workers", index)
def invite_workers() -> ResponseReturnValue:
    names = list(dict.fromkeys(read(NamesForm).names.data))
    g.links = {"workers": dict(zip(names, people.invite(project(), *names, actor=actor()), strict=True))}
    return index()


@action(blueprint, "/finish", index)
def finish() -> Done:
    return Done(teaching.finish(project(), early=read(FinishForm).early.data, actor=actor()).describe())


@action(blueprint, "/more", index)
def more() -> Done:
    deciding.extend(project(), count := read(MoreForm).count.data or 0, actor=actor())
    return Done(f"The experts' links now give them up to {count:,} more items.")


@allow("expert")
@action(blueprint, "/definitions", index)
def define() -> Done:
    return _saved(_define())


@allow("expert", "viewer")
@blueprint.get("/disagreements")
def disagreements() -> str:
    with project().read() as tx:
        cases = deciding.visible(tx, actor())
        return _page(
            tx,
            "pilot_disagreements",
            # A refused form keeps its items, with what was typed, even if someone has decided them since.
            open=[case for case in cases if case.status == "split" or f"comment.{case.item}" in request.form],
            decided=[case for case in cases if case.status == "decided"],
            agreement=agreement(PilotRecords(tx), cases),
        )


@allow("expert")
@action(blueprint, "/disagreements", disagreements)
def decide() -> Done:
    with project().read() as tx:
        cases = deciding.visible(tx, actor())
    remarks = [_remark(case, _chosen(case)) for case in cases if f"comment.{case.item}" in request.form]
    return _saved(_define(), _remarked(remarks))


@allow("expert", "viewer")
@blueprint.get(f"/<{ID}:item>")
def case(item: int) -> str:
    with project().read() as tx:
        one = _case(tx, item)
        start = editor.starting_result(one.question, one.answer)
        return _page(tx, "pilot_case", case=one, start=start)


@allow("expert")
@action(blueprint, f"/<{ID}:item>", case)
def decide_one(item: int) -> Done:
    with project().read() as tx:
        one = _case(tx, item)
    question, is_comment = one.question, typed("only") == "comment"
    answer = None if is_comment else ItemView(question.template, question.answered(editor.sent())).known
    return _saved(_remarked([_remark(one, answer)]))._replace(to=None if answer is None else url("pilot.disagreements"))


@allow("expert", "viewer")
@blueprint.get("/explanations")
def explanations() -> str:
    run, can_draft = runs.latest(project(), "drafts"), explaining.can_draft(project())
    with project().read() as tx:
        cases = [case for case in deciding.visible(tx, actor()) if case.teaches]
        cases.sort(key=lambda case: bool(case.entry.explanation))
        return _page(tx, "pilot_explanations", cases=cases, run=run, can_draft=can_draft)


@allow("expert")
@action(blueprint, "/explanations", explanations)
def explain() -> Done:
    with project().read() as tx:
        items = [case.item for case in deciding.visible(tx, actor())]
    changes: dict[int, str | None] = {item: None for item in items if typed(f"accept.{item}") == "true"}
    changes |= {item: typed(f"explanation.{item}") for item in items if _is_changed(f"explanation.{item}")}
    if not changes:
        return Done("Nothing was changed.")
    explaining.explain(project(), changes, actor=actor())
    return Done(f"Explanations saved: {len(changes):,}.")


@action(blueprint, "/drafts", explanations)
def draft() -> Done:
    runs.wait(project(), runs.submit(project(), "drafts", actor=actor()))
    return Done("")


@allow("expert", "viewer")
@blueprint.get("/misread")
def misread() -> str:
    with project().read() as tx:
        every = misreadings.misreadings(tx, actor())
        return _page(tx, "pilot_misread", misread=every[:MISREAD_SHOWN], confusions=misreadings.confusions(every))


@allow("expert")
@action(blueprint, "/misread", misread)
def practise() -> Done:
    key = typed("key")
    return Done(misreadings.practise(project(), key, typed(f"explanation.{key}"), actor=actor()))


@allow("expert")
@action(blueprint, "/misread/definitions", misread)
def clarify() -> Done:
    return _saved(_define())


def _page(tx: Transaction, name: str, **context: Any) -> str:
    pilot = PilotRecords(tx)
    return render(
        name,
        phase=pilot.phase.name,
        statuses=Counter(case.status for case in deciding.visible(tx, actor())),
        experts=[expert.shown_name for expert in pilot.experts],
        labels=definitions.table(tx.config)[1],
        options=pilot.options(),
        name_of=pilot.name,
        sides=lambda case: _sides(pilot, case),
        reasons=deciding.reasons,
        **context,
    )


def _sides(pilot: PilotRecords, case: PilotCase) -> list[tuple[Answer, str, list[str]]]:
    """Give each different answer with its JSON, and the experts who gave it. They go by name, so no majority leads."""
    found: dict[str, tuple[Answer, str, list[str]]] = {}
    for name, answer in sorted({pilot.name(expert): answer for expert, answer in case.answers.items()}.items()):
        text = orjson.dumps(answer).decode()
        found.setdefault(text, (answer, text, []))[2].append(name)
    return list(found.values())


def _case(tx: Transaction, item: int) -> PilotCase:
    return found(next((case for case in deciding.visible(tx, actor()) if case.item == item), None))


def _chosen(case: PilotCase) -> Answer:
    """Read which of the experts' answers was ticked, if one was."""
    if not (sent := typed(f"answer.{case.item}")):
        return None
    for answer in case.answers.values():
        if orjson.dumps(answer).decode() == sent:
            return answer
    raise InputError(f"The answers to {case.question.record['id']} have changed. Look at them again.")


def _remark(case: PilotCase, answer: Answer) -> Remark:
    comment, reason = typed(f"comment.{case.item}"), typed(f"reason.{case.item}")
    if answer is None and _is_changed(f"reason.{case.item}"):
        raise InputError(f"You gave a reason for {case.question.record['id']}, but chose no answer. Choose one.")
    return Remark(case.item, comment, answer, reason, typed(f"unclear.{case.item}") != "true")


def _remarked(remarks: list[Remark]) -> str:
    if not (remarks := [one for one in remarks if one.comment or one.answer is not None]):
        return ""
    deciding.remark(project(), remarks, actor=actor())
    decided, comments = sum(one.answer is not None for one in remarks), sum(bool(one.comment) for one in remarks)
    counts = {"Decisions": decided, "Comments": comments}
    return " ".join(f"{kind} saved: {count:,}." for kind, count in counts.items() if count)


def _define() -> str:
    names = (field.removeprefix("definition.") for field in request.form if field.startswith("definition."))
    if not (changes := {name: typed(f"definition.{name}") for name in names if _is_changed(f"definition.{name}")}):
        return ""
    deciding.define(project(), changes, actor=actor())
    return "The definitions are saved. Experts and workers read them from their next question on."


def _saved(*messages: str) -> Done:
    return Done(" ".join(filter(None, messages)) or "Nothing was changed.")


def _is_changed(field: str) -> bool:
    """Say whether a box was edited. One that was not must not undo what someone else has saved meanwhile."""
    return field in request.form and typed(field) != typed(f"was.{field}")
