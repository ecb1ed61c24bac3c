"""A trained extractor: how it is made, what it predicts, and its file."""

from __future__ import annotations

import heapq
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Final, NamedTuple

import numpy as np
import safetensors.numpy

from gated import InputError, Option, load, spelling
from ml_backend.arrays import Array
from ml_backend.calibration import Calibration, entropy
from ml_backend.examples import Example, Item, Pair, Start
from ml_backend.features import CHUNK, Cache, Features, Featuriser, Space
from ml_backend.hooks import Prediction
from ml_backend.kind import Kind
from ml_backend.kinds import KINDS, Pairs
from ml_backend.languages import SAMPLED, SEVERAL, check_language
from ml_backend.learning import FEWEST_LABELS, Data, Weights, kappa
from ml_backend.pretrained import moved_to
from ml_backend.settings import Recipe

FORMAT: Final = 1
MOST_KEPT: Final = 50
CHUNK_CHARACTERS: Final = 200_000
RETRAIN: Final = 'Train one with the language "{code}", or with "mul" to use it across languages.'


class TooFewLabelsError(InputError):
    """There is nothing to learn from yet."""


@dataclass(frozen=True)
class Classifier:
    """A learner's weights with their calibration. Fresh from training, it has the training rows' `held_out` scores."""

    learner: str
    weights: Weights
    calibration: Calibration
    held_out: Array = field(default_factory=lambda: np.empty(0))

    @classmethod
    def fit(cls, learner: str, data: Data, rng: np.random.Generator) -> Classifier:
        """Train a learner, and calibrate it on labels that it had not seen when it scored them."""
        weights, held_out = load("learners", learner).fit(data, rng)
        judged = data.trusted & ~data.defined
        return cls(learner, weights, Calibration.fit(held_out[judged], data.labels[judged]), held_out)

    def probabilities(self, features: Features) -> Array:
        """Give each row's chance of having each label."""
        return self.calibration.probabilities(load("learners", self.learner).score(self.weights, features))


class Assessment(NamedTuple):
    """Some items' predictions, with the features and probabilities of each one's most doubtful row."""

    predictions: list[Prediction]
    features: Features
    probabilities: Array


@dataclass(frozen=True)
class Extractor:
    """All that it takes to go from an item to its answer.

    For raw text, a model of relations may have a `finder` of entities, and name a spaCy `pipeline` that does better.
    """

    labels: Sequence[str]
    featuriser: Featuriser
    space: Space
    classifier: Classifier
    finder: Extractor | None = None
    pipeline: str = ""

    @property
    def kind(self) -> Kind:
        return self.featuriser.kind

    @property
    def language(self) -> str:
        return self.featuriser.recipe.language

    def features(self, items: Sequence[Item]) -> Features:
        """Give the features of one or more items."""
        return self.space(self.featuriser(items))

    def predict(self, items: Iterable[Item], checks_language: bool = True) -> Iterator[Prediction]:
        """Predict for each item, holding only some thousands at a time.

        With `checks_language`, a corpus in another language is refused. A few such texts after the start are not one.
        """
        for number, chunk in enumerate(_chunks(items)):
            if checks_language and (not number or len({item.text for item in chunk}) >= SAMPLED):
                check_language([item.text for item in chunk], self.language, RETRAIN)
            yield from self.decide(chunk, self.classifier.probabilities(self.features(chunk)))

    def decide(self, items: Sequence[Item], probabilities: Array) -> Iterator[Prediction]:
        """Turn the probabilities of these items' rows into predictions."""
        return self.kind.decide(items, probabilities, self.labels, self.classifier.calibration)

    def assess(self, items: Sequence[Item]) -> Assessment:
        """Predict for one or more items, and keep what it takes to order them."""
        predictions, features, chances = list[Prediction](), [], []
        for chunk in _chunks(items):
            every = self.features(chunk)
            probabilities = self.classifier.probabilities(every)
            predictions += map(_trimmed, self.decide(chunk, probabilities))
            owners = np.repeat(np.arange(len(chunk)), [len(self.kind.rows(item)) for item in chunk])
            rows = np.lexsort([-entropy(probabilities), owners])[np.searchsorted(owners, np.arange(len(chunk)))]
            features.append(every[rows])
            chances.append(probabilities[rows].astype(np.float32))
        return Assessment(predictions, Features.joined(features), np.concatenate(chances))

    def unseen(self, items: Sequence[Item], data: Data) -> Iterator[Prediction]:
        """Predict for the first items of the training `data`, each by a model that trained on nothing of its text.

        Where the learner holds out only some rows, the kind's usual one stands in for it.
        """
        rows, classifier = sum(len(self.kind.rows(item)) for item in items), self.classifier
        if np.isnan(classifier.held_out[:rows]).any():
            classifier = Classifier.fit(self.kind.learner, data, np.random.default_rng(0))
        probabilities = classifier.calibration.probabilities(classifier.held_out[:rows])
        return map(_trimmed, self.kind.decide(items, probabilities, self.labels, classifier.calibration))

    def to_bytes(self) -> bytes:
        """Write a safetensors file: arrays and some JSON, with no code."""
        about = {
            "format": FORMAT,
            "kind": {"field": self.kind.field} | asdict(self.kind),
            "relations": list(self.labels),
            "recipe": self.featuriser.recipe.model_dump(),
            "encoder": _encoder_key(self.featuriser),
            "pipeline": self.pipeline,
        }
        groups = {
            "about": {"json": np.frombuffer(json.dumps(about).encode(), np.uint8)},
            "space": vars(self.space),
            "weights": self.classifier.weights,
            "calibration": vars(self.classifier.calibration),
            "finder": {"file": np.frombuffer(self.finder.to_bytes(), np.uint8)} if self.finder else {},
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
            moved = {"encoder": moved_to(about["recipe"]["encoder"], encoder)} if encoder else {}
            recipe = Recipe(**{"language": SEVERAL} | about["recipe"] | moved)
            classifier = Classifier(recipe.learner, groups["weights"], Calibration(**groups["calibration"]))
            form = about.get("kind", {"field": Pairs.field})
            kind = KINDS[form.pop("field")](**form)
            extractor = cls(about["relations"], Featuriser(kind, recipe), Space(**groups["space"]), classifier)
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{name} is not a model, or is damaged. Make one with `gated train`.") from error
        if _encoder_key(extractor.featuriser) != about["encoder"]:
            raise InputError(f"{name} was trained with another encoder than {recipe.encoder} is now. Train it again.")
        finder = cls.from_bytes(groups["finder"]["file"].tobytes(), name, encoder) if "finder" in groups else None
        return replace(extractor, finder=finder, pipeline=about.get("pipeline", ""))


def train(
    labelled: Sequence[Example],
    distant: Sequence[Example],
    recipe: Recipe,
    cache: Cache | None = None,
    seed: int = 0,
    kind: Kind = Pairs(),  # noqa: B008
    start: Start = Start(),  # noqa: B008
) -> tuple[Extractor, Data]:
    """Train an extractor, and give it with the rows that it learnt from.

    A crowd label overrules a model's answer, and that a distant label.

    :raises TooFewLabelsError: if the examples are too few, or all labelled alike.
    """
    recipe = kind.suited(recipe)
    load("learners", recipe.learner)
    voted, agreement = not_in(start.voted, labelled), kappa(labelled, start.voted)
    distant = [*voted, *not_in(distant, [*labelled, *voted])]
    examples, defined = [*labelled, *distant], _defined(kind, start.definitions, [*labelled, *distant])
    labels = sorted({*_labels(kind, examples), *(name for example in defined for name in example.answer)})
    is_led = len(labelled) >= FEWEST_LABELS
    featuriser = Featuriser(kind.fitted(labelled if is_led else examples, labels), recipe, cache)
    labelled = [*labelled, *defined]
    features = featuriser([example.item for example in (*labelled, *distant)])
    space = Space.of(features, is_led * sum(len(kind.rows(example.item)) for example in labelled))
    features = space(features)
    data = Data.of(kind, features, labelled, distant, labels, len(defined), len(voted))
    data = replace(data, agreement=agreement, recipe=featuriser.recipe)
    classifier = Classifier.fit(recipe.learner, data, np.random.default_rng(seed))
    return Extractor(labels, featuriser, space, classifier), data


def not_in(examples: Sequence[Example], others: Sequence[Example]) -> list[Example]:
    """Leave out the examples whose items are among the others'."""
    taken = {other.item.digest for other in others} if examples else set()
    return [example for example in examples if not taken or example.item.digest not in taken]


def _defined(kind: Kind, definitions: Sequence[Option], examples: Sequence[Example]) -> list[Example]:
    """Make an example of each label's title and one of its definition, with its name as the `examples` spell it."""
    used = {kind.label(part) for example in examples for part in example.answer}
    theirs = {spelling(name): name for name in sorted(used - {one.name for one in definitions})}
    found = (
        (kind.describing(words), one.name) for one in definitions for words in (one.title, one.definition) if words
    )
    return [Example(item, (theirs.get(spelling(name), name),)) for item, name in found if item]


def _labels(kind: Kind, examples: Sequence[Example]) -> list[str]:
    if len(examples) < FEWEST_LABELS:
        raise TooFewLabelsError(f"Training needs at least {FEWEST_LABELS} labels, and there are {len(examples)}.")
    answers = {frozenset(example.answer) for example in examples}
    labels = sorted(set(map(kind.label, frozenset().union(*answers))))
    if len(answers) == 1:
        only = " and ".join(labels) or f"no {kind.field.removesuffix('s')}"
        raise TooFewLabelsError(f"All {len(examples):,} labels are the same ({only}). Add items with another answer.")
    if len(labels) > kind.most_labels:
        raise InputError(f"The answers name {len(labels):,} labels, over {kind.most_labels:,}. Check the label field.")
    return labels


def _trimmed(prediction: Prediction) -> Prediction:
    """Keep the probabilities of the answer and the highest others, so that a large set of labels costs no more."""
    chances = prediction.probabilities
    kept = {*prediction.answer, *heapq.nlargest(MOST_KEPT, chances, chances.__getitem__)}
    return prediction._replace(probabilities={part: chance for part, chance in chances.items() if part in kept})


def _chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Give items some thousands at a time, or fewer if their texts are long."""
    chunk, characters = list[Item](), 0
    for item in items:
        chunk.append(item)
        characters += 0 if isinstance(item, Pair) else len(item.passage)
        if len(chunk) == 5 * CHUNK or characters > CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _encoder_key(featuriser: Featuriser) -> str | None:
    return featuriser.encoder.key if featuriser.encoder else None
