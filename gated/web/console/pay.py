"""What workers have earned, and the payouts that settle it."""

from __future__ import annotations

import io
import tempfile
from pathlib import Path

from flask import request
from flask.typing import ResponseReturnValue
from flask_wtf.file import MultipleFileField
from werkzeug.utils import secure_filename
from wtforms import BooleanField, IntegerField
from wtforms.validators import Optional

from gated.engine.ledger import money
from gated.errors import InputError
from gated.services.payouts import accounts, confirming, recording
from gated.web.console.base import ID, Done, Paged, action, actor, attachment, found, project, render, section
from gated.web.console.forms import Form, TextField, read

blueprint = section("pay")


class PayoutForm(Form):
    format = TextField()
    cents = IntegerField(validators=[Optional()])


class ConfirmationForm(Form):
    files = MultipleFileField()
    none = BooleanField()


@blueprint.get("")
def index() -> str:
    words = request.args.get("q", "").casefold()
    with project().read() as tx:
        every = accounts.accounts(tx)
        matching = [one for one in every if (one.earned or one.paid) and words in one.worker.shown_name.casefold()]
        return render(
            "pay",
            paged=Paged(sorted(matching, key=lambda account: (-account.overpaid, -account.owed))),
            earners=sum(bool(account.earned) for account in every),
            totals=accounts.totals(tx, every),
            due={name: recording.due(every, name) for name in recording.FORMATS},
            unconfirmed=bool(accounts.payout_doubt(tx)),
            payouts=recording.payouts(tx),
        )


@action(blueprint, "", index)
def record() -> Done:
    form = read(PayoutForm)
    payout = recording.record_payout(project(), form.format.data, form.cents.data, actor=actor())
    return Done(
        f"Payout {payout.id} of {money(payout.cents, payout.currency)} is recorded. Download its file and pay it."
    )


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
