"""What workers have earned, and the payouts that settle it."""

from __future__ import annotations

import io

from flask import request
from flask.typing import ResponseReturnValue

from gated.console.pages.web import ID, Done, Paged, action, attachment, found, project, render, section, typed
from gated.engine.ledger import money
from gated.payouts import accounts, recording

blueprint = section("pay")


@blueprint.get("")
def index() -> str:
    words = request.args.get("q", "").casefold()
    with project().read() as tx:
        every = accounts.accounts(tx)
        matching = [one for one in every if one.earned and words in one.worker.shown_name.casefold()]
        return render(
            "pay",
            paged=Paged(sorted(matching, key=lambda account: -account.owed)),
            earners=sum(bool(account.earned) for account in every),
            totals=accounts.totals(tx, every),
            due={name: recording.due(every, name) for name in recording.FORMATS},
            payouts=recording.payouts(tx),
        )


@action(blueprint, "", index)
def record() -> Done:
    payout = recording.record_payout(project(), typed("format"))
    return Done(
        f"Payout {payout.id} of {money(payout.cents, payout.currency)} is recorded. Download its file and pay it."
    )


@blueprint.get(f"/<{ID}:number>")
def download(number: int) -> ResponseReturnValue:
    with project().read() as tx:
        payout = found(next((payout for payout in recording.payouts(tx) if payout.id == number), None))
    recording.write_payout(project(), number, file := io.StringIO(newline=""))
    return attachment(io.BytesIO(file.getvalue().encode()), payout.file_name)
