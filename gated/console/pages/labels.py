"""The labels and their definitions."""

from __future__ import annotations

from typing import Final

from gated.console import definitions
from gated.console.editing import edition
from gated.console.pages.web import Done, action, project, render, section, typed

NEW_ROWS: Final = 3

blueprint = section("labels")


@blueprint.get("")
def index() -> str:
    config = project().config
    entries = definitions.table(config)[1]
    return render(
        "labels",
        entries=entries,
        blank=NEW_ROWS,
        lists=definitions.list_fields(entries),
        guidance=definitions.guidance(config),
        source=config.files.get(definitions.LABELS_FILE, ""),
        edition=edition(config, definitions.LABELS_FILE),
    )


@action(blueprint, "", index)
def save() -> Done:
    config = project().config
    entries = definitions.table(config)[1]
    fields = [*definitions.TEXTS, *definitions.list_fields(entries)]
    rows = [{name: typed(f"{name}.{number}") for name in fields} for number in range(len(entries) + NEW_ROWS)]
    return _saved(definitions.with_rows(config, typed("guidance"), rows))


@action(blueprint, "/file", index)
def save_file() -> Done:
    return _saved(typed("source") + "\n")


def _saved(text: str) -> Done:
    gone = definitions.save(project(), text, typed("edition"))
    return Done("The labels are saved." + bool(gone) * f" {gone} starter gold and practice questions no longer fit.")
