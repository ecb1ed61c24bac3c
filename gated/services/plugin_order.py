"""`gated plugins`: a project's plugins, in the order in which they are called."""

from __future__ import annotations

from typing import NamedTuple

from gated.plugins.ordering import in_order, phase_of
from gated.project import Project
from gated.services.actors import MANAGER, Actor


class PluginPlace(NamedTuple):
    """A plugin that is switched on, with its phase and its hooks.

    A hook that asks to be called out of turn, by pluggy's `tryfirst` or `trylast`, is marked `(first)` or `(last)`.
    """

    name: str
    phase: str
    hooks: list[str]


def plugins_in_order(project: Project, hook: str | None = None, *, actor: Actor = MANAGER) -> list[PluginPlace]:
    """List the plugins that are switched on, or only those that implement one `hook`, the first to be called first."""
    actor.require()
    config = project.config
    places = {name: PluginPlace(name, phase_of(config.plugins[name]), []) for name in in_order(config.plugins)}
    called = {name: caller.get_hookimpls()[::-1] for name, caller in sorted(vars(config.hook).items())}
    for name, implementations in called.items():
        for one in implementations:
            places[one.plugin_name].hooks.append(name + " (first)" * one.tryfirst + " (last)" * one.trylast)
    return [places[one.plugin_name] for one in called.get(hook, ())] if hook else list(places.values())
