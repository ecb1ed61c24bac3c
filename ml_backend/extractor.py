"""A trained extractor: how it is made, what it predicts, and its file."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np
import safetensors.numpy

from gated import InputError, load
from ml_backend.arrays import Array
from ml_backend.calibration import Calibration
from ml_backend.examples import Example, Pair
from ml_backend.features import CHUNK, Cache, Features, Featuriser, Space
from ml_backend.hooks import Prediction
from ml_backend.languages import SEVERAL, check_language
from ml_backend.learning import FEWEST_LABELS, Data, Weights
from ml_backend.recipes import settled
from ml_backend.settings import Recipe

FORMAT: Final = 1
MOST_RELATIONS: Final = 500
RETRAIN: Final = 'Train one with the language "{code}", or with "mul" to use it across languages.'


class TooFewLabelsError(InputError):
    """There is nothing to learn from yet."""


@dataclass(frozen=True)
class Classifier:
    """A learner's weights with their calibration."""

    learner: str
    weights: Weights
    calibration: Calibration

    @classmethod
    def fit(cls, learner: str, data: Data, rng: np.random.Generator) -> Classifier:
        """Train a learner, and calibrate it on labels that it had not seen when it scored them."""
        weights, held_out = load("learners", learner).fit(data, rng)
        trusted = data.trusted
        return cls(learner, weights, Calibration.fit(held_out[trusted], data.labels[trusted]))

    def probabilities(self, features: Features) -> Array:
        """Give each row's chance of having each relation."""
        return self.calibration.probabilities(load("learners", self.learner).score(self.weights, features))


@dataclass(frozen=True)
class Extractor:
    """All that it takes to go from a pair to its relations."""

    relations: Sequence[str]
    featuriser: Featuriser
    space: Space
    classifier: Classifier

    def features(self, pairs: Sequence[Pair]) -> Features:
        """Give the features of one or more pairs."""
        return self.space(self.featuriser(pairs))

    def predict(self, pairs: Iterable[Pair]) -> Iterator[Prediction]:
        """Predict for each pair, holding only some thousands at a time. Texts in another language are refused."""
        pairs = iter(pairs)
        while chunk := list(itertools.islice(pairs, 5 * CHUNK)):
            check_language([pair.text for pair in chunk], self.featuriser.recipe.language, RETRAIN)
            yield from self.decide(self.classifier.probabilities(self.features(chunk)))

    def decide(self, probabilities: Array) -> Iterator[Prediction]:
        """Turn rows of probabilities into predictions."""
        calibration = self.classifier.calibration
        answers = calibration.answers(probabilities)
        if calibration.single[0]:
            confidences = np.where(answers.any(1), (probabilities * answers).sum(1), 1 - probabilities.sum(1))
        else:
            confidences = np.where(answers, probabilities, 1 - probabilities).prod(1)
        columns = answers, probabilities.round(4), confidences.clip(0).round(4)
        for chosen, chances, confidence in zip(*(column.tolist() for column in columns), strict=True):
            named = dict(zip(self.relations, chances, strict=True))
            yield Prediction(list(itertools.compress(self.relations, chosen)), named, confidence)

    def to_bytes(self) -> bytes:
        """Write a safetensors file: arrays and some JSON, with no code."""
        about = {
            "format": FORMAT,
            "relations": list(self.relations),
            "recipe": self.featuriser.recipe.model_dump(),
            "encoder": _encoder_key(self.featuriser),
        }
        groups = {
            "about": {"json": np.frombuffer(json.dumps(about).encode(), np.uint8)},
            "space": vars(self.space),
            "weights": self.classifier.weights,
            "calibration": vars(self.classifier.calibration),
        }
        return safetensors.numpy.save(
            {f"{group}.{name}": np.ascontiguousarray(part) for group in groups for name, part in groups[group].items()}
        )

    @classmethod
    def from_bytes(cls, data: bytes, name: object, encoder: str | None = None) -> Extractor:
        """Read what `to_bytes` wrote, or raise InputError. `encoder` says where the same encoder is now."""
        groups: dict[str, Weights] = {}
        try:
            for key, part in safetensors.numpy.load(data).items():
                group, _, inner = key.partition(".")
                groups.setdefault(group, {})[inner] = part
            about = json.loads(groups["about"]["json"].tobytes())
            if about["format"] != FORMAT:
                raise InputError(f"{name} was made by another version of gated. Train it again.")
            recipe = Recipe(**{"language": SEVERAL} | about["recipe"] | ({"encoder": encoder} if encoder else {}))
            classifier = Classifier(recipe.learner, groups["weights"], Calibration(**groups["calibration"]))
            extractor = cls(about["relations"], Featuriser(recipe), Space(**groups["space"]), classifier)
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{name} is not a model, or is damaged. Make one with `gated train`.") from error
        if _encoder_key(extractor.featuriser) != about["encoder"]:
            raise InputError(f"{name} was trained with another encoder than {recipe.encoder} is now. Train it again.")
        return extractor


def train(
    labelled: Sequence[Example], distant: Sequence[Example], recipe: Recipe, cache: Cache | None = None, seed: int = 0
) -> tuple[Extractor, Data]:
    """Train an extractor, and give it with the rows that it learnt from. A crowd label overrules a distant one.

    :raises TooFewLabelsError: if the examples are too few, or all labelled alike.
    """
    load("learners", recipe.learner)
    overruled = {example.pair[:3] for example in labelled}
    distant = [example for example in distant if example.pair[:3] not in overruled]
    examples = [*labelled, *distant]
    relations = _relations(examples)
    check_language([example.pair.text for example in examples], settled(recipe).language)
    featuriser = Featuriser(recipe, cache)
    features = featuriser([example.pair for example in examples])
    space = Space.of(features, len(labelled) if len(labelled) >= FEWEST_LABELS else 0)
    features = space(features)
    data = Data.of(features, labelled, distant, relations)
    classifier = Classifier.fit(recipe.learner, data, np.random.default_rng(seed))
    return Extractor(relations, featuriser, space, classifier), data


def _relations(examples: Sequence[Example]) -> list[str]:
    if len(examples) < FEWEST_LABELS:
        raise TooFewLabelsError(f"Training needs at least {FEWEST_LABELS} labels, and there are {len(examples)}.")
    answers = {frozenset(example.relations) for example in examples}
    if len(answers) == 1:
        only = " and ".join(sorted(answers.pop())) or "no relation"
        raise TooFewLabelsError(f"All {len(examples):,} labels are the same ({only}). Add pairs with another answer.")
    relations = sorted(frozenset().union(*answers))
    if len(relations) > MOST_RELATIONS:
        raise InputError(f"The labels name {len(relations):,} relations, over {MOST_RELATIONS}. Check the label field.")
    return relations


def _encoder_key(featuriser: Featuriser) -> str | None:
    return featuriser.encoder.key if featuriser.encoder else None
