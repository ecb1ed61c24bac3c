"""Labels since a cursor."""

from __future__ import annotations

import functools
from typing import Final

import orjson
from flask import Blueprint
from pydantic import BaseModel, ConfigDict, Field

from gated.models import Record
from gated.project import Project
from gated.services import feed, pacing
from gated.web.api.base import PROJECT, Paged, actor, operation, project
from gated.web.api.helpers import helpers, in_helper

SHORT_PAGE: Final = 100
"""A longer page is read in a helper, since annotators share the gateway's interpreter."""

blueprint = Blueprint("labels", __name__)


class LabelQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    cursor: str = Field(
        str(feed.Cursor()), pattern=feed.CURSOR, description="The `cursor` that you got last. Leave it out at first."
    )
    limit: int = Field(1_000, ge=1, le=10_000, description="The most changes in a page.")


class LabelChange(BaseModel):
    id: str = Field(description="The item's id, as text.", examples=["r1"])
    withdrawn: bool = Field(description="True if the item has no label any more, or was removed.", examples=[False])
    label: Record | None = Field(
        description="The item's row of `gated export DIR labels`: its fields, its answer in the project's "
        "`answer_field`, `confidence` and `settled_by`. Null if it is withdrawn.",
        examples=[{"id": "r1", "text": "It broke.", "labels": ["negative"], "confidence": 0.98, "settled_by": "votes"}],
    )


class LabelPage(Paged):
    labels: list[LabelChange]
    current: bool = Field(
        description="Whether nothing has happened in the project since its labels were last worked out. While workers "
        f"are answering in a project of over {pacing.SMALL_ITEMS:,} items, that is done at intervals, and not for each "
        "request. To get the final labels, ask until `current` is true and `more` is false."
    )


@operation(blueprint, "GET", f"{PROJECT}/labels", "viewer", reply=LabelPage, lost=True)
def list_labels(query: LabelQuery) -> bytes:
    """Read the labels that are new, changed or withdrawn since a cursor.

    Keep each `label` under its `id`, in the place of any earlier one, and drop those that are `withdrawn`. Go on until
    `more` is false. You then hold exactly what `gated export DIR labels` gives, with every answer that came before
    you began, or in a large study that is under way, before a recent moment: see `current`. Keep the last `cursor` for
    next time: it does not expire.
    """
    page = feed.changes(project(), feed.Cursor.parse(query.cursor), query.limit, _catch_up, _read, actor=actor())
    paging = {"cursor": str(page.cursor), "more": page.cursor.more, "current": page.current}
    return orjson.dumps({"labels": orjson.Fragment(page.changes), **paging})


def _read(one: Project, cursor: feed.Cursor, most: int) -> feed.Page:
    if min(most, feed.behind(one, cursor)) <= SHORT_PAGE:
        return feed.read_page(one, cursor, most)
    return in_helper(feed.read_page, one, cursor, most)


def _catch_up(stale: Project) -> None:
    with helpers().place():
        feed.publish_in_turn(stale, functools.partial(helpers().run, feed.publish))
