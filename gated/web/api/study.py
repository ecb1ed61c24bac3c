"""The status, and the state of the study."""

from __future__ import annotations

import time
from typing import Final

from flask import Blueprint
from pydantic import BaseModel, ConfigDict, Field

from gated.engine.study import State, study
from gated.models import Record
from gated.project import Project
from gated.services import pacing
from gated.services.actors import Actor
from gated.services.recruiting import study as orders
from gated.services.status import status
from gated.web.api.base import PROJECT, Body, actor, operation, project
from gated.web.api.helpers import in_helper

QUICK_SECONDS: Final = 0.5
"""A status that takes no longer than this is worked out for each request."""

blueprint = Blueprint("study", __name__)
_slow_statuses: Final[dict[int, tuple[float, Record]]] = {}  # by project, each with the time at which its rest ends


class ItemCounts(BaseModel):
    total: int
    settled: int
    open: int = Field(description="They need more votes.")
    unresolved: int = Field(description="They need a decision in the console.")


class Accuracy(BaseModel):
    """What an expert's audit shows of the labels, with its 95% interval. Null until it is measured."""

    estimate: float | None
    low: float | None
    high: float | None
    audited: int
    certified: bool


class Earned(BaseModel):
    cents: int
    currency: str | None


class Status(BaseModel):
    """What `gated status DIR --json` prints. Plugins may add fields."""

    model_config = ConfigDict(extra="allow")

    title: str
    study: State
    items: ItemCounts
    accuracy: Accuracy
    votes: dict[str, int] = Field(examples=[{"counted": 240, "late": 0, "withdrawn": 12}])
    gold: dict[str, int] = Field(description="By origin.", examples=[{"file": 40}])
    workers: dict[str, int] = Field(description="By standing.", examples=[{"active": 5, "stopped": 1}])
    earned: Earned
    leases: list[Record] = Field(description="The items that workers hold now.")
    failing_jobs: dict[str, str]
    notices: list[str] = Field(description="What is going wrong, in words.")
    current: bool = Field(
        description="False if these are the figures of an earlier request, as they may be where they are slow to work "
        f"out, while workers are answering in a project of over {pacing.SMALL_ITEMS:,} items."
    )


class StudyChange(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"state": "running"}]})

    state: State = Field(description="Workers wait while it is `paused`, and are sent away when it is `closed`.")


class Study(BaseModel):
    state: State
    summary: str = Field(description="Who can work, in words.", examples=["The study is running."])


@operation(blueprint, "GET", f"{PROJECT}/status", "viewer")
def get_status() -> Status:
    """Count items, votes, workers and pay, and give the measured accuracy."""
    with project().read() as tx:
        rests_until, earlier = _slow_statuses.get(project().id, (0, {}))
        if tx.now < rests_until and pacing.is_large(tx) and pacing.is_live(tx):
            return Status(**earlier | {"study": study(tx).state, "current": False})
    _, found = _slow_statuses[project().id] = in_helper(_paced_status, project(), actor())
    return Status(**found | {"current": True})


@operation(blueprint, "GET", f"{PROJECT}/study", "viewer")
def get_study() -> Study:
    """Say whether the study is running, paused or closed."""
    return _study()


@operation(blueprint, "PUT", f"{PROJECT}/study")
def set_study(body: StudyChange) -> Study:
    """Run, pause or close the study.

    A closed study can be run again, but not paused. A study on a recruiting platform follows within seconds.
    """
    if _study().state != body.state:
        {"running": orders.run, "paused": orders.pause, "closed": orders.close}[body.state](project(), actor=actor())
    return _study()


def _paced_status(one: Project, who: Actor) -> tuple[float, Record]:
    """Give the time until which a status is to be reused, and the status. Its accuracy can take a whole refit."""
    started, found = time.monotonic(), status(one, actor=who)
    seconds = time.monotonic() - started
    with one.read() as tx:
        return tx.now + pacing.rest_after(tx, seconds) if seconds > QUICK_SECONDS else 0, found


def _study() -> Study:
    with project().read() as tx:
        found = study(tx)
    return Study(state=found.state, summary=found.describe())
