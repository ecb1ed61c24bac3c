"""Numbers the labels of answers that their control has matched part by part.

Class 0 is "nothing here", and class n is the stage's nth label. In each part, every answer names one class. So a miss,
an invention and one label taken for another are all entries of one confusion matrix, whatever the control.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from gated import Alignment, Answer, Stage

NOTHING: Final = 0


class Classes:
    """A stage's labels as numbers. `may_be_empty` says whether NOTHING can be the truth of a part."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.labels = [name for name in stage.names if name not in stage.abstentions]
        self.names: list[str | None] = [None, *self.labels]
        self.size = len(self.names)
        self.may_be_empty = stage.shape.allow_none or stage.shape.multiple or not self.labels
        self._numbers = {name: number for number, name in enumerate(self.names)}

    def align(self, answers: Sequence[Answer]) -> Alignment | None:
        """Match the answers' parts. Give None if labels do not tell the answers apart, as with written text."""
        return self.stage.shape.align(answers) if self.labels else None

    def numbered(self, alignment: Alignment) -> list[list[int]]:
        """Give a row for each part, with the class that each answer names."""
        return [[self._numbers.get(name, NOTHING) for name in part] for part in alignment.labels]
