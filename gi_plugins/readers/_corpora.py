"""What the readers of relation corpora share: offsets that count tokens, and directions inside a label."""

from __future__ import annotations

import itertools
import re
from typing import Final

from gated import Annotation, Document, Record, Relation

DIRECTED: Final = re.compile(r"(.+)\(\s*(e[12])\s*,\s*e[12]\s*\)")


class Tokens:
    """Tokens joined by spaces into a `text`."""

    def __init__(self, tokens: object) -> None:
        if not isinstance(tokens, list) or not all(isinstance(token, str) for token in tokens):
            raise ValueError("its tokens are not a list of words")
        self.text = " ".join(tokens)
        self._starts = list(itertools.accumulate((len(token) + 1 for token in tokens), initial=0))

    def span(self, first: int, end: int, label: str | None = None) -> Record:
        """Give the span from the token `first` to the one before `end`, or raise ValueError."""
        if not 0 <= first < end < len(self._starts):
            raise ValueError(f"an entity runs from token {first} to {end}, and there are {len(self._starts) - 1}")
        return {"start": self._starts[first], "end": self._starts[end] - 1, "label": label}


def one_pair(data: Record, first: Record, second: Record, label: str | None) -> Document:
    """Make the document of one entity pair. A label such as `Cause-Effect(e2,e1)` has its subject second."""
    if directed := DIRECTED.fullmatch(label or ""):
        label, (first, second) = directed[1], (first, second) if directed[2] == "e1" else (second, first)
    return Document(data, [Annotation(relations=[Relation(first, second, [label] if label else None)])])


def without(fields: Record, *names: str) -> Record:
    """Copy a row's fields, but for these."""
    return {name: value for name, value in fields.items() if name not in names}
