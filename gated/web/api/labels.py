"""Labels since a cursor."""

from __future__ import annotations

import functools

import orjson
from flask import Blueprint
from pydantic import BaseModel, ConfigDict, Field

from gated.models import Record
from gated.services import feed
from gated.web.api.base import PROJECT, Paged, actor, operation, project
from gated.web.api.helpers import in_helper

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


@operation(blueprint, "GET", f"{PROJECT}/labels", "viewer", reply=LabelPage, lost=True)
def list_labels(query: LabelQuery) -> bytes:
    """Read the labels that are new, changed or withdrawn since a cursor.

    Keep each `label` under its `id`, in the place of any earlier one, and drop those that are `withdrawn`. Go on until
    `more` is false. You then hold exactly what `gated export DIR labels` gives, with every answer that came before
    you began. Keep the last `cursor` for next time: it does not expire.
    """
    catch_up = functools.partial(in_helper, feed.publish)
    entries, cursor = feed.changes(project(), feed.Cursor.parse(query.cursor), query.limit, catch_up, actor=actor())
    rows = [{"id": key, "withdrawn": not label, "label": label and orjson.Fragment(label)} for key, label in entries]
    return orjson.dumps({"labels": rows, "cursor": str(cursor), "more": cursor.more})
