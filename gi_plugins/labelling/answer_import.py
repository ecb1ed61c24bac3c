"""`gated import DIR answers`: counts votes that were collected elsewhere on the project's items."""

from __future__ import annotations

from gated import Importer, ImportRequest, Project, hookimpl


@hookimpl
def importers() -> dict[str, Importer]:
    return {"answers": _import_answers}


def _import_answers(project: Project, request: ImportRequest) -> str:
    from gi_plugins.votes.importing import import_answers

    return import_answers(project, request)
