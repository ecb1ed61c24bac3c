"""What an `entity-check` project asks of plugins, beyond the engine's hooks."""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gated import Config, hookspec


class Mention(NamedTuple):
    """An entity in its paragraph, with the type that the tagger gave it."""

    text: str
    start: int
    end: int
    type: str

    @property
    def words(self) -> str:
        return self.text[self.start : self.end]


class Filtered(NamedTuple):
    """A filter's name in reports, and whether it `removes` each mention."""

    name: str
    removes: Sequence[bool]


@hookspec
def filter_entities(config: Config, mentions: Sequence[Mention]) -> Filtered:
    """Say which of a tagger's entities a rule removes. It sees them all, and never the crowd's verdicts."""
