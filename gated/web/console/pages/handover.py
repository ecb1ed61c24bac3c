"""Exports and the report of the data set."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Final

from flask import request
from flask.typing import ResponseReturnValue

from gated.config.folder import STORE_FOLDER
from gated.services import figures
from gated.services.exporting import exporters, formats
from gated.web.console import errands
from gated.web.console.pages.web import attachment, found, project, render, section

EXTENSIONS: Final = {"tacred": "tacred.json", "label-studio": "label-studio.json", "spacy": "spacy.jsonl"}

blueprint = section("handover")


@blueprint.get("")
def index() -> str:
    with project().read() as tx:
        known = figures.current(tx)
    return render("handover", tables=_tables(), figures=known)


@blueprint.get("/export/<table>")
def export(table: str) -> ResponseReturnValue:
    name = request.args.get("format", "jsonl")
    found(name if name in _tables().get(table, ()) else None)
    return _written(f"{table}.{EXTENSIONS.get(name, name)}", "export", table, f"--format={name}")


@blueprint.get("/report")
def report() -> ResponseReturnValue:
    return _written("report.html", "report")


def _tables() -> dict[str, list[str]]:
    return {table: formats(project(), table) for table in exporters(project())}


def _written(name: str, command: str, *arguments: str) -> ResponseReturnValue:
    with tempfile.TemporaryDirectory(dir=project().folder / STORE_FOLDER) as scratch:
        errands.wait_for(command, project(), *arguments, "-o", path := Path(scratch, name).resolve())
        return attachment(path.open("rb"), name)
