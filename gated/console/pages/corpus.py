"""The items: an upload, a look at it, its import, and what the project holds."""

from __future__ import annotations

import functools
import io
from concurrent.futures import Future
from typing import Final

from flask import request
from flask.typing import ResponseReturnValue

from gated.console import adjudication, corpus, errands
from gated.console.pages.web import Done, action, attachment, found, project, render, section, typed, url
from gated.errors import InputError
from gated.importing import importers
from gated.project import Project

ITEMS_SHOWN: Final = 20
COLUMN: Final = "column."

blueprint = section("corpus")


@blueprint.get("")
def index() -> str:
    after = min(max(0, request.args.get("after", 0, type=int)), 2**60)
    errand = errands.latest("import", project())
    with project().read() as tx:
        items, more = corpus.browse(tx, request.args.get("q", "").replace("\0", ""), after, ITEMS_SHOWN)
        return render(
            "corpus",
            results=[adjudication.result(tx, item) for item in items],
            more=more,
            total=tx.db.value("SELECT COUNT(*) FROM items"),
            kinds=list(importers(project())),
            errand=errand,
            failure=errand and errand.done() and corpus.by_file_name(project(), str(errand.exception() or "")),
        )


@action(blueprint, "/upload", index)
def upload() -> Done:
    if not (file := request.files.get("file")):
        raise InputError("Choose a file first.")
    errands.require_idle("import", project())
    corpus.keep_upload(project(), file.filename or "", file.stream)
    return Done("", url("corpus.preview", kind=_kind()))


@blueprint.get("/example")
def example() -> ResponseReturnValue:
    return attachment(io.BytesIO(corpus.example(project().config.template).encode()), "example.csv")


@blueprint.get("/preview")
def preview() -> str:
    path, kind, columns = found(corpus.upload(project())), _kind(), _columns()
    looked = corpus.preview(project(), path, kind, columns)
    return render("preview", file=path.name, size=path.stat().st_size, kind=kind, columns=columns, preview=looked)


@action(blueprint, "/import", preview)
def bring_in() -> Done:
    options = [f"--column={field}={column}" for field, column in _columns().items()]
    options += ["--replace"] * (typed("replace") == "true")
    errand = errands.start("import", project(), _kind(), found(corpus.upload(project())), *options)
    errand.add_done_callback(functools.partial(_tidy, project()))
    if errand.done() and (error := errand.exception()):
        raise InputError(corpus.by_file_name(project(), str(error)))
    return Done("", url("corpus.index"))


def _tidy(project: Project, errand: Future[str]) -> None:
    if not errand.exception():
        corpus.discard_upload(project)


def _kind() -> str:
    kind = request.values.get("kind", "items")
    return found(kind if kind in importers(project()) else None)


def _columns() -> dict[str, str]:
    given = {field: request.values.get(COLUMN + field, "").strip() for field in project().config.template.columns}
    return {field: column for field, column in given.items() if column and column.isprintable()}
