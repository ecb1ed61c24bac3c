"""How the project is going, and the controls that pause, resume and close it."""

from __future__ import annotations

from collections import Counter

from gated.errors import InputError
from gated.services import adjudication, figures, reports
from gated.services.authoring import gold
from gated.services.recruiting import study
from gated.services.status import notices
from gated.web.console.pages.web import Done, action, project, render, section, typed

blueprint = section("overview")


@blueprint.get("")
def index() -> str:
    with project().read() as tx:
        known = figures.current(tx)
        origins = Counter(entry.origin for entry in gold.entries(tx))
        return render(
            "overview",
            figures=known,
            notices=notices(tx),
            study=study.study(tx),
            spent=tx.ledger.spent(),
            budget=tx.config.values().get("budget.cents"),
            origins=origins,
            metrics=tx.notes.get("metrics", "summary", {}).get("stages", {}),
            curve=[(point["labels"], point["f1"]) for point in tx.notes.get("model", "curve", [])],
            training=tx.notes.get("model", "last", {}).get("outcome"),
            jobs=tx.db.all("SELECT name, finished, error FROM jobs ORDER BY error IS NULL, name"),
            simulated=tx.notes.get("console", "simulated"),
            unclear=len(adjudication.unclear(tx).difference(known.undecided)),
            reported=len(reports.waiting(tx)),
        )


@action(blueprint, "/state", index)
def change() -> Done:
    orders = {"pause": study.pause, "resume": study.run, "end_pilot": study.end_pilot, "close": study.close}
    if (order := orders.get(typed("order"))) is None:
        raise InputError("Choose to pause, resume or close the study.")
    order(project())
    with project().read() as tx:
        return Done(study.study(tx).describe())
