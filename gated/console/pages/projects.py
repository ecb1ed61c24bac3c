"""The server's projects, and the way to a new one."""

from __future__ import annotations

import tempfile
from pathlib import Path

from flask import Blueprint, request

from gated import catalogue
from gated.console import creating, figures
from gated.console.definitions import LABELS_FILE
from gated.console.pages.web import Done, action, render, typed, url
from gated.gateway import visitors
from gated.models import Record
from gated.project import Project
from gated.recruiting.study import study

blueprint = Blueprint("projects", __name__)


@blueprint.get("/")
def index() -> str:
    return render("projects", projects=[_card(project) for project in visitors.site().projects()])


@blueprint.get("/new")
def new() -> str:
    return render("new", kinds=creating.kinds(), presets=sorted(catalogue.data_files("presets")))


@action(blueprint, "/new", new)
def create() -> Done:
    template, _, name = typed("kind").partition("/")
    label_set: str | Path | None = name or None
    with tempfile.TemporaryDirectory() as scratch:
        if upload := request.files.get("labels"):
            upload.save(label_set := Path(scratch, LABELS_FILE))
        project = creating.create(visitors.site(), typed("title"), template, typed("preset") or None, label_set)
    return Done("The project is made. Now give it a corpus.", url("corpus.index", project=project.id))


def _card(project: Project) -> Record:
    with project.read() as tx:
        known = figures.current(tx)
        return {
            "id": project.id,
            "settings": tx.config.project,
            "state": study(tx).state,
            "progress": known.progress,
            "workers": len(known.workers),
            "spent": tx.ledger.spent(),
            "currency": tx.config.values().get("pay.currency"),
        }
