"""Votes, pay, budget and every other setting."""

from __future__ import annotations

from flask import request

from gated.models import Record
from gated.services.authoring import settings
from gated.web.console.base import Done, action, actor, project, render, section
from gated.web.console.forms import typed

blueprint = section("settings")


@blueprint.get("")
def index() -> str:
    return render("settings", about=lambda name: settings.purpose(project().config.plugins.get(name)), **context())


def context() -> Record:
    """Give what a template needs to show the settings and their cards."""
    config = project().config
    return {"settings": config.derived(settings.listed), "cards": config.derived(settings.cards)}


def apply() -> Done:
    """Save the settings that a form holds."""
    changed = settings.apply(project(), {name: typed(name) for name in request.form}, actor=actor())
    return Done("The settings are saved, and in force." if changed else "Nothing was changed.")


action(blueprint, "", index)(apply)
