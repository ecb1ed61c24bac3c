"""Exports and the report of the data set."""

from __future__ import annotations

from pathlib import Path
from typing import Final

from flask import request
from flask.typing import ResponseReturnValue

from gated.services import converting, figures, runs
from gated.services.authoring.settings import purpose
from gated.services.exporting import exporters, formats
from gated.web.console.base import actor, attachment, found, project, render, section
from gated.web.console.roles import allow

EXTENSIONS: Final = {"tacred": "tacred.json", "label-studio": "label-studio.json", "spacy": "spacy.jsonl"} | {
    name: name + (Path(one.file).suffix or ".zip") for name, one in converting.FORMATS.items()
}

blueprint = section("handover")


@allow("viewer")
@blueprint.get("")
def index() -> str:
    with project().read() as tx:
        known = figures.current(tx)
    about = {table: purpose(exporter) for table, exporter in exporters(project()).items()}
    return render("handover", tables=_tables(), about=about, figures=known)


@allow("viewer")
@blueprint.get("/export/<table>")
def export(table: str) -> ResponseReturnValue:
    name = request.args.get("format", "jsonl")
    found(name if name in _tables().get(table, ()) else None)
    return _written(f"{table}.{EXTENSIONS.get(name, name)}", "export", table=table, format_name=name)


@allow("viewer")
@blueprint.get("/report")
def report() -> ResponseReturnValue:
    return _written("report.html", "report")


@allow("viewer")
@blueprint.get("/card")
def card() -> ResponseReturnValue:
    return _written("README.md", "report", form="card")


def _tables() -> dict[str, list[str]]:
    return {table: formats(project(), table) for table in exporters(project())}


def _written(name: str, job: str, **arguments: str) -> ResponseReturnValue:
    with runs.download(project(), job, actor=actor(), **arguments) as path:
        return attachment(path.open("rb"), name)
