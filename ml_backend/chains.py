"""From each word's chances of its tags to the chance of each span.

The words' tags are taken as independent, but for the rule that the inside of a span follows its beginning or its
inside. The forward-backward algorithm sums over the taggings that keep that rule, in time linear in the labels.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np

from ml_backend.arrays import Array

LEAST: Final = 0.02
"""A span that is less likely than this is not listed."""
FLOOR: Final = 1e-6


class Run(NamedTuple):
    """The numbers of a span's first and last words, and of its label."""

    first: int
    last: int
    label: int


@dataclass(frozen=True)
class Chain:
    """Chances given the whole text, with a row for each word and a column for each label.

    :param outside: that the word is in no span, given that it does not go on with one.
    :param opens: that it begins a span, given the same.
    :param goes_on: that it goes on with a span of the label, given that the word before is in one.
    :param begins: that it begins a span, given nothing more.
    """

    outside: Array
    opens: Array
    goes_on: Array
    begins: Array

    @classmethod
    def of(cls, probabilities: Array) -> Chain:
        """Work the chances out from each word's own, whose columns are each label's beginning and inside in turn."""
        outside = np.maximum(1 - probabilities.sum(1), FLOOR)
        opens, goes_on = probabilities[:, ::2].astype(float), probabilities[:, 1::2].astype(float)
        gain = np.ones(opens.shape[1])  # how much likelier the rest of the text is after a word of each label
        for word in reversed(range(len(outside))):
            opens[word] *= gain
            free = outside[word] + opens[word].sum()
            outside[word], opens[word] = outside[word] / free, opens[word] / free
            odds = np.minimum(goes_on[word] * gain / free, 1 / FLOOR**2)
            gain, goes_on[word] = 1 + odds, odds / (1 + odds)
        begins, within = np.empty_like(opens), np.zeros(opens.shape[1])
        for word in range(len(outside)):
            within *= goes_on[word]
            begins[word] = (1 - within.sum()) * opens[word]
            within += begins[word]
        return cls(outside, opens, np.vstack([goes_on, np.zeros_like(gain)]), begins)

    def likely_runs(self) -> Iterator[tuple[Run, float]]:
        """Give each span that is likely enough, with its chance."""
        for first, label in np.argwhere(self.begins >= LEAST).tolist():
            last, reaches = first, float(self.begins[first, label])
            while reaches >= LEAST:
                further = float(self.goes_on[last + 1, label])
                if reaches * (1 - further) >= LEAST:
                    yield Run(first, last, label), reaches * (1 - further)
                last, reaches = last + 1, reaches * further

    def chance_of(self, runs: Iterable[Run]) -> float:
        """Give the chance that the text has these spans and no others."""
        chances = self.outside.copy()
        for first, last, label in runs:
            chances[first] = self.opens[first, label] * (1 - self.goes_on[last + 1, label])
            chances[first + 1 : last + 1] = self.goes_on[first + 1 : last + 1, label]
        return float(chances.prod())
