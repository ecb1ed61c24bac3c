"""The items: an upload, a look at it, its import, and what the project holds."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Final

from flask import request
from flask.typing import ResponseReturnValue

from gated.errors import GatedError, InputError
from gated.services import adjudication, corpus, questions, uploads
from gated.services.importing import PLANNED, importers
from gated.services.uploads import Upload
from gated.web.console.pages.web import ID, Done, action, attachment, found, project, render, section, typed, url

ITEMS_SHOWN: Final = 20
COLUMN: Final = "column."

blueprint = section("corpus")


@blueprint.get("")
def index() -> str:
    after = min(max(0, request.args.get("after", 0, type=int)), 2**60)
    errand = uploads.last_import(project())
    with project().read() as tx:
        items, more = corpus.browse(tx, request.args.get("q", ""), after, ITEMS_SHOWN)
        return render(
            "corpus",
            results=[adjudication.result(tx, item) for item in items],
            more=more,
            total=corpus.count(tx),
            kinds=list(importers(project())),
            errand=errand,
            failure=errand and errand.done() and uploads.by_file_name(project(), str(errand.exception() or "")),
        )


@action(blueprint, "/upload", index)
def upload() -> Done:
    if not (file := request.files.get("file")):
        raise InputError("Choose a file first.")
    kind = _kind()
    path = uploads.keep(project(), file.filename or "", file.stream)
    return _to_preview(Upload(project(), path, kind, uploads.remembered_columns(project(), path, kind), False))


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
        plan = waiting.plan() if waiting.kind in PLANNED else None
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
    )


@action(blueprint, "/import", preview)
def bring_in() -> Done:
    if not (path := _waiting()):
        raise InputError("Nothing was imported this time.")
    waiting = _as_asked(path)
    uploads.remember_columns(waiting)
    if typed("only") == "preview":
        return _to_preview(waiting)
    if typed("seal") and typed("seal") != waiting.seal():
        raise InputError("Nothing was imported, since the choices or the project changed. Check the new preview.")
    waiting.start_import()
    return Done("", url("corpus.index"))


@blueprint.get(f"/<{ID}:number>")
def item(number: int) -> str:
    with project().read() as tx:
        record = corpus.find(tx, number)
        return render(
            "item",
            number=number,
            record=record,
            wording=record and questions.wording(tx.config.template, record),
            answered=len(adjudication.ballots(tx, number)),
        )


@action(blueprint, f"/<{ID}:number>", item)
def mend(number: int) -> Done:
    wording = {name.removeprefix("field."): typed(name) for name in request.form if name.startswith("field.")}
    mended = corpus.mend(project(), number, wording)
    message = "Nothing was changed." if mended == number else "The item is mended, and will be labelled afresh."
    return Done(message, url("corpus.item", number=mended))


@action(blueprint, f"/<{ID}:number>/remove", item)
def remove(number: int) -> Done:
    was_shown = corpus.remove(project(), number)
    return Done("The item is removed." + " Workers keep their pay for it." * was_shown, url("corpus.index"))


def _waiting() -> Path | None:
    return uploads.find(project(), request.values.get("upload"))


def _as_asked(path: Path) -> Upload:
    given = {field: request.values.get(COLUMN + field, "").strip() for field in project().config.template.columns}
    columns = {field: column for field, column in given.items() if column and column.isprintable()}
    return Upload(project(), path, _kind(), columns, request.values.get("replace") == "true")


def _to_preview(waiting: Upload) -> Done:
    choices = {COLUMN + field: column for field, column in waiting.columns.items()}
    choices |= {"replace": "true"} if waiting.replace else {}
    return Done("", url("corpus.preview", upload=waiting.token, kind=waiting.kind, **choices))


def _kind() -> str:
    kind = request.values.get("kind", "items")
    return found(kind if kind in importers(project()) else None)
