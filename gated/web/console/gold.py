"""The gold: its coverage, how it fares, and the forms that write and mend it."""

from __future__ import annotations

from collections import Counter

from flask import g, request
from flask.typing import ResponseReturnValue
from wtforms import SelectMultipleField
from wtforms.validators import DataRequired

from gated.engine.labels import Result
from gated.errors import InputError
from gated.models import Record
from gated.services import adjudication, blinding, figures
from gated.services.authoring import gold
from gated.services.managing import reinstate_worker
from gated.services.questions import as_gold, mentions
from gated.store.gold_entries import GoldEntry
from gated.web.console import examples
from gated.web.console.base import ID, Done, Paged, action, actor, found, project, render, section, url
from gated.web.console.forms import Form, read
from gated.web.console.roles import allow

blueprint = section("gold")


class ReinstateForm(Form):
    worker = SelectMultipleField(
        coerce=int, validate_choice=False, validators=[DataRequired("Tick the workers to reinstate.")]
    )


@allow("expert", "viewer")
@blueprint.get("")
def index() -> str:
    words = request.args.get("q", "")
    with project().read() as tx:
        every, known, coverage = blinding.visible_gold(tx, actor()), figures.current(tx), gold.coverage(tx)
        matching = [entry for entry in every if mentions(tx.config.template, entry.record, words)]
        return render(
            "gold",
            paged=Paged(matching),
            origins=Counter(entry.origin for entry in every),
            doubtful=gold.doubtful(every, known.gold),
            coverage=coverage,
            widest=max((counts.total() for counts in coverage.values()), default=0),
            figures=known,
        )


@allow("expert")
@blueprint.get("/new")
def new() -> str:
    result = _source()
    return examples.form("gold_form", result and _labelled(result), entry=None)


@allow("expert")
@action(blueprint, "/new", new)
def add() -> Done | ResponseReturnValue:
    result = _source()
    if (record := examples.answered(result and result.record)) is None:
        return new()
    gold.save(project(), record, overwrite=False, actor=actor())
    return Done("The gold is added.", url("gold.index"))


@action(blueprint, "/promote", index)
def promote() -> Done:
    result = found(_source())
    if result.status != "settled":
        raise InputError("This item has no label yet, so its answer is not known.")
    number = gold.save(project(), as_gold(project().config.template, _labelled(result)), overwrite=False, actor=actor())
    return Done(
        "The item is now gold. An explanation would help those who get it wrong.", url("gold.edit", number=number)
    )


@allow("expert", "viewer")
@blueprint.get(f"/<{ID}:number>")
def edit(number: int) -> str:
    with project().read() as tx:
        entry, given = blinding.gold(tx, number, actor()), gold.answers(tx, number)
    if entry is None and g.get("refusal"):  # it was removed meanwhile, so what was typed can be saved as a new one
        return examples.form("gold_form", None, entry=None)
    entry = found(entry)
    return examples.form("gold_form", entry.record, entry=entry, given=given)


@allow("expert")
@action(blueprint, f"/<{ID}:number>", edit)
def mend(number: int) -> Done | ResponseReturnValue:
    entry = _entry(number)
    if (record := examples.answered(entry.record)) is None:
        return edit(number)
    gold.save(project(), record, entry, overwrite=False, actor=actor())
    return _rescored("The gold is saved, and everyone is scored against it.")


@allow("expert")
@action(blueprint, f"/<{ID}:number>/remove", edit)
def remove(number: int) -> Done:
    gold.remove(project(), _entry(number), actor=actor())
    return _rescored("The gold is removed, and counts against nobody.")


@allow("expert")
@action(blueprint, f"/<{ID}:number>/keep", edit)
def keep(number: int) -> Done:
    gold.keep(project(), _entry(number).id, actor=actor())
    return Done("The gold is back in use.")


@action(blueprint, "/starters", index)
def remove_starters() -> Done:
    return _rescored(f"Removed {gold.remove_starters(project(), actor=actor())} starter gold.")


@blueprint.get("/wronged")
def wronged() -> str:
    with project().read() as tx:
        known = figures.current(tx)
        workers = (found(tx.workers.get(number)) for number in known.wronged)
        return render(
            "wronged",
            workers=[one for one in workers if one.status != "active" or one.barred],
            figures=known,
            checking=figures.predate_gold(tx, known),
        )


@action(blueprint, "/wronged", wronged)
def reinstate() -> Done:
    chosen = read(ReinstateForm).worker.data or []
    for worker in chosen:
        reinstate_worker(project(), worker, "The gold that they were stopped on was corrected.", actor=actor())
    return Done(f"Workers reinstated: {len(chosen)}. Their votes count again.", url("workers.index"))


def _entry(number: int) -> GoldEntry:
    gold.require_unchanged(project(), number)
    with project().read() as tx:
        return found(blinding.gold(tx, number, actor()))


def _source() -> Result | None:
    if not (item := request.values.get("item", type=int)):
        return None
    with project().read() as tx:
        result = found(adjudication.result(tx, min(abs(item), 2**60)))
        blinding.require_visible(tx, result.item, actor())
        return result


def _labelled(result: Result) -> Record:
    return adjudication.labelled(project().config.template, result)


def _rescored(message: str) -> Done:
    figures.note_gold_change(project())
    with project().read() as tx:
        known = figures.current(tx)
        settled = not (figures.predate_gold(tx, known) or known.wronged)
    return Done(message, url("gold.index" if settled or actor().role == "expert" else "gold.wronged"))
