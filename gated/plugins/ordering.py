"""The order in which plugins are called.

A plugin's module may name its `PHASE`, and the plugins that it must come `BEFORE` or `AFTER`. Where none of that
decides, plugins are called in the order of their sections in the preset and then in project.toml.
"""

from __future__ import annotations

import graphlib
from collections.abc import Mapping
from types import ModuleType
from typing import Final

from gated.errors import PluginError

PHASES: Final = {
    "admission": "Decides who may take part at all",
    "limits": "Holds workers to limits of pace, money and amount",
    "teaching": "Comes before work: pages, practice, screening and challenges",
    "checking": "Slips checks into the work",
    "judging": "Stops workers, or sets their votes aside",
    "main": "Everything else, and the phase of a plugin that names none",
    "fallback": "Has its say only if no other plugin did",
}


def phase_of(plugin: ModuleType) -> str:
    """Name the phase that a plugin declares."""
    return getattr(plugin, "PHASE", "main")


def in_order(plugins: Mapping[str, ModuleType]) -> list[str]:
    """Sort the names of the plugins that are switched on. `BEFORE` and `AFTER` may name others too.

    :raises PluginError: if their declarations clash.
    """
    rank = {name: _rank(name, plugin) for name, plugin in plugins.items()}
    earlier = {
        name: {other for other in getattr(plugin, "AFTER", ()) if other in plugins} for name, plugin in plugins.items()
    }
    for name, plugin in plugins.items():
        for other in plugins.keys() & set(getattr(plugin, "BEFORE", ())):
            earlier[other].add(name)
    for name, others in earlier.items():
        for other in sorted(others):
            if rank[other] > rank[name]:
                raise PluginError(
                    f"The plugin {other} must come before {name}, but its phase ({phase_of(plugins[other])}) comes "
                    f"after that one's ({phase_of(plugins[name])}). Change a PHASE, BEFORE or AFTER, or switch one off."
                )
    try:
        graphlib.TopologicalSorter(earlier).prepare()
    except graphlib.CycleError as error:
        circle = " before ".join(error.args[1])
        raise PluginError(
            f"The plugins' order clashes: {circle}. Change a BEFORE or AFTER, or switch one off."
        ) from error
    order: list[str] = []
    waiting = sorted(plugins, key=rank.__getitem__)
    while waiting:
        order.append(next(name for name in waiting if earlier[name].isdisjoint(waiting)))
        waiting.remove(order[-1])
    return order


def _rank(name: str, plugin: ModuleType) -> int:
    if hasattr(plugin, "ORDER") or phase_of(plugin) not in PHASES:
        raise PluginError(
            f"The plugin {name} does not say when it is called. Give it no ORDER, and as its PHASE one of: "
            f"{', '.join(PHASES)}."
        )
    if any(isinstance(getattr(plugin, side, ()), str) for side in ("BEFORE", "AFTER")):
        raise PluginError(f"The plugin {name} must give BEFORE and AFTER as lists of names.")
    return list(PHASES).index(phase_of(plugin))
