"""Merges the regions of a whole set of answers, learning how often each voter misses one and how often they invent one.

The control matches each item's regions into parts. A part is a real thing, or an invention:

- A real thing is marked with a chance that grows with the voter's skill and the thing's ease (Rasch 1960). Things that
  nobody marked are never seen, so the fit allows for them, as capture and recapture does (Coull and Agresti 1999).
- Each voter invents at a rate of their own, and two inventions seldom fall in one place.

Expectation maximisation fits both. So the number of votes that a region needs is learned, and it is small where people
overlook much and invent little. Gold anchors the fit: only it can show that voters often make the same invention.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Final, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, logsumexp

from gated import Answer, Shape
from gi_plugins.votes.encoding import PRIOR_ANSWERS, UNKNOWN, USUAL_ACCURACY, Floats, Ints, softmax

ROUNDS: Final = 30
EASES: Final = np.linspace(-4, 4, 17)
"""The standard scores of ease at which the chances are worked out."""

PLACES: Final = 20
"""Until gold shows otherwise, an item is taken to have this many places in which an invention may fall."""


class Merged(NamedTuple):
    """An item's label, and the chance that it keeps just the real ones of the parts that anybody marked."""

    label: Answer
    confidence: float


class Sightings(NamedTuple):
    """Whether each voter on an item marked each of its parts.

    :param part: with `voter` and `marked`, has a row for each part and each voter on its item.
    :param known: for each part, 1 if gold has it, 0 if gold lacks it, or UNKNOWN.
    :param answers: how many items each voter answered.
    """

    part: Ints
    voter: Ints
    marked: Floats
    known: Ints
    answers: Floats


def merge_regions(
    shape: Shape, answers: Mapping[Any, Mapping[Any, Answer]], gold: Mapping[Any, Answer] | None = None
) -> dict[Any, Merged]:
    """Give each item's label, from its answers by voter. An item that is gold gets that for its label.

    :param shape: a control with regions, whose `align` and `assemble` match and build the answers.
    """
    gold = gold or {}
    voters = {name: n for n, name in enumerate(sorted({name for given in answers.values() for name in given}, key=str))}
    numbers = {item: sorted(map(voters.__getitem__, given)) for item, given in answers.items() if given}
    names = [*voters]
    values = {item: [answers[item][names[n]] for n in own] for item, own in numbers.items()}
    aligned = {item: shape.align([*given, gold[item]] if item in gold else given) for item, given in values.items()}
    parts = [
        (item, place, row)
        for item, alignment in aligned.items()
        for place, row in enumerate(alignment.labels if alignment else ())
        if any(row[: len(values[item])])
    ]
    votes = [(n, *vote) for n, (item, _, row) in enumerate(parts) for vote in zip(numbers[item], row, strict=False)]
    part, voter = (np.array([vote[column] for vote in votes], int) for column in (0, 1))
    marked = np.array([vote[2] is not None for vote in votes], float)
    known = np.array([row[-1] is not None if item in gold else UNKNOWN for item, _, row in parts], int)
    counts = np.bincount([n for own in numbers.values() for n in own], minlength=len(voters))
    real = chances_of_being_real(Sightings(part, voter, marked, known, counts)) if parts else np.zeros(0)
    precision = (np.bincount(voter, marked * real[part], len(voters)) + PRIOR_ANSWERS * USUAL_ACCURACY) / (
        np.bincount(voter, marked, len(voters)) + PRIOR_ANSWERS
    )
    weights = {item: precision[own].tolist() for item, own in numbers.items()}

    picked: dict[Any, list[str | None]] = {item: [None] * len(one.labels) for item, one in aligned.items() if one}
    chances = {item: [1.0] * len(own) for item, own in picked.items()}
    least = best_threshold(real[known == UNKNOWN])
    for (item, place, row), chance in zip(parts, real.tolist(), strict=True):
        support = dict.fromkeys(sorted(filter(None, row)), 0.0)
        for name, weight in zip(row, weights[item], strict=False):
            if name:
                support[name] += weight
        best = max(support, key=support.__getitem__)
        picked[item][place] = best if chance > least else None
        chances[item][place] = chance * support[best] / sum(support.values()) if chance > least else 1 - chance
    labels = {}
    for item, alignment in aligned.items():
        if item in gold:
            labels[item] = Merged(gold[item], 1.0)
        elif alignment is None:
            labels[item] = Merged(shape.merge(values[item], weights[item]), shape.consensus(values[item], 1).confidence)
        else:
            kept = shape.drop_clashes(alignment, picked[item], chances[item])
            label = shape.assemble(alignment, kept, values[item], weights[item])
            labels[item] = Merged(label, float(np.prod(chances[item])))
    return labels


def chances_of_being_real(seen: Sightings) -> Floats:
    """Fit the model, and give for each part the probability that it is a real thing."""
    part, voter, marked, known, answers = seen
    size = len(known), len(answers)
    yes, asked = (sparse.csr_array((values, (part, voter)), shape=size) for values in (marked, np.ones(len(part))))
    marks, heads = yes.sum(axis=1), asked.sum(axis=1)
    telling = (heads > 1) | (known != UNKNOWN)  # a lone answer only agrees with itself
    items = max(1.0, answers.sum() / heads.mean())
    density = softmax(-(EASES[None] ** 2) / 2)[0]
    real = np.where(known == UNKNOWN, np.where(marks > 1, 1, 0.5), known)
    skill, level, spread, things = np.zeros(size[1]), 1.0, 1.0, real.sum() / items
    for _ in range(ROUNDS):
        invented = yes.T @ ((1 - real) * telling)
        usual = (invented.sum() + 1) / (answers.sum() + 1 / (1 - USUAL_ACCURACY))
        places = _places(marks[known == 0], heads[known == 0], usual)
        false = np.minimum((invented + PRIOR_ANSWERS * usual) / (answers + PRIOR_ANSWERS) / places, 0.5)
        as_invention = np.log(places) + yes @ np.log(false) + (asked - yes) @ np.log1p(-false)

        odds = skill[:, None] + level + spread * EASES
        chance = expit(odds)
        by_nobody = asked @ -np.logaddexp(0, odds)
        as_thing = yes @ odds + by_nobody + np.log(density)
        real = np.where(
            known == UNKNOWN, expit(logsumexp(as_thing, axis=1) + np.log(things + 1e-9) - as_invention), known
        )

        # Each thing that was seen stands for some that were not, of each ease.
        found = softmax(as_thing) * (real * telling)[:, None]
        unseen = np.exp(by_nobody) * density
        unseen *= (real * telling / np.maximum(1 - unseen.sum(axis=1), 0.05))[:, None]
        things = (found.sum() + unseen.sum() + 1) / (items * telling.mean() + 1)
        tries = asked.T @ (found + unseen)
        gap, curve = yes.T @ found - tries * chance, tries * chance * (1 - chance)
        level += np.clip((gap.sum() - (level - 1)) / (curve.sum() + 1), -1, 1)
        spread = max(
            0.0, spread + np.clip(((gap @ EASES).sum() - (spread - 1)) / ((curve @ EASES**2).sum() + 1), -1, 1)
        )
        skill += np.clip((gap.sum(axis=1) - skill) / (curve.sum(axis=1) + 1), -1, 1) / 2
    return np.asarray(real)


def best_threshold(chances: Floats, sizes: Floats | None = None) -> float:
    """Give the probability over which to keep a part: half the F1 that can be expected (Lipton et al. 2014)."""
    order = np.argsort(-chances)
    sizes = np.ones(len(order)) if sizes is None else sizes[order]
    right = np.cumsum(chances[order] * sizes)
    return float((right / (np.cumsum(sizes) + right[-1:] + 1e-9)).max(initial=0))


def _places(marks: Floats, heads: Floats, rate: float) -> float:
    """Estimate an item's places from how often voters joined in inventions on gold, given inventions an answer."""
    prior = PRIOR_ANSWERS * PLACES
    return float(((heads - 1).sum() + prior) / ((marks - 1).sum() / rate + prior / PLACES))
