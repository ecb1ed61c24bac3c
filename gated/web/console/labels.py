"""The question, the labels and their definitions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from flask import g, request

from gated.config.starters import LABELS_FILE
from gated.services import questions
from gated.services.authoring import definitions, relabelling
from gated.services.editing import edition
from gated.store.corpus import CorpusQueries
from gated.web.console.base import Done, action, actor, project, render, section
from gated.web.console.forms import typed

NEW_ROWS: Final = 3

blueprint = section("labels")


@blueprint.get("")
def index() -> str:
    with project().read() as tx:
        config = tx.config
        first = next((record for _, record in CorpusQueries(tx).after(0, 1)), None)
    entries = {entry["name"]: entry for entry in definitions.table(config)[1]}
    names = _shown_names() or [*entries, *[""] * NEW_ROWS]  # a refused form keeps its rows, whatever has changed since
    return render(
        "labels",
        rows=[(name, entries.get(name, {})) for name in names] if entries else [],
        lists=definitions.list_fields([*entries.values()]),
        keys=definitions.keys(config),
        first=first and questions.ItemView(config.template, first),
        source=config.files.get(LABELS_FILE, ""),
        edition=edition(config, LABELS_FILE),
    )


@action(blueprint, "", index)
def save() -> Done:
    config = project().config
    fields = [*definitions.TEXTS, *definitions.list_fields(definitions.table(config)[1])]
    rows = [
        definitions.Row(was, {name: typed(f"{name}.{number}") for name in fields})
        for number, was in enumerate(_shown_names())
    ]
    return _saved(*definitions.written(config, {name: typed(name) for name in request.form}, rows))


@action(blueprint, "/file", index)
def save_file() -> Done:
    return _saved(typed("source") + "\n")


def _shown_names() -> list[str]:
    return [request.form[field] for field in (f"was.{n}" for n in range(len(request.form))) if field in request.form]


def _saved(text: str, renames: Mapping[str, str] | None = None) -> Done:
    try:
        return Done(relabelling.save(project(), text, typed("edition"), renames, typed("consent"), actor=actor()))
    except relabelling.LossError as error:
        g.loss = error
        raise
