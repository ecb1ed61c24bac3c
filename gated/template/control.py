"""The base of a new control, which scores and settles answers by how near they are."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Final

from gated.models import Answer
from gated.template.shape import Consensus, Shape

WHOLE: Final = "answer"
"""The name of the one part of an answer that has no others."""


class Control(Shape):
    """A `Shape` that needs only `clean`, `nearness`, `describe` and its exchange with Label Studio's editor.

    Most controls also set `near_enough`, and have their own `merge`, `guess` and `slip`.
    """

    @abstractmethod
    def nearness(self, one: Answer, other: Answer) -> float:
        """Say how alike two answers are, from 0 to 1, in either order."""

    def labels(self, answer: Answer) -> frozenset[str]:
        return frozenset()

    def restrict(self, answer: Answer, options: Sequence[str]) -> Answer:
        return answer

    def score(self, answer: Answer, expected: Answer, options: Sequence[str]) -> Mapping[str, float]:
        return {WHOLE: self.nearness(answer, expected)}

    def consensus(self, answers: Sequence[Answer], needed: int) -> Consensus:
        """Merge the largest group of answers that are near enough to one of them, so that outliers have no say.

        If that group is too small, nothing is agreed: the label is None, or the empty list for a list of parts.
        """
        groups = ([other for other in answers if self.agree(one, other)] for one in sorted(answers, key=self.to_cell))
        group = max(groups, key=len)
        share = len(group) / len(answers)
        if len(group) < needed:
            return Consensus([] if self.multiple or self.allow_none else None, share, [WHOLE])
        return Consensus(self.merge(group, [1.0] * len(group)), share)
