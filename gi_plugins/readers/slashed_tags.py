"""A sentence to a line, with each word's tag after a slash, as Stanford NER prints: `Ada/PERSON left/O`."""

from __future__ import annotations

from collections.abc import Iterator

from gated import Row, Source, lines, open_text
from gi_plugins.readers._token_layout import TAG, Layout, has_tags


def claims(source: Source) -> bool:
    """Tell the file by the tags on all its first words."""
    words = [word for line in source.head[:30] for word in line.split()]
    is_slashed = bool(words) and all("/" in word[1:] for word in words)
    return is_slashed and not source.columns and has_tags([word.rpartition("/")[2] for word in words])


def read(source: Source) -> Iterator[Row]:
    """Give each line's `tokens` and `tags`."""
    with open_text(source.path) as file:
        for number, line in enumerate(lines(file, source.path), 1):
            if words := [word.rpartition("/") for word in line.split()]:
                tags = [Layout(2, 0, 1, bare=not TAG.fullmatch(tag)).tag(tag) for _, _, tag in words]
                yield Row(source.path, number, {"tokens": [token for token, _, _ in words], "tags": tags})
