"""Items, gold and predictions."""

from __future__ import annotations

from typing import Annotated, Any, Final

import flask
from flask import Blueprint
from pydantic import BaseModel, ConfigDict, Field

from gated import limits
from gated.errors import InputError
from gated.models import Record
from gated.project import Project
from gated.services import blinding, corpus, importing
from gated.services.actors import Actor
from gated.services.authoring import gold as authoring_gold
from gated.services.importing.sent import as_request
from gated.store.corpus import CorpusQueries
from gated.web.api.base import (
    PROJECT,
    Body,
    Name,
    Paged,
    Paging,
    Removal,
    Unread,
    actor,
    operation,
    page,
    parse,
    project,
)
from gated.web.api.helpers import in_helper

ITEM: Final = f"{PROJECT}/items/<path:item>"
EXAMPLE: Final = {"id": "r1", "text": "It broke on the second day."}

Rows = Annotated[list[Record], Field(min_length=1, max_length=limits.API_ROWS, fail_fast=True)]

blueprint = Blueprint("corpus", __name__)


def _example(**body: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


class NewItems(Body):
    model_config = _example(items=[EXAMPLE, {"id": "r2", "text": "Works as promised.", "shop": "north"}])

    items: Rows = Field(description="Each is like the project's `example_items`. Other fields are kept and exported.")


class NewGold(Body):
    model_config = _example(gold=[EXAMPLE | {"labels": ["negative"], "explanation": "The product failed."}])

    gold: Rows = Field(description="Each is an item with its answer in the project's `answer_field`.")


class NewPredictions(Body):
    model_config = _example(voter="my-model", predictions=[{"id": "r1", "labels": ["negative"], "confidence": 0.93}])

    voter: Name = Field(description="The model's name.")
    predictions: Rows = Field(
        description="Each has the `id` of an item or a gold, an answer in `answer_field`, and any `confidence`."
    )


class Imported(BaseModel):
    summary: str = Field(description="What was done, in words.", examples=["Imported 2 items."])


class Added(Imported):
    added: int = Field(description="How many were new.", examples=[2])
    existing: int = Field(description="How many the project had already.", examples=[0])


class ItemPage(Paged):
    items: list[Record] = Field(examples=[[EXAMPLE]])


class OneItem(BaseModel):
    item: Record = Field(examples=[EXAMPLE])


class GoldPage(Paged):
    gold: list[Record] = Field(examples=[[EXAMPLE | {"labels": ["negative"], "gold_number": 7, "origin": "file"}]])


@operation(blueprint, "POST", f"{PROJECT}/items")
def add_items(body: Unread[NewItems]) -> Added:
    """Add items to be labelled.

    If any is at fault, none is added, and the error names it. An item that is there already is not added again: it is
    known by its `id` or, without one, by what workers see of it. An `id` that belongs to another item is refused.
    Give images, sound and other media as http or https URLs, which the server fetches once. Paths are refused.
    """
    return in_helper(_add, project(), "items", NewItems, body.content, actor())


@operation(blueprint, "GET", f"{PROJECT}/items", "viewer")
def list_items(query: Paging) -> ItemPage:
    """List the items, in the order in which they came."""
    with project().read() as tx:
        some, paging = page(list(CorpusQueries(tx).after(int(query.cursor), query.limit + 1)), query)
    return ItemPage(items=some, **paging)


@operation(blueprint, "GET", ITEM, "viewer")
def get_item(item: str) -> OneItem:
    """Read an item."""
    with project().read() as tx:
        record = CorpusQueries(tx).record(tx.items.find(item) or 0)
    return OneItem(item=record or flask.abort(404, "The project has no item with this id."))


@operation(blueprint, "DELETE", ITEM)
def remove_item(item: str) -> Removal:
    """Take an item out of the project.

    Any label that it had is withdrawn. Workers keep what they earned on it.
    """
    with project().read() as tx:
        number = tx.items.find(item) or 0
    try:
        corpus.remove(project(), number, actor=actor())
    except InputError:  # it is not there
        return Removal(removed=False)
    return Removal(removed=True)


@operation(blueprint, "POST", f"{PROJECT}/gold")
def add_gold(body: Unread[NewGold]) -> Added:
    """Add gold: items with known answers, by which workers are taught and checked.

    Give each an `explanation`. If any is at fault, none is added. A new answer to a question that is gold already takes
    the old one's place, and every worker is scored anew.
    """
    return in_helper(_add, project(), "gold", NewGold, body.content, actor())


@operation(blueprint, "GET", f"{PROJECT}/gold", "viewer", "expert")
def list_gold(query: Paging) -> GoldPage:
    """List the gold, oldest first, with each one's `gold_number`, where it came from and how often it was shown."""
    with project().read() as tx:
        some, paging = page([(one.id, one) for one in reversed(blinding.visible_gold(tx, actor()))], query)
    rows = [one.record | {"gold_number": one.id, "origin": one.origin, "shown": one.shown} for one in some]
    return GoldPage(gold=rows, **paging)


@operation(blueprint, "DELETE", f"{PROJECT}/gold/<int:gold>", "expert")
def remove_gold(gold: int) -> Removal:
    """Stop asking and scoring a gold."""
    with project().read() as tx:
        entry = next((one for one in blinding.visible_gold(tx, actor()) if one.id == gold), None)
    if entry:
        authoring_gold.remove(project(), entry, actor=actor())
    return Removal(removed=entry is not None)


@operation(blueprint, "POST", f"{PROJECT}/predictions")
def add_predictions(body: Unread[NewPredictions]) -> Imported:
    """Count a model's predictions as its votes.

    If any is at fault, none is added. A model that has answered an item already keeps that answer.
    """
    return in_helper(_predict, project(), body.content, actor())


def _add(project: Project, kind: str, model: type[Body], content: bytes, actor: Actor) -> Added:
    with as_request(project, kind, getattr(parse(model, content), kind)) as request:
        plan = importing.import_planned(project, kind, request, actor=actor)
    return Added(summary=plan.summary(), added=plan.added, existing=plan.rows - plan.added)


def _predict(project: Project, content: bytes, actor: Actor) -> Imported:
    body = parse(NewPredictions, content)
    with as_request(project, "predictions", body.predictions, body.voter) as request:
        return Imported(summary=importing.import_files(project, "predictions", request, actor=actor))
