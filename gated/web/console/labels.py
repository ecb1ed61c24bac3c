"""The question, the labels and their definitions."""

from __future__ import annotations

from typing import Final

from flask import g, request

from gated.config.starters import LABELS_FILE
from gated.engine.relabelling.edits import has_begun
from gated.services import questions
from gated.services.authoring import definitions, relabelling
from gated.store.corpus import CorpusQueries
from gated.store.label_history import LabelHistory
from gated.template import LabelIntent
from gated.web.console.base import Done, action, actor, project, render, section
from gated.web.console.forms import typed
from gated.web.console.roles import allow

NEW_ROWS: Final = 3

blueprint = section("labels")


@allow("expert", "viewer")
@blueprint.get("")
def index() -> str:
    with project().read() as tx:
        config, changes = tx.config, LabelHistory(tx).changes()
        if actor().role != "manager":
            options = {option.name: option for stage in config.stages.values() for option in stage.options}
            return render("labels_to_read", options=options.values(), changes=changes)
        first = next((record for _, record in CorpusQueries(tx).after(0, 1)), None)
        begun, to_check = has_begun(tx), relabelling.to_check(tx)
    entries = {entry["name"]: entry for entry in definitions.table(config)[1]}
    names = _shown_names() or [*entries, *[""] * NEW_ROWS]  # a refused form keeps its rows, whatever has changed since
    return render(
        "labels",
        rows=[(name, entries.get(name, {})) for name in names] if entries else [],
        lists=definitions.list_fields([*entries.values()]),
        keys=definitions.keys(config),
        first=first and questions.ItemView(config.template, first),
        source=config.files.get(LABELS_FILE, ""),
        begun=begun,
        changes=changes,
        to_check=[(one, questions.ItemView(config.template, one.record)) for one in to_check],
        titles=questions.label_titles(config),
    )


@action(blueprint, "", index)
def save() -> Done:
    config = project().config
    fields = [*definitions.TEXTS, *definitions.list_fields(definitions.table(config)[1])]
    rows = [
        definitions.Row(was, {name: typed(f"{name}.{number}") for name in fields}, _sources(number))
        for number, was in enumerate(_shown_names())
    ]
    return _saved(*definitions.written(config, {name: typed(name) for name in request.form}, rows))


@action(blueprint, "/file", index)
def save_file() -> Done:
    return _saved(typed("source") + "\n")


@action(blueprint, "/checked", index)
def checked() -> Done:
    count = relabelling.confirm(project(), set(request.form.getlist("digest", type=int)), actor=actor())
    return Done(f"Checked for the new labels: {count:,}.")


def _sources(number: int) -> list[str] | None:
    """Read which items a new label could apply to. None is any."""
    return request.form.getlist(f"split_from.{number}") or ([] if typed(f"new_only.{number}") == "true" else None)


def _shown_names() -> list[str]:
    return [request.form[field] for field in (f"was.{n}" for n in range(len(request.form))) if field in request.form]


def _saved(text: str, intent: LabelIntent | None = None) -> Done:
    try:
        return Done(relabelling.save(project(), text, intent, typed("consent"), actor=actor()))
    except relabelling.ConsentError as error:
        g.asked = error
        raise
