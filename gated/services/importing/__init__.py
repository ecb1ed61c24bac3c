"""`gated import`: items into the store, gold into the gold file, and whatever plugins add."""

from __future__ import annotations

from pathlib import Path
from typing import Final

from gated.engine.history import quoted
from gated.errors import InputError
from gated.models import Importer, ImportRequest
from gated.project import Project
from gated.services import history
from gated.services.actors import MANAGER, Actor
from gated.services.importing.gold import import_gold
from gated.services.importing.gold import save_gold as save_gold
from gated.services.importing.items import add_items as add_items
from gated.services.importing.items import import_items
from gated.services.importing.plan import Plan
from gated.services.recruiting.platform_export import import_submissions

PLANNED: Final = {"items": import_items, "gold": import_gold}
"""The kinds whose import can be previewed."""


def importers(project: Project) -> dict[str, Importer]:
    """List the kinds of file that this project can import."""
    config = project.config
    found: dict[str, Importer] = {
        "items": lambda project, request: import_items(project, request).summary(),
        "gold": lambda project, request: import_gold(project, request).summary(),
        "submissions": import_submissions,
    }
    for added in config.hook.importers(config=config):
        found |= added
    return found


def import_files(project: Project, kind: str, request: ImportRequest, *, actor: Actor = MANAGER) -> str:
    """Import files of one kind, and say what that did."""
    actor.require()
    known = importers(project)
    if kind not in known:
        raise InputError(f"This project cannot import {kind!r}. Choose from: {', '.join(known)}.")
    if kind in PLANNED:
        return import_planned(project, kind, request, actor=actor).summary()
    _record(project, kind, request, summary := known[kind](project, request), actor)
    return summary


def import_planned(project: Project, kind: str, request: ImportRequest, *, actor: Actor) -> Plan:
    """Import items or gold, and give the counts of what that did."""
    actor.require()
    plan = import_gold(project, request, actor=actor) if kind == "gold" else import_items(project, request)
    _record(project, kind, request, plan.summary(), actor)
    return plan


def _record(project: Project, kind: str, request: ImportRequest, summary: str, actor: Actor) -> None:
    names = ", ".join(quoted(Path(path).name) for path in request.paths)
    history.note(project, actor, "import", f"Imported {kind} from {names}: {quoted(summary)}")


def preview(project: Project, kind: str, request: ImportRequest, *, actor: Actor = MANAGER) -> Plan:
    """Run an import of items or gold up to the point of storing, and give its plan or raise its error."""
    actor.require()
    if kind not in PLANNED:
        raise InputError(f"Only {' and '.join(PLANNED)} can be previewed.")
    return PLANNED[kind](project, request, dry_run=True)
