"""The workers, one worker's record, and the manager's decisions about them."""

from __future__ import annotations

from collections import Counter
from statistics import median

from flask import request
from wtforms import BooleanField

from gated.services import figures, managing, workers
from gated.services.erasure import erase
from gated.services.payouts import accounts
from gated.store.activity import ActivityQueries
from gated.web.console import plugin_pages
from gated.web.console.base import ID, Done, Paged, action, actor, found, project, render, section
from gated.web.console.forms import Form, TextField, read, typed
from gated.web.console.roles import allow

blueprint = section("workers")


class DecisionForm(Form):
    reason = TextField()
    withdraw = BooleanField()


class ErasureForm(Form):
    despite_debt = BooleanField()


@allow("viewer")
@blueprint.get("")
def index() -> str:
    words, standing = request.args.get("q", "").casefold(), request.args.get("standing")
    with project().read() as tx:
        known = figures.current(tx)
        scores = workers.scores(tx)
        every = workers.summaries(tx, known, scores)
    columns = (*workers.COLUMNS, *(score.title for score in scores))
    column = asked if (asked := request.args.get("sort", "")) in columns else "seen"
    matching = [row for row in every if standing in (None, "", row.standing) and words in row.name.casefold()]
    return render(
        "workers",
        paged=Paged(workers.ordered(matching, column, request.args.get("order") != "up")),
        column=column,
        scores=scores,
        standings=Counter(row.standing for row in every),
        figures=known,
    )


@allow("viewer")
@blueprint.get(f"/<{ID}:number>")
def show(number: int) -> str:
    with project().read() as tx:
        worker, marks = found(tx.workers.get(number)), tx.gold.marks(number)
        seconds = ActivityQueries(tx).answer_seconds(number, workers.LATEST_ANSWERS)
        return render(
            "worker",
            worker=worker,
            marks=marks,
            accuracy=workers.accuracy_curves(tx, worker, marks),
            seconds=median(taken for _, taken in seconds) if seconds else None,
            speed=workers.rolling(seconds, workers.SPEED_WINDOW),
            confusions=workers.confusions(tx, marks),
            scores=workers.scores(tx),
            added=plugin_pages.panels(tx, "worker_panels", worker=worker),
            decisions=ActivityQueries(tx).decisions(number),
            undoable=managing.UNDOABLE,
            account=accounts.accounts(tx, number)[0],
            statement=accounts.statement(tx, number),
        )


@action(blueprint, f"/<{ID}:number>/stop", show)
def stop(number: int) -> Done:
    form = read(DecisionForm)
    managing.stop_worker(project(), number, form.reason.data, withdraw=form.withdraw.data, actor=actor())
    return Done("The worker is stopped, and keeps what they have earned.")


@action(blueprint, f"/<{ID}:number>/reinstate", show)
def reinstate(number: int) -> Done:
    managing.reinstate_worker(project(), number, read(DecisionForm).reason.data, actor=actor())
    return Done("The worker is reinstated, and the votes withdrawn with the stop count again.")


@action(blueprint, f"/<{ID}:number>/withdraw", show)
def withdraw(number: int) -> Done:
    managing.withdraw_votes(project(), number, read(DecisionForm).reason.data, actor=actor())
    return Done("The votes are withdrawn, and their items are open again.")


@action(blueprint, f"/<{ID}:number>/undo", show)
def undo(number: int) -> Done:
    with project().read() as tx:
        own = {str(decision.id): decision.id for decision in ActivityQueries(tx).decisions(number)}
    managing.undo_decision(project(), decision := found(own.get(typed("decision"))), actor=actor())
    return Done(f"Decision {decision} is undone.")


@action(blueprint, f"/<{ID}:number>/erase", show)
def forget(number: int) -> Done:
    return Done(erase(project(), number, despite_debt=read(ErasureForm).despite_debt.data, actor=actor()))
