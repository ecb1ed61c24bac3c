"""The workers, one worker's record, and the manager's decisions about them."""

from __future__ import annotations

from collections import Counter
from statistics import median

from flask import request

from gated.services import figures, managing, workers
from gated.services.erasure import erase
from gated.services.payouts import accounts
from gated.web.console.pages.web import ID, Done, Paged, action, found, project, render, section, typed

blueprint = section("workers")


@blueprint.get("")
def index() -> str:
    words, standing = request.args.get("q", "").casefold(), request.args.get("standing")
    column = asked if (asked := request.args.get("sort")) in workers.Summary._fields else "seen"
    with project().read() as tx:
        known = figures.current(tx)
        every = workers.summaries(tx, known)
    matching = [row for row in every if standing in (None, "", row.standing) and words in row.name.casefold()]
    return render(
        "workers",
        paged=Paged(workers.ordered(matching, column, request.args.get("order") != "up")),
        column=column,
        standings=Counter(row.standing for row in every),
        figures=known,
    )


@blueprint.get(f"/<{ID}:number>")
def show(number: int) -> str:
    with project().read() as tx:
        worker, marks = found(tx.workers.get(number)), tx.gold.marks(number)
        seconds = workers.answer_seconds(tx, number)
        return render(
            "worker",
            worker=worker,
            marks=marks,
            accuracy=workers.accuracy_curves(tx, worker, marks),
            seconds=median(taken for _, taken in seconds) if seconds else None,
            speed=workers.rolling(seconds, workers.SPEED_WINDOW),
            confusions=workers.confusions(tx, marks),
            quality=workers.qualities(tx).get(number),
            decisions=workers.decisions(tx, number),
            undoable=managing.UNDOABLE,
            account=accounts.accounts(tx, number)[0],
            statement=accounts.statement(tx, number),
        )


@action(blueprint, f"/<{ID}:number>/stop", show)
def stop(number: int) -> Done:
    managing.stop_worker(project(), number, typed("reason"), withdraw=typed("withdraw") == "true")
    return Done("The worker is stopped, and keeps what they have earned.")


@action(blueprint, f"/<{ID}:number>/reinstate", show)
def reinstate(number: int) -> Done:
    managing.reinstate_worker(project(), number, typed("reason"))
    return Done("The worker is reinstated, and the votes withdrawn with the stop count again.")


@action(blueprint, f"/<{ID}:number>/withdraw", show)
def withdraw(number: int) -> Done:
    managing.withdraw_votes(project(), number, typed("reason"))
    return Done("The votes are withdrawn, and their items are open again.")


@action(blueprint, f"/<{ID}:number>/undo", show)
def undo(number: int) -> Done:
    with project().read() as tx:
        own = {str(decision.id): decision.id for decision in workers.decisions(tx, number)}
    managing.undo_decision(project(), decision := found(own.get(typed("decision"))))
    return Done(f"Decision {decision} is undone.")


@action(blueprint, f"/<{ID}:number>/erase", show)
def forget(number: int) -> Done:
    return Done(erase(project(), number, despite_debt=typed("despite_debt") == "true"))
