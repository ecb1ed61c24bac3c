"""Markdown for pages."""

from __future__ import annotations

import functools
from typing import Final

from markdown_it import MarkdownIt
from markupsafe import Markup

RENDERER: Final = MarkdownIt("js-default")  # HTML in the text stays text, and script links are dropped


@functools.lru_cache(1024)
def markdown(text: str) -> Markup:
    """Render a manager's or a plugin's Markdown."""
    return Markup(RENDERER.render(text))
