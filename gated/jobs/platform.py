"""The job that does what the console asks of the platform, so that no thread of the gateway waits for its API."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Final

from gated.models import Record
from gated.project import Project
from gated.services.actors import Actor
from gated.services.platform_api import bonuses, studies, syncing
from gated.services.platforms import reconciling


def carry_out(project: Project, actor: Actor, order: str, **arguments: Any) -> Record:
    """Carry out one of the `ORDERS`, and give what the page is to show: a `message`, a `plan` or a `cost`."""
    return ORDERS[order](project, actor, **arguments)


def _plan(project: Project, actor: Actor) -> Record:
    return {"plan": studies.plan(project, actor=actor)._asdict()}


def _draft(project: Project, actor: Actor, places: int, minutes: int | None) -> Record:
    studies.draft(project, places, minutes, actor=actor)
    return {"message": "The draft is saved. Nobody sees it until you publish it."}


def _cost(project: Project, actor: Actor) -> Record:
    cost = studies.cost(project, actor=actor)
    return {"cost": {"text": cost.describe(), "total": cost.total, "currency": cost.currency}}


def _publish(project: Project, actor: Actor, total: int, confirmed: bool) -> Record:
    studies.publish(project, total, confirmed, actor=actor)
    return {"message": "The study is published, and the link is open."}


def _sync(project: Project, actor: Actor) -> Record:
    return {"message": syncing.sync(project, actor=actor)}


def _approve(project: Project, actor: Actor, workers: list[int]) -> Record:
    return {"message": f"Approved {syncing.approve(project, workers, actor=actor):,}."}


def _quote(project: Project, actor: Actor) -> Record:
    bonuses.propose(project, actor=actor)
    return {"message": "Nothing has been paid yet. Check the total."}


def _send(project: Project, actor: Actor, total: int) -> Record:
    return {"message": bonuses.describe_sent(bonuses.send(project, total, actor=actor))}


def _release(project: Project, actor: Actor, number: int) -> Record:
    return {"message": reconciling.release(project, number, actor=actor)}


ORDERS: Final[Mapping[str, Callable[..., Record]]] = {
    "plan": _plan,
    "draft": _draft,
    "cost": _cost,
    "publish": _publish,
    "sync": _sync,
    "approve": _approve,
    "quote": _quote,
    "send": _send,
    "release": _release,
}
