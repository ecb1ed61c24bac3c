"""The pages and panels that plugins add."""

from __future__ import annotations

from collections.abc import Iterable

from gated.config.version import Config
from gated.plugins.console import ConsolePage, Panel
from gated.web.console.base import found, project, render, section

blueprint = section("plugins")


@blueprint.get("/<name>")
def show(name: str) -> str:
    with project().read() as tx:
        page = found(pages(tx.config).get(name))
        return render("plugin_page", page=page, added=list(page.panels(tx)))


def pages(config: Config) -> dict[str, ConsolePage]:
    """Gather plugins' pages by name."""
    return {name: page for added in config.hook.console_pages(config=config) for name, page in added.items()}


def panels(results: Iterable[Iterable[Panel]]) -> list[Panel]:
    """Join what each plugin gave for a hook of panels."""
    return [panel for added in results for panel in added]
