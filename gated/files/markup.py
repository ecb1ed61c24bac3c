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


@functools.lru_cache(1024)
def directed_markdown(text: str) -> Markup:
    """Render Markdown for one of our pages, where each block runs in the direction of its own script."""
    tokens = RENDERER.parse(text)
    for token in tokens:
        if token.level == 0 and token.nesting == 1:
            token.attrSet("dir", "auto")
    return Markup(RENDERER.renderer.render(tokens, RENDERER.options, {}))


def is_plain(text: str) -> bool:
    """Say whether Markdown shows a text as mere paragraphs, with no link, image, emphasis or the like."""
    blocks = RENDERER.parse(text)
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    return bool(blocks) and kinds <= {"paragraph_open", "paragraph_close", "inline", "text", "softbreak"}
