"""Writes an item's text as HTML."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape


def paragraph(text: str, highlights: Iterable[tuple[int, int, str]] = ()) -> str:
    """Escape a text, and mark each stretch that is given by its start, end and CSS class. None may overlap."""
    html, done = "", 0
    for start, end, style in sorted(highlights):
        html += f'{escape(text[done:start])}<mark class="{style}">{escape(text[start:end])}</mark>'
        done = end
    return f'<p class="gi-text" dir="auto">{html}{escape(text[done:])}</p>'
