"""Plans the expert's work from confidences alone: first labels that are too doubtful to keep, and then a walk."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np

from gi_plugins.audit import calibration, walk

FEWEST_ANSWERS: Final = 30
"""How many of the expert's answers a walk is planned on, at the least."""

MARGIN: Final = 4
"""A label is too doubtful to keep if this many allowances of errors are forecast among the more confident ones."""


def forecast(confidences: Sequence[float], checked: Sequence[tuple[float, bool]]) -> walk.Floats:
    """Give each label's chance of being wrong. `checked` has the confidence of others, and whether each was right."""
    line = calibration.fit([confidence for confidence, _ in checked], [right for _, right in checked])
    return 1 - calibration.chances(line, confidences)


def doubtful(errors: walk.Floats, allowed: int, checked: int) -> int:
    """Count the labels at the end of the order that the expert should give before anything more is planned.

    It is half of those that are too doubtful to keep, so that the forecast improves as it nears the cut.

    :param checked: how many labels the expert has checked so far.
    """
    half = int(np.sum(np.cumsum(errors) > MARGIN * allowed)) // 2
    return min(len(errors), max(FEWEST_ANSWERS - checked, half if half >= FEWEST_ANSWERS else 0))
