"""Imports votes that were collected elsewhere on the project's items, and counts them."""

from __future__ import annotations

from gated import Importer, ImportRequest, Project, hookimpl
from gi_plugins.labelling import adaptive_votes, aggregation


@hookimpl
def importers() -> dict[str, Importer]:
    return {"answers": _import_answers}


def _import_answers(project: Project, request: ImportRequest) -> str:
    from gi_plugins.votes.importing import import_answers

    summary = import_answers(project, request)
    for plugin in (adaptive_votes, aggregation):  # the hook would also set aside the votes of workers still at work
        if plugin.NAME in project.config.plugins:
            plugin.refresh_labels(project)
    return summary
