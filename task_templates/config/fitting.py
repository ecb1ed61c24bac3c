"""Learns how near is near enough from items that several experts answered."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from statistics import median, quantiles
from typing import Annotated, Final

from pydantic import Field

from gated import Answer, Section, TagControl
from task_templates.config.composite import Composite

FITTED_FILE: Final = "nearness.toml"
FEWEST_ITEMS: Final = 20
MOST_ITEMS: Final = 2_000
MOST_EXPERTS: Final = 5

Limits = dict[str, Annotated[float, Field(gt=0, le=1)]]


class Fitted(Section):
    """nearness.toml: the limit of each control that has been fitted, by name."""

    near_enough: Limits = Field(default_factory=dict)


def fit(shape: Composite, items: Sequence[Sequence[Answer]]) -> dict[str, float]:
    """Give each control that enough items use a limit, so that no worker is held to more than the experts keep to.

    The limit is the nearness that nine in ten of the experts' matched parts reach, if that is under the default. It
    stays above the nearness of answers to different items, which a guesser reaches, and at half the default or more.

    :param shape: the config's controls, with their default limits.
    :param items: the experts' answers to each item.
    """
    limits = {}
    split = [[shape.split(answer) for answer in answers[:MOST_EXPERTS]] for answers in items[:MOST_ITEMS]]
    for place, control in enumerate(shape.controls):
        given = ([values[place] for values in answers if values[place]] for answers in split)
        if control.has_right_answer and len(used := [values for values in given if len(values) > 1]) >= FEWEST_ITEMS:
            limits[control.name] = _limit(control, used)
    return limits


def _limit(control: TagControl, items: Sequence[Sequence[Answer]]) -> float:
    names = [option.name for option in control.options]
    pairs = (pair for values in items for pair in itertools.combinations(values, 2))
    matched = [float(score) for pair in pairs for score in control.score(*pair, names).values() if score]
    guessed = median(control.nearness(one[0], other[1]) for one, other in itertools.pairwise(items))
    allowed = sorted(score for score in matched if score > guessed)
    if len(matched) < 2 or not allowed:
        return control.near_enough
    reached = max(quantiles(matched, n=10, method="inclusive")[0], allowed[0], control.near_enough / 2)
    return min(control.near_enough, math.floor(reached * 1000) / 1000)
