"""A new project from a labelling config: Label Studio's gallery, a box for XML, and a preview."""

from __future__ import annotations

import secrets
from typing import Final

from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue

from gated.errors import InputError
from gated.plugins import catalogue
from gated.services import creating
from gated.store.database import fingerprint
from gated.web import visitors
from gated.web.console.base import Done, action, actor, found, render, url
from gated.web.console.forms import typed

SAMPLES: Final = {
    "image": "/static/samples/sample.jpg",
    "audio": "/static/samples/game.wav",
    "video": "/static/samples/opossum_snow.mp4",
}
"""Label Studio's own files, for the preview's item."""

blueprint = Blueprint("gallery", __name__, url_prefix="/new/config")


@blueprint.get("")
def index() -> str:
    templates, chosen = visitors.editor().gallery(), {}
    if request.method == "GET" and (title := request.args.get("template")):
        chosen = found(next((one for one in templates if one["title"] == title), None))
        try:
            g.preview = creating.preview_config(chosen["config"], SAMPLES)
        except InputError as error:
            g.refusal = str(error)
    presets = sorted(catalogue.data_files("presets"))
    return render("gallery", templates=templates, chosen=chosen, presets=presets, nonce=secrets.token_urlsafe(12))


@action(blueprint, "", index)
def create() -> Done | ResponseReturnValue:
    xml = request.form.get("xml", "").replace("\r\n", "\n")  # not stripped, so that a fault's line is the box's
    g.preview = creating.preview_config(xml, SAMPLES)
    if typed("only") == "preview":
        return index()
    sent = typed("nonce") and str(fingerprint(request.form.to_dict()))
    made = creating.create_from_config(
        visitors.site(), typed("title"), xml, typed("preset") or None, sent, actor=actor()
    )
    return Done("The project is made. Now give it a corpus.", url("corpus.index", project=made.id))
