"""Imports documents as items, one for each pair of entities in a sentence."""

from __future__ import annotations

from gated import Importer, ImportRequest, PluginSettings, Project, hookimpl
from ml_backend import hooks
from ml_backend.settings import Splitting

HOOKSPECS = (hooks,)


class Settings(PluginSettings, Splitting):
    pass


@hookimpl
def importers() -> dict[str, Importer]:
    return {"text": _import}


def _import(project: Project, request: ImportRequest) -> str:
    from ml_backend.documents import import_text

    added = import_text(project, request, project.config.settings(Settings))
    return " ".join(filter(None, [added, *project.config.hook.label_distantly(project=project)]))
