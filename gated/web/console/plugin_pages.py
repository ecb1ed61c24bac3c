"""The pages and panels that plugins add."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain

from gated.config.version import Config
from gated.engine.transaction import Transaction
from gated.plugins.console import ConsolePage, Panel
from gated.web.console.base import found, project, render, section
from gated.web.console.roles import allow

log = logging.getLogger(__name__)
blueprint = section("plugins")


@allow("viewer")
@blueprint.get("/<name>")
def show(name: str) -> str:
    with project().read() as tx:
        page = found(pages(tx.config).get(name))
        return render("plugin_page", page=page, added=_or_failure(page.title, lambda: [page.panels(tx)]))


def pages(config: Config) -> dict[str, ConsolePage]:
    """Gather plugins' pages by name."""
    return {name: page for added in config.hook.console_pages(config=config) for name, page in added.items()}


def panels(tx: Transaction, hook: str, **arguments: object) -> list[Panel]:
    """Call a hook of panels for each plugin alone, so that one that fails costs the page only its own panels."""
    manager, found = tx.config.manager, []
    for implementation in reversed(getattr(tx.hook, hook).get_hookimpls()):
        alone = manager.subset_hook_caller(hook, manager.get_plugins() - {implementation.plugin})
        found += _or_failure(implementation.plugin_name, partial(alone, tx=tx, **arguments))
    return found


def _or_failure(title: str, results: Callable[[], Iterable[Iterable[Panel]]]) -> list[Panel]:
    try:
        return list(chain.from_iterable(results()))
    except Exception:
        log.exception("The panels of %s failed.", title)
        return [Panel(title, [], empty="This is not shown, because its plugin failed. The server's log says why.")]
