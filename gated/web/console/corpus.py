"""The items: an upload, a look at it, its import, and what the project holds."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Final

from flask import request
from flask.typing import ResponseReturnValue
from flask_wtf.file import FileField, FileRequired
from werkzeug.datastructures import FileStorage

from gated.errors import GatedError, InputError
from gated.project import Project
from gated.services import adjudication, corpus, questions, runs, uploads
from gated.services.importing import PLANNED, importers
from gated.services.uploads import Upload
from gated.store.corpus import CorpusQueries
from gated.store.totals import TotalQueries
from gated.web.console.base import ID, Done, action, actor, attachment, found, project, render, section, url
from gated.web.console.forms import Form, read, typed
from gated.web.console.roles import allow

ITEMS_SHOWN: Final = 20
COLUMN: Final = "column."

blueprint = section("corpus")


class UploadForm(Form):
    file = FileField(validators=[FileRequired("Choose a file first.")])


@allow("viewer")
@blueprint.get("")
def index() -> str:
    after = min(max(0, request.args.get("after", 0, type=int)), 2**60)
    run = runs.latest(project(), "import")
    with project().read() as tx:
        items, more = corpus.browse(tx, request.args.get("q", ""), after, ITEMS_SHOWN)
        return render(
            "corpus",
            results=[adjudication.result(tx, item) for item in items],
            more=more,
            total=TotalQueries(tx).items(),
            kinds=list(importers(project())),
            run=run,
            failure=run and uploads.by_file_name(project(), run.error or ""),
        )


@action(blueprint, "/upload", index)
def upload() -> Done:
    return take(project(), read(UploadForm).file.data, _kind(), _then())


def take(own: Project, file: FileStorage, kind: str, then: str | None) -> Done:
    """Keep an uploaded file, and lead to its preview. `then` names the page to go to after the import."""
    path = uploads.keep(own, file.filename or "", file.stream, actor=actor())
    columns, told = uploads.remembered_columns(own, path, kind), ""
    if not columns and kind == "items" and (name := uploads.text_column(own, path)):
        columns, told = (
            {"text": name},
            f"The text is taken from the column “{name}”. You can change that under Columns.",
        )
    return _to_preview(Upload(own, path, kind, columns, False), then)._replace(message=told)


@blueprint.get("/example")
def example() -> ResponseReturnValue:
    with project().read() as tx:
        return attachment(io.BytesIO(corpus.example(tx).encode()), "example.csv")


@blueprint.get("/preview")
def preview() -> str:
    if not (path := _waiting()):
        return render("preview", upload=None)
    waiting, plan, errors = _as_asked(path), None, []
    seal = waiting.seal()  # before the plan, so that it never vouches for an older one
    try:
        plan = waiting.plan(actor=actor()) if waiting.kind in PLANNED else None
    except GatedError as error:
        errors = uploads.by_file_name(project(), str(error)).splitlines()
    return render(
        "preview",
        upload=waiting,
        size=path.stat().st_size,
        planned=waiting.kind in PLANNED,
        plan=plan,
        errors=errors,
        examples=plan.examples if plan else waiting.first_records() if errors else [],
        seal=seal,
        then=_then(),
    )


@action(blueprint, "/import", preview)
def bring_in() -> Done:
    if not (path := _waiting()):
        raise InputError("Nothing was imported this time.")
    waiting = _as_asked(path)
    uploads.remember_columns(waiting)
    if typed("only") == "preview":
        return _to_preview(waiting, _then())
    if typed("seal") and typed("seal") != waiting.seal():
        raise InputError("Nothing was imported, since the choices or the project changed. Check the new preview.")
    waiting.start_import(actor=actor())
    return Done("", url("pilot.index" if _then() else "corpus.index"))


@blueprint.get(f"/<{ID}:number>")
def item(number: int) -> str:
    with project().read() as tx:
        record = CorpusQueries(tx).record(number)
        return render(
            "item",
            number=number,
            record=record,
            wording=record and questions.wording(tx.config.template, record),
            answered=len(CorpusQueries(tx).answers(number)),
        )


@action(blueprint, f"/<{ID}:number>", item)
def mend(number: int) -> Done:
    wording = {name.removeprefix("field."): typed(name) for name in request.form if name.startswith("field.")}
    mended = corpus.mend(project(), number, wording, actor=actor())
    message = "Nothing was changed." if mended == number else "The item is mended, and will be labelled afresh."
    return Done(message, url("corpus.item", number=mended))


@action(blueprint, f"/<{ID}:number>/remove", item)
def remove(number: int) -> Done:
    was_shown = corpus.remove(project(), number, actor=actor())
    return Done("The item is removed." + " Workers keep their pay for it." * was_shown, url("corpus.index"))


def _waiting() -> Path | None:
    return uploads.find(project(), request.values.get("upload"))


def _as_asked(path: Path) -> Upload:
    given = {field: request.values.get(COLUMN + field, "").strip() for field in project().config.template.columns}
    columns = {field: column for field, column in given.items() if column and column.isprintable()}
    return Upload(project(), path, _kind(), columns, request.values.get("replace") == "true")


def _to_preview(waiting: Upload, then: str | None) -> Done:
    choices = {COLUMN + field: column for field, column in waiting.columns.items()}
    choices |= {"replace": "true"} if waiting.replace else {}
    return Done(
        "",
        url(
            "corpus.preview", project=waiting.project.id, upload=waiting.token, kind=waiting.kind, then=then, **choices
        ),
    )


def _then() -> str | None:
    """Say whether the upload began on the pilot's page, to which it then leads back."""
    return "pilot" if request.args.get("then") == "pilot" else None


def _kind() -> str:
    kind = request.values.get("kind", "items")
    return found(kind if kind in importers(project()) else None)
