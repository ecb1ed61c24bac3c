"""`gated plugins`: a project's plugins, in the order in which they are called."""

from __future__ import annotations

from typing import NamedTuple

from gated.plugins.ordering import in_order, phase_of
from gated.project import Project
from gated.services.actors import MANAGER, Actor


class PluginPlace(NamedTuple):
    """A plugin that is switched on, with its phase and the hooks that it implements."""

    name: str
    phase: str
    hooks: list[str]


def plugins_in_order(project: Project, *, actor: Actor = MANAGER) -> list[PluginPlace]:
    """List the plugins that are switched on, the first to be called first."""
    actor.require()
    config, places = project.config, []
    for name in in_order(config.plugins):
        plugin = config.plugins[name]
        hooks = sorted(hook.name for hook in config.manager.get_hookcallers(plugin) or ())
        places.append(PluginPlace(name, phase_of(plugin), hooks))
    return places
