"""Trying a project before anyone is paid: its checks, a simulated crowd, and a walk through it."""

from __future__ import annotations

from typing import Final

import orjson
from werkzeug import Response

from gated.services.checks import check
from gated.simulation import rehearsal
from gated.simulation.crowds import CROWDS
from gated.simulation.report import cost_titles
from gated.web import visitors
from gated.web.console import errands
from gated.web.console.pages.web import Done, action, found, project, render, section, typed

blueprint = section("rehearsal")
_crowds: Final[dict[int, str]] = {}  # by project: the crowd of the simulation that this process began last


@blueprint.get("")
def index() -> str:
    errand = errands.latest("simulate", project())
    forecast = orjson.loads(errand.result()) if errand and errand.done() and not errand.exception() else None
    return render(
        "rehearsal",
        problems=check(project()),
        errand=errand,
        forecast=forecast,
        costs=forecast and cost_titles(forecast),
        crowds=CROWDS,
        crowd=_crowds.get(project().id, "mixed"),
        starts=rehearsal.STARTS,
    )


@action(blueprint, "/simulate", index)
def simulate() -> Done:
    crowd = found(typed("crowd") if typed("crowd") in CROWDS else None)  # any other name would be read as a file
    errands.start("simulate", project(), "--json", f"--crowd={crowd}", f"--preset={project().config.project.preset}")
    _crowds[project().id] = crowd
    return Done("")


@action(blueprint, "/walk", index)
def walk() -> Response:
    site = visitors.site()
    before = set(site.scratch)
    response = visitors.sign_in(*rehearsal.begin(site, project(), typed("start")))
    for ended in before - site.scratch.keys():
        response.delete_cookie(f"{visitors.COOKIE}{ended}")
    return response
