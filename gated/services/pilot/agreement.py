"""How well the experts of a pilot agree: overall, two by two, and on each label."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gated.services.pilot.records import PilotCase, PilotRecords


class Share(NamedTuple):
    """So many `alike` of so many `items`."""

    alike: int
    items: int

    @property
    def value(self) -> float | None:
        return self.alike / self.items if self.items else None


class Agreement(NamedTuple):
    """The experts' agreement in their blind answers, which no later decision changes.

    :param overall: of the items with several answers, those on which all agree.
    :param alpha: Krippendorff's, with answers that are near enough taken as the same. None where it is undefined.
    :param pairs: by the names of two experts, for the items that both answered.
    :param labels: by each label's name, the items that all gave it, of those that anyone gave it.
    """

    overall: Share
    alpha: float | None
    pairs: dict[tuple[str, str], Share]
    labels: dict[str, Share]


def agreement(pilot: PilotRecords, cases: Sequence[PilotCase]) -> Agreement:
    """Measure the agreement on some cases."""
    several = [case for case in cases if len(case.answers) > 1]
    both, alike, by_all, by_any = Counter[tuple[int, int]](), Counter[tuple[int, int]](), Counter[str](), Counter[str]()
    apart = 0.0
    for case in several:
        shape = case.question.stage.shape
        for one, other in itertools.combinations(sorted(case.answers), 2):
            is_alike = shape.agree(case.answers[one], case.answers[other])
            both[one, other] += 1
            alike[one, other] += is_alike
            apart += 2 * (not is_alike) / (len(case.answers) - 1)
        by_any.update(case.given_labels)
        by_all.update(case.given_labels.intersection(*map(shape.labels, case.answers.values())))
    return Agreement(
        Share(sum(not case.is_split for case in several), len(several)),
        _alpha(several, apart),
        {(pilot.name(pair[0]), pilot.name(pair[1])): Share(alike[pair], both[pair]) for pair in sorted(both)},
        {option.name: Share(by_all[option.name], by_any[option.name]) for option in pilot.options()},
    )


def _alpha(cases: Sequence[PilotCase], apart: float) -> float | None:
    """Set the disagreement within items against that between any two answers, which regions have no measure of."""
    shapes = [case.question.stage.shape for case in cases]
    if not shapes or any(shape.has_regions or type(shape) is not type(shapes[0]) for shape in shapes):
        return None
    shape, answers = shapes[0], [answer for case in cases for answer in case.answers.values()]
    counts, by_cell = Counter(map(shape.to_cell, answers)), {shape.to_cell(answer): answer for answer in answers}
    unlike = (pair for pair in itertools.combinations(by_cell, 2) if not shape.agree(*map(by_cell.get, pair)))
    by_chance = sum(2 * counts[one] * counts[other] for one, other in unlike) / (len(answers) - 1)
    return 1 - apart / by_chance if by_chance else None
