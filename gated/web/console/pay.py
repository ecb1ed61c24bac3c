"""What workers have earned, and the payouts that settle it."""

from __future__ import annotations

import io
import tempfile
from pathlib import Path

from flask import request
from flask.typing import ResponseReturnValue
from flask_wtf.file import MultipleFileField
from werkzeug.utils import secure_filename
from wtforms import BooleanField, DecimalField, IntegerField
from wtforms.validators import InputRequired, NumberRange, Optional

from gated.engine.money import money
from gated.errors import InputError
from gated.plugins.platform import platform_of
from gated.services.managing import numbers_of
from gated.services.payouts import accounts, adjusting, confirming, recording
from gated.services.platform_api import bonuses
from gated.services.platforms import reconciling, records
from gated.services.platforms.verification import confirm_workers
from gated.web.console.base import ID, Done, Paged, action, actor, attachment, found, project, render, section
from gated.web.console.forms import Form, TextField, read
from gated.web.console.platform_runs import ask, shown_run
from gated.web.console.roles import allow

blueprint = section("pay")


class PayoutForm(Form):
    format = TextField()
    cents = IntegerField(validators=[Optional()])
    study = TextField()


class SendingForm(Form):
    total = IntegerField(validators=[InputRequired("Ask for the platform's total first.")])


class NumberForm(Form):
    number = IntegerField(validators=[InputRequired("Choose one.")])


class AdjustmentForm(Form):
    amount = DecimalField(validators=[NumberRange(0, 10**9, "Write the whole reward as an amount, such as 5.10.")])
    study = TextField()
    worker = TextField()


class ConfirmationForm(Form):
    files = MultipleFileField()
    none = BooleanField()


@allow("viewer")
@blueprint.get("")
def index() -> str:
    words = request.args.get("q", "").casefold()
    connected, run = records.client_of(project()) is not None, shown_run()
    with project().read() as tx:
        every = accounts.accounts(tx)
        matching = [one for one in every if (one.earned or one.paid) and words in one.worker.shown_name.casefold()]
        return render(
            "pay",
            paged=Paged(sorted(matching, key=lambda account: (-account.overpaid, -account.owed))),
            earners=sum(bool(account.earned) for account in every),
            totals=accounts.totals(tx, every),
            due={name: recording.due(tx, name) or {"": []} for name in recording.formats(tx.config)},
            platform=platform_of(tx.config),
            connected=connected,
            run=run,
            proposal=bonuses.standing_proposal(tx),
            studies=sorted({account.study for account in every if account.reward} - {""}),
            overdue=lambda payout: payout.transfer.waiting and reconciling.is_overdue(tx, payout.created),
            unconfirmed=bool(accounts.payout_doubt(tx)),
            payouts=recording.payouts(tx),
        )


@action(blueprint, "", index)
def record() -> Done:
    form = read(PayoutForm)
    study = form.study.data if "study" in request.form else None
    payout = recording.record_payout(project(), form.format.data, form.cents.data, study, actor=actor())
    return Done(
        f"Payout {payout.id} of {money(payout.cents, payout.currency)} is recorded. Download its file and pay it."
    )


@action(blueprint, "/quote", index)
def quote() -> Done:
    return ask("quote")


@action(blueprint, "/send", index)
def send() -> Done:
    return ask("send", total=read(SendingForm).total.data or 0)


@action(blueprint, "/release", index)
def release() -> Done:
    return ask("release", number=read(NumberForm).number.data or 0)


@action(blueprint, "/verify", index)
def verify() -> Done:
    return Done(confirm_workers(project(), read(NumberForm).number.data or 0, actor=actor()))


@action(blueprint, "/adjust", index)
def adjust() -> Done:
    form = read(AdjustmentForm)
    worker = numbers_of(project(), form.worker.data)[0] if form.worker.data else None
    cents = round(100 * (form.amount.data or 0))
    return Done(adjusting.adjust_reward(project(), cents, form.study.data, worker, actor=actor()))


@action(blueprint, "/confirm", index)
def confirm() -> Done:
    form = read(ConfirmationForm)
    uploads = form.files.data or []
    if bool(uploads) == form.none.data:
        raise InputError("Choose the file of every payout since the backup, or else tick that there was none.")
    with tempfile.TemporaryDirectory() as scratch:
        paths = [
            Path(scratch, str(n), secure_filename(one.filename or "")[-100:] or "payout")
            for n, one in enumerate(uploads)
        ]
        for upload, path in zip(uploads, paths, strict=True):
            path.parent.mkdir()
            upload.save(path)
        return Done(confirming.confirm_payouts(project(), paths, actor=actor()))


@blueprint.get(f"/<{ID}:number>")
def download(number: int) -> ResponseReturnValue:
    with project().read() as tx:
        payout = found(next((payout for payout in recording.payouts(tx) if payout.id == number), None))
    recording.write_payout(project(), number, file := io.StringIO(newline=""), actor=actor())
    return attachment(io.BytesIO(file.getvalue().encode()), payout.file_name)
