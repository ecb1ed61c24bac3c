"""Who did what, and when."""

from __future__ import annotations

from flask import request

from gated.services import history
from gated.web.console.base import PAGE_ROWS, Paged, actor, project, render, section
from gated.web.console.roles import allow

blueprint = section("history")


@allow("expert", "viewer")
@blueprint.get("")
def index() -> str:
    with project().read() as tx:
        found = history.Listing(tx, request.args.get("kind", ""), request.args.get("by", ""), actor=actor())
        paged = Paged(range(found.total))
        return render(
            "history", listing=found, paged=paged, actions=found.read((paged.number - 1) * PAGE_ROWS, PAGE_ROWS)
        )
