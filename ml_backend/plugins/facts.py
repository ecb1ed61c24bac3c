"""Imports known facts, which give the items about their entities a distant label."""

from __future__ import annotations

from gated import Exporter, Importer, ImportRequest, Job, PluginSettings, Project, hookimpl, setting


class Settings(PluginSettings):
    negatives: float = setting(
        1.0, "Entity pairs with no known fact that are labelled as unrelated, for each pair with one.", ge=0
    )


@hookimpl
def importers() -> dict[str, Importer]:
    return {"facts": _import}


@hookimpl
def exporters() -> dict[str, Exporter]:
    from ml_backend.distant import distant_items

    return {"distant": distant_items}


@hookimpl
def refresh_labels(project: Project) -> None:
    from ml_backend.distant import label_new_items

    label_new_items(project)


@hookimpl
def jobs() -> list[Job]:
    return [Job("facts", refresh_labels, 30)]


def _import(project: Project, request: ImportRequest) -> str:
    from ml_backend.distant import import_facts

    return import_facts(project, request)
