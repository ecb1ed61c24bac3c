"""The votes of one source, before they are encoded."""

from __future__ import annotations

from dataclasses import dataclass, field

import polars as pl


@dataclass(frozen=True)
class Rows:
    """The rows that count, with the columns item, worker and label, and perhaps question and text.

    :param name: the file, for messages.
    :param spans: whether each label is a JSON list of spans.
    :param notes: sentences on how the source was read, and on the rows that were left out.
    :param tasks: where the items are Label Studio's task numbers, a row for each with its `item` and its fields.
    :param flat: whether those fields may hold answers too, as in its CSV and JSON-MIN.
    :param whole: whether each label is a Label Studio result list, with every control.
    """

    frame: pl.DataFrame
    name: str
    spans: bool = False
    gold: pl.DataFrame | None = None
    notes: list[str] = field(default_factory=list)
    tasks: pl.DataFrame | None = None
    flat: bool = False
    whole: bool = False

    def items_only(self) -> Rows:
        """Keep only what says which item is which."""
        texts = self.frame.select("item", "text").unique() if "text" in self.frame else self.frame.clear()
        return Rows(texts, self.name, tasks=self.tasks, flat=self.flat, whole=self.whole)
