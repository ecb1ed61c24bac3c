"""How the project is going, and the controls that pause, resume and close it."""

from __future__ import annotations

from typing import Final

from wtforms.validators import AnyOf

from gated.engine.study import study
from gated.services import adjudication, figures, reports
from gated.services.recruiting import study as orders
from gated.services.scaffold import SIMULATED
from gated.services.status import notices
from gated.store.jobs import JobQueries
from gated.store.totals import TotalQueries
from gated.web.console import plugin_pages
from gated.web.console.base import Done, action, actor, project, render, section
from gated.web.console.forms import Form, TextField, read
from gated.web.console.roles import allow

ORDERS: Final = {"pause": orders.pause, "resume": orders.run, "end_trial": orders.end_trial, "close": orders.close}

blueprint = section("overview")


class StateForm(Form):
    order = TextField(validators=[AnyOf(ORDERS, "Choose to pause, resume or close the study.")])


@allow("viewer")
@blueprint.get("")
def index() -> str:
    with project().read() as tx:
        known = figures.current(tx)
        return render(
            "overview",
            figures=known,
            notices=notices(tx),
            study=study(tx),
            spent=tx.ledger.spent(),
            budget=tx.hook.budget_cents(config=tx.config),
            origins=TotalQueries(tx).gold_by_origin(),
            added=plugin_pages.panels(tx, "overview_panels"),
            experts=any(voter.role == "expert" for voter in tx.workers.voters()),
            jobs=JobQueries(tx).all(),
            simulated=SIMULATED.get(tx),
            flagged=len(set[int]().union(*adjudication.plugin_queues(tx).values()).difference(known.undecided)),
            reported=len(reports.waiting(tx)),
        )


@action(blueprint, "/state", index)
def change() -> Done:
    ORDERS[read(StateForm).order.data](project(), actor=actor())
    with project().read() as tx:
        return Done(study(tx).describe())
