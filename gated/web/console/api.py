"""Tokens for the API, and webhooks."""

from __future__ import annotations

from flask import request
from flask.typing import ResponseReturnValue

from gated.services import links, tokens, webhooks
from gated.web.console.base import Done, action, actor, project, render, section
from gated.web.console.forms import Form, TextField, read

blueprint = section("api")


class TokenForm(Form):
    name = TextField()
    role = TextField()


class WebhookForm(Form):
    url = TextField()
    webhook = TextField()


@blueprint.get("")
def index(token: str | None = None) -> str:
    return render(
        "api",
        base=links.base_url(project()),
        roles=tokens.ROLES,
        token=token,
        webhooks=webhooks.listed(project(), actor=actor()),
        events=webhooks.event_types(project().config),
    )


@action(blueprint, "/token", index)
def make_token() -> ResponseReturnValue:
    form = read(TokenForm)
    role = next((role for role in tokens.ROLES if role == form.role.data), None)
    return index(tokens.issue(project(), form.name.data, role, actor=actor()))


@action(blueprint, "/webhooks", index)
def add_webhook() -> Done:
    webhooks.subscribe(project(), read(WebhookForm).url.data, request.form.getlist("events"), actor=actor())
    return Done("The webhook is saved.")


@action(blueprint, "/webhooks/remove", index)
def remove_webhook() -> Done:
    was_there = webhooks.unsubscribe(project(), read(WebhookForm).webhook.data, actor=actor())
    return Done("The webhook is removed." if was_there else "That webhook was removed already.")
