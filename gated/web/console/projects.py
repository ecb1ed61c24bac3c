"""The server's projects, and the way to a new one."""

from __future__ import annotations

import secrets
import tempfile
from pathlib import Path

from flask import Blueprint, g, request
from flask_wtf.file import FileField

from gated.config.starters import LABELS_FILE
from gated.engine.study import study
from gated.models import Record
from gated.plugins import catalogue
from gated.project import Project
from gated.services import creating, figures
from gated.services.actors import Actor
from gated.services.authoring.named_labels import usual_template
from gated.store.database import fingerprint
from gated.web import visitors
from gated.web.console import corpus
from gated.web.console.base import Done, action, actor, project, render, url
from gated.web.console.forms import Form, LinesField, TextField, read
from gated.web.console.roles import for_everyone
from gated.web.console.session import actor_in

blueprint = Blueprint("projects", __name__)


class ProjectForm(Form):
    title = TextField()
    kind = TextField()
    preset = TextField()
    names = LinesField()
    labels = FileField()
    items = FileField()
    nonce = TextField()


@for_everyone
@blueprint.get("/")
def index() -> str:
    cards = [_card(one, own) for one in visitors.site().projects() if (own := actor_in(one))]
    g.project = None  # the list belongs to no project, even after one's form
    return render("projects", projects=cards)


@blueprint.get("/new")
def new() -> str:
    presets = sorted(catalogue.data_files("presets"))
    return render("new", kinds=creating.templates(), presets=presets, nonce=secrets.token_urlsafe(12))


@action(blueprint, "/new", new)
def create() -> Done:
    form = read(ProjectForm)
    template, _, name = form.kind.data.partition("/")
    label_set: str | Path | None = name or None
    names = form.names.data
    template = template or usual_template(bool(names))
    with tempfile.TemporaryDirectory() as scratch:
        if upload := form.labels.data:
            upload.save(label_set := Path(scratch, LABELS_FILE))
        sent = form.nonce.data and str(fingerprint([request.form.to_dict(), (upload and upload.filename) or ""]))
        made = creating.create(
            visitors.site(), form.title.data, template, form.preset.data or None, label_set, names, sent, actor=actor()
        )
    if form.items.data:
        return corpus.take(made, form.items.data, "items", "pilot")
    if names:
        return Done("The project is made. Now give it your items.", url("pilot.index", project=made.id))
    return Done("The project is made. Now give it a corpus.", url("corpus.index", project=made.id))


@action(blueprint, "/<int:project>/archive", index)
def archive() -> Done:
    creating.archive(project(), actor=actor())
    return Done("The project is archived, and workers cannot work in it. Nothing is deleted.")


@action(blueprint, "/<int:project>/restore", index)
def restore() -> Done:
    creating.restore(project(), actor=actor())
    return Done("The project is back in the list. Resume its study from its overview.")


def _card(one: Project, own: Actor) -> Record:
    with one.read() as tx:
        known = figures.current(tx)
        return {
            "id": one.id,
            "role": own.role,
            "archived": creating.is_archived(tx),
            "settings": tx.config.project,
            "state": study(tx).state,
            "progress": known.progress,
            "workers": len(known.workers),
            "spent": None if own.role == "expert" else tx.ledger.spent(),
            "currency": tx.hook.pay_currency(config=tx.config),
        }
