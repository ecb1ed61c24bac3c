"""Hands the console's orders for the platform to its job, and finds their outcome for the page."""

from __future__ import annotations

from flask import g, request

from gated.errors import GatedError, InputError
from gated.services import runs
from gated.web.console.base import Done, actor, project


def ask(order: str, **arguments: object) -> Done:
    """Ask for a run of the job `platform`. If it takes more than a moment, the page waits for it instead."""
    actor().require()
    if (last := runs.latest(project(), "platform")) and not last.done:
        raise InputError("The platform has not answered your last request yet. Wait for that.")
    run = runs.wait(project(), runs.submit(project(), "platform", actor=actor(), order=order, **arguments))
    if run.error:
        raise GatedError(run.error)
    return Done("", f"{g.address}?run={run.id}")


def shown_run() -> runs.Run | None:
    """Give the run that the address names, or else one that is under way."""
    run = runs.latest(project(), "platform")
    return run if run and (not run.done or run.id == request.args.get("run", type=int)) else None
