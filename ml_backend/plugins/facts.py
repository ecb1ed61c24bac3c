"""Imports known facts, which give the items about their entities a distant label."""

from __future__ import annotations

from collections.abc import Iterator

from gated import (
    Exporter,
    Importer,
    ImportRequest,
    Job,
    LabelChange,
    PluginSettings,
    Project,
    Record,
    Transaction,
    hookimpl,
    setting,
)
from ml_backend import distant, hooks
from ml_backend.tables import FACTS, chunks

HOOKSPECS = (hooks,)


class Settings(PluginSettings):
    negatives: float = setting(
        1.0, "Entity pairs with no known fact that are labelled as unrelated, for each pair with one.", ge=0
    )


@hookimpl
def importers() -> dict[str, Importer]:
    return {"facts": _import}


@hookimpl
def exporters() -> dict[str, Exporter]:
    return {"distant": _export}


@hookimpl
def jobs() -> list[Job]:
    return [Job("facts", label_distantly, 30)]


@hookimpl
def refresh_labels(project: Project) -> None:
    label_distantly(project)


@hookimpl
def label_distantly(project: Project) -> str:
    return distant.label_items(project, project.config.settings(Settings).negatives)


@hookimpl
def labels_changed(tx: Transaction, change: LabelChange) -> None:
    """Give the facts their relations' new names, and drop those of a retired one."""
    changed = FACTS.c.relation.in_(change.names)
    if facts := tx.tables.execute(FACTS.select().where(changed)).all():
        tx.tables.execute(FACTS.delete().where(changed))
        kept = [fact._asdict() | {"relation": name} for fact in facts if (name := change.names[fact.relation])]
        for chunk in chunks(kept):
            tx.tables.insert_new(FACTS, chunk)
        distant.VERSION.set(tx, distant.VERSION.get(tx) + 1)


@hookimpl
def distant_version(tx: Transaction) -> int:
    return distant.VERSION.get(tx)


def _import(project: Project, request: ImportRequest) -> str:
    return f"{distant.import_facts(project, request)} {label_distantly(project)}"


def _export(project: Project) -> Iterator[Record]:
    """Labels that known facts suggest."""
    label_distantly(project)
    with project.read() as tx:
        yield from (record for _, record in tx.items.all() if record.get("distant") is not None)
