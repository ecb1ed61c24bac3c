"""What differs between learning relations, a text's labels and its spans. All else is shared.

A kind turns an item into rows, and the rows' probabilities back into an answer. Learners see only rows.
"""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from gated import Record, Result, Row, exported
from ml_backend.arrays import Array
from ml_backend.examples import Example, Item, Part, file_template
from ml_backend.hooks import Prediction
from ml_backend.settings import AUTO, NONE, Recipe

if TYPE_CHECKING:  # every process loads the kinds, and few need SciPy
    from ml_backend.calibration import Calibration


@dataclass(frozen=True)
class Kind(ABC):
    """A kind of example. Its fields are JSON, which a model file keeps. By default, an item is one row."""

    field: ClassVar[str]
    """The field that holds the answer, by which the kind is known."""
    learner: ClassVar[str] = "kernel"
    most_labels: ClassVar[int] = 500
    has_paths: ClassVar[bool] = False
    """Whether a parser's dependency paths are among its features."""
    reads_last_layer: ClassVar[bool] = False
    counts_words: ClassVar[bool] = False
    """Whether a lexical feature weighs more, by the logarithm of its count, where it is repeated."""

    # Files

    @abstractmethod
    def read(self, path: Path, field: str) -> Iterator[Row]:
        """Split a file into rows of one item each. `field` is where their answers are, if those are wanted."""

    @abstractmethod
    def parse(self, fields: Record) -> Record:
        """Check a row and give it as an item's record, or raise ValueError with the cause."""

    @abstractmethod
    def item(self, record: Record) -> Item:
        """Take what the model reads out of a record."""

    @abstractmethod
    def answer(self, record: Record, field: str) -> tuple[Part, ...]:
        """Read the answer in one of a record's fields, or raise ValueError."""

    def answer_field(self, record: Record) -> str:
        """Name the field that has a record's answer, where the user has named none."""
        return self.field

    def predicted(self, record: Record, prediction: Prediction) -> Record:
        """Add a prediction to a record. A field that it would overwrite is kept, with `old_` before its name."""
        return exported(file_template(), Result(0, record, "settled", self.written(self.item(record), prediction)))

    def written(self, item: Any, prediction: Prediction) -> Record:
        """Give the fields that a prediction adds to its item."""
        _, probabilities, confidence = prediction
        return {self.field: prediction.answer, "probabilities": probabilities, "confidence": confidence}

    def flatten(self, record: Record) -> Record:
        """Lay out a record as a row of a table."""
        return record

    # Rows

    def suited(self, recipe: Recipe) -> Recipe:
        """Give a recipe this kind's own learner if it names none, and no parser that would go unused."""
        learner = self.learner if recipe.learner == AUTO else recipe.learner
        return recipe.model_copy(update={"learner": learner, "parser": recipe.parser if self.has_paths else NONE})

    def fitted(self, examples: Sequence[Example], labels: Sequence[str]) -> Self:
        """Give the kind with whatever these training examples show about the form of an answer."""
        return self

    def describing(self, words: str) -> Item | None:
        """Make an item of a label's title or definition, to be learnt as an example of it, if the kind can."""
        return None

    def rows(self, item: Any) -> Sequence[object]:
        """Split an item into what a learner labels: at least one row."""
        return (item,)

    @abstractmethod
    def lexical(self, item: Any) -> Iterable[list[str]]:
        """Name the lexical features of each row."""

    @abstractmethod
    def vectors(self, encoder: Any, item: Any) -> Array:
        """Give the numbers of each row in turn, from an `Encoder`."""

    def cache_key(self, encoder: str) -> str:
        """Give the key under which an encoder's vectors are cached, or nothing if they are not worth keeping."""
        return encoder

    def label(self, part: Part) -> str:
        """Name the label of one part of an answer."""
        return str(part)

    def columns(self, labels: Sequence[str]) -> Sequence[str]:
        """Name what a learner says yes or no to, for each row."""
        return labels

    def targets(self, example: Example) -> Sequence[Sequence[str]]:
        """Name the columns that are true of each row."""
        return (example.answer,)

    # Answers

    def decide(
        self, items: Sequence[Any], probabilities: Array, labels: Sequence[str], calibration: Calibration
    ) -> Iterator[Prediction]:
        """Turn the probabilities of these items' rows into a prediction for each item."""
        answers = calibration.answers(probabilities)
        return by_name(labels, answers, probabilities, calibration.confidences(probabilities, answers))


def by_name(labels: Sequence[str], answers: Array, probabilities: Array, confidences: Array) -> Iterator[Prediction]:
    """Make a prediction of each row, where a column stands for each label."""
    columns = answers, probabilities.round(4), confidences.round(4)
    for chosen, chances, confidence in zip(*(column.tolist() for column in columns), strict=True):
        yield Prediction(list(itertools.compress(labels, chosen)), dict(zip(labels, chances, strict=True)), confidence)
