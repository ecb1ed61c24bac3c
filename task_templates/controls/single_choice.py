"""The control that picks one label from a list."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from gated import Alignment, Answer, Consensus
from task_templates.controls.choices import NONE, Choices


class SingleChoice(Choices):
    """A list of at most one label. Merging takes the label with most weight."""

    def consensus(self, answers: Sequence[Answer], needed: int) -> Consensus:
        counts = Counter(answer[0] if answer else NONE for answer in answers)
        name, count = max(sorted(counts.items()), key=lambda pair: pair[1])
        if count < needed:
            return Consensus([], count / len(answers), sorted(counts))
        return Consensus(next(answer for answer in answers if (answer or [NONE]) == [name]), count / len(answers))

    def align(self, answers: Sequence[Answer]) -> Alignment:
        return Alignment([[answer[0] if answer else None for answer in answers]])
