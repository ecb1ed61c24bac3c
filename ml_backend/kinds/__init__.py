"""The kinds of example, one to a module."""

from collections.abc import Mapping
from typing import Final

from ml_backend.kind import Kind
from ml_backend.kinds.pairs import Pairs
from ml_backend.kinds.spans import Spans
from ml_backend.kinds.texts import Texts

__all__ = ["KINDS", "Pairs", "Spans", "Texts"]

KINDS: Final[Mapping[str, type[Kind]]] = {Pairs.field: Pairs, Texts.field: Texts, Spans.field: Spans}
