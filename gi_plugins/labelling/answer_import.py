"""Imports votes that were collected elsewhere on the project's items, and counts them."""

from __future__ import annotations

from gated import Importer, ImportRequest, Project, hookimpl
from gi_plugins.hooks import quality as hooks

HOOKSPECS = (hooks,)


@hookimpl
def importers() -> dict[str, Importer]:
    return {"answers": _import_answers}


def _import_answers(project: Project, request: ImportRequest) -> str:
    from gi_plugins.votes.importing import import_answers

    summary = import_answers(project, request)
    project.config.hook.votes_imported(project=project)
    return summary
