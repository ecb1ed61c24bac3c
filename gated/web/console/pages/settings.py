"""Votes, pay, budget and every other setting."""

from __future__ import annotations

from flask import request

from gated.web.console import controls
from gated.web.console.pages.web import Done, action, project, render, section, typed

blueprint = section("settings")


@blueprint.get("")
def index() -> str:
    config = project().config
    return render(
        "settings", controls=controls.controls(config), about=lambda name: controls.purpose(config.plugins.get(name))
    )


def apply() -> Done:
    """Save the settings that a form holds."""
    changed = controls.apply(project(), {name: typed(name) for name in request.form})
    return Done("The settings are saved, and in force." if changed else "Nothing was changed.")


action(blueprint, "", index)(apply)
