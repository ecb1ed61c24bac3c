"""Webhooks, and the form of what they are sent."""

from __future__ import annotations

from typing import Final

from flask import Blueprint
from pydantic import BaseModel, ConfigDict, Field

from gated.engine.events import LABELS_SETTLED, OWN_EVENTS, WORKER_STOPPED
from gated.models import Record
from gated.services import webhooks
from gated.services.exporting import timestamp
from gated.web.api.base import PROJECT, Body, Name, Paged, Paging, Removal, actor, operation, page, project

HEADERS: Final = {
    "webhook-id": "The same in each try of one message, so that you can tell a repeat.",
    "webhook-timestamp": "The time of this try, in Unix seconds.",
    "webhook-signature": "`v1,` and then, in base64, the HMAC-SHA256 of `ID.TIMESTAMP.BODY`. Its key is the part of "
    "the webhook's `secret` after `whsec_`, decoded from base64.",
}
DELIVERY: Final = {
    "summary": "An event, as it is posted to a webhook's address.",
    "description": "Messages are signed by the Standard Webhooks scheme, and come in order. Each is sent until it is "
    "taken, so one may come twice. The list of events has those of plugins too, such as a spent budget and a "
    "certificate.\n\n" + "\n".join(f"- `{name}`: {about}" for name, about in OWN_EVENTS.items()),
    "tags": ["webhooks"],
    "security": [],
    "parameters": [
        {"name": name, "in": "header", "required": True, "description": about, "schema": {"type": "string"}}
        for name, about in HEADERS.items()
    ],
    "requestBody": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Event"}}}},
    "responses": {"2XX": {"description": f"Taken. Answer within {webhooks.WAIT_SECONDS} seconds, with no redirect."}},
}

blueprint = Blueprint("webhooks", __name__)


class Event(BaseModel):
    type: str = Field(examples=[LABELS_SETTLED])
    timestamp: str = Field(description="When it happened, in ISO 8601.")
    project: int
    data: Record = Field(examples=[{"labels": [{"id": "r1", "labels": ["negative"], "confidence": 0.98}]}])


class EventType(BaseModel):
    type: str = Field(examples=[WORKER_STOPPED])
    about: str = Field(description="When it is raised, and the fields of its `data`.")


class EventTypePage(Paged):
    events: list[EventType]


class NewWebhook(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"url": "https://pipeline.example/gated", "events": []}]})

    url: str = Field(pattern="^https?://", max_length=webhooks.URL_CHARACTERS)
    events: list[Name] = Field([], max_length=100, description="Types from the list of events. None means all.")


class Webhook(BaseModel):
    id: str = Field(examples=["wh_5f0c2a9e41d7b368"])
    url: str
    events: list[str]
    secret: str = Field(description="Check each message's signature with it, by any Standard Webhooks library.")
    waiting: int = Field(description="How many messages it has not taken yet.")
    last_taken: str | None = Field(description="When it last took a message.")
    last_failed: str | None = Field(description="When a try last failed.")
    last_failure: str | None = Field(description="Why that try failed.", examples=["It answered 500."])


class WebhookPage(Paged):
    webhooks: list[Webhook]


@operation(blueprint, "POST", f"{PROJECT}/webhooks")
def add_webhook(body: NewWebhook) -> Webhook:
    """Have events posted to an address.

    An address that is there already keeps its `id` and `secret`, takes these `events`, and is tried again at once.
    """
    return _shown(webhooks.subscribe(project(), body.url, body.events, actor=actor()))


@operation(blueprint, "GET", f"{PROJECT}/webhooks")
def list_webhooks(query: Paging) -> WebhookPage:
    """List the webhooks, each with its last failure."""
    some, paging = page(list(enumerate(webhooks.listed(project(), actor=actor()), 1)), query)
    return WebhookPage(webhooks=list(map(_shown, some)), **paging)


@operation(blueprint, "DELETE", f"{PROJECT}/webhooks/<webhook>")
def remove_webhook(webhook: str) -> Removal:
    """Remove a webhook, and the messages that it has not taken."""
    return Removal(removed=webhooks.unsubscribe(project(), webhook, actor=actor()))


@operation(blueprint, "GET", f"{PROJECT}/events")
def list_events(query: Paging) -> EventTypePage:
    """List the types of event that this project raises.

    They are settled and withdrawn labels, a stopped worker, a spent budget, a certificate, and any that plugins add.
    """
    every = [EventType(type=name, about=about) for name, about in webhooks.event_types(project().config).items()]
    some, paging = page(list(enumerate(every, 1)), query)
    return EventTypePage(events=some, **paging)


def _shown(listed: webhooks.Listed) -> Webhook:
    one = listed.webhook
    return Webhook(
        id=one.id,
        url=one.url,
        events=list(one.events),
        secret=one.secret,
        waiting=listed.waiting,
        last_taken=timestamp(one.taken) if one.taken else None,
        last_failed=timestamp(one.failed) if one.failed else None,
        last_failure=one.failure,
    )
