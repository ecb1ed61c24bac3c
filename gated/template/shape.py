"""The interface of a control: all that the rest of the product may ask about an answer."""

from __future__ import annotations

import itertools
import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from gated.errors import AnswerError
from gated.models import Answer, Record


@dataclass(frozen=True, slots=True)
class Option:
    """A label that a worker can give. `definition` is Markdown. One that `abstains` is never the right answer."""

    name: str
    title: str
    definition: str = ""
    abstains: bool = False


@dataclass(frozen=True, slots=True)
class Consensus:
    """What enough answers agree on. `open` names the labels on which too few do."""

    label: Answer
    confidence: float
    open: list[str] = field(default_factory=list)


class Alignment(NamedTuple):
    """Several answers matched part by part, so that each part is a single choice.

    :param labels: has a row for each part, with the label that each answer gives it, or None if it lacks that part.
    :param regions: says where in the item each part lies, such as `{"start": 4, "end": 9}`, if parts have places.
    :param rest: has each control of the answers that labels do not tell apart, such as a rating, with its values.
    """

    labels: Sequence[Sequence[str | None]]
    regions: Sequence[Record] = ()
    rest: Sequence[tuple[Shape, Sequence[Answer]]] = ()


class Shape(ABC):
    """A control: one form of answer. To write one, start from `Control`, which derives most of this.

    The abstract methods are enough for everything to work. The others have defaults that hold for any JSON answer.
    """

    labelling_config: str
    """Label Studio's XML, whose variables `task_data` fills."""

    near_enough: float = 1.0
    """The least nearness, or score, that counts as the same answer."""

    chance: float = 0.1
    """About how often two guesses are near enough to each other, for answers that labels do not tell apart."""

    has_right_answer: bool = True
    """False where every answer stands, as in free writing: none is compared, aggregated or made gold."""

    categorical: bool = False
    """Whether an answer is just a list of the options' names."""

    multiple: bool = False
    """Whether an answer can have several parts."""

    allow_none: bool = False
    """Whether the empty list is an answer."""

    has_regions: bool = False
    """Whether an answer marks places in its item, and so means nothing for another item."""

    # Checking

    @abstractmethod
    def clean(self, value: object, options: Sequence[str], data: Record) -> Answer:
        """Return the answer in its one spelling, or raise AnswerError. `data` is what the worker saw."""

    @abstractmethod
    def labels(self, answer: Answer) -> frozenset[str]:
        """Name the labels that an answer uses."""

    @abstractmethod
    def restrict(self, answer: Answer, options: Sequence[str]) -> Answer:
        """Keep the part of an answer that these options can express."""

    def rename(self, answer: Answer, names: Mapping[str, str | None]) -> Answer:
        """Give an answer's labels their new `names`, and leave out the parts whose label has None.

        The answer may be from before a change of labels, and several labels may get one name.
        """
        if isinstance(answer, list):
            return [new for part in answer if (new := self.rename(part, names)) is not None]
        if isinstance(answer, dict) and "label" in answer:
            label = self.rename(answer["label"], names)
            return None if label is None else answer | {"label": label}
        return names.get(answer, answer) if isinstance(answer, str) and self.has_right_answer else answer

    # Comparing

    @abstractmethod
    def score(self, answer: Answer, expected: Answer, options: Sequence[str]) -> Mapping[str, float]:
        """Grade each part of an answer from 0 (or False) to 1 (or True): each option, say, or each span."""

    def passed(self, scores: Mapping[str, float]) -> dict[str, bool]:
        """Say which of the parts that `score` graded are near enough."""
        least = self.near_enough
        return {part: score >= least for part, score in scores.items()}

    def is_right(self, answer: Answer, expected: Answer, options: Sequence[str]) -> bool:
        """Say whether every part of an answer is near enough to the expected one."""
        return answer == expected or all(self.passed(self.score(answer, expected, options)).values())

    def nearness(self, one: Answer, other: Answer) -> float:
        """Say how alike two answers are, from 0 to 1, in either order. By default, this is their mean score."""
        scores = self.score(one, other, sorted(self.labels(one) | self.labels(other)))
        return sum(scores.values()) / len(scores) if scores else 1.0

    def agree(self, one: Answer, other: Answer) -> bool:
        """Say whether two voters' answers are near enough to count as the same."""
        return one == other or self.nearness(one, other) >= self.near_enough

    # Merging

    @abstractmethod
    def consensus(self, answers: Sequence[Answer], needed: int) -> Consensus:
        """Find what at least `needed` of the answers agree on."""

    def unanimous(self, answers: Sequence[Answer]) -> Answer:
        """Give the one answer of several voters, or None unless every two of them agree and no part is in doubt."""
        if all(answer == answers[0] for answer in answers):
            return answers[0]
        found = self.consensus(answers, len(answers))
        is_split = found.open or not all(self.agree(*pair) for pair in itertools.combinations(answers, 2))
        return None if is_split else found.label

    def merge(self, answers: Sequence[Answer], weights: Sequence[float]) -> Answer:
        """Make one answer of several, given a positive weight for each. By default, take the nearest to them all."""

        def support(answer: Answer) -> float:
            return sum(self.nearness(answer, other) * weight for other, weight in zip(answers, weights, strict=True))

        return max(sorted(answers, key=self.to_cell), key=support)

    def align(self, answers: Sequence[Answer]) -> Alignment | None:
        """Match the parts of several answers, so that the rate of each confusion between labels can be learned.

        :return: at least one part, or None if labels do not tell these answers apart. Those are left to `merge`.
        """
        used = [self.labels(answer) for answer in answers]
        if any(len(labels) != 1 for labels in used) or len(set(used)) != len(set(map(self.to_cell, answers))):
            return None
        return Alignment([[name for (name,) in used]])

    def drop_clashes(
        self, alignment: Alignment, picked: Sequence[str | None], chances: Sequence[float]
    ) -> Sequence[str | None]:
        """Given the label picked for each part and its probability, put None for those that a likelier rules out."""
        return picked

    def assemble(
        self, alignment: Alignment, picked: Sequence[str | None], answers: Sequence[Answer], weights: Sequence[float]
    ) -> Answer:
        """Build the answer that has the picked label, or None, for each part that `align` found in these answers."""
        return answers[alignment.labels[0].index(picked[0])]

    def intervals(self, answer: Answer) -> Sequence[Record] | None:
        """Give an answer as `{"start", "end", "label"}` for the aggregators of spans, or None if it is not that."""
        return None

    # Words and tables

    @abstractmethod
    def describe(self, answer: Answer, options: Sequence[Option], data: Record) -> str:
        """Put an answer in plain words, for feedback."""

    def describe_parts(self, answer: Answer, options: Sequence[Option], data: Record) -> list[str]:
        """Put each part of an answer in a few words, for the console."""
        return [self.describe(answer, options, data)]

    def to_cell(self, answer: Answer) -> str:
        """Write an answer as a cell of a table."""
        return answer if isinstance(answer, str) else orjson.dumps(answer, option=orjson.OPT_SORT_KEYS).decode()

    def from_cell(self, text: str, options: Sequence[Option], data: Record) -> object:
        """Read a cell for `clean` to check. By default it is JSON, text or a list with `|`, whichever is an answer."""
        readings: list[object] = [text, [] if text in ("", "none") else text.split("|")]
        with suppress(orjson.JSONDecodeError):
            readings.insert(0, orjson.loads(text))
        answer = self._first_valid(readings, [option.name for option in options], data)
        return readings[0] if answer is None else answer

    # Label Studio's editor

    @abstractmethod
    def task_data(self, data: Record, options: Sequence[Option]) -> Record:
        """Fill the variables of the labelling config."""

    def html(self, data: Record, options: Sequence[Option]) -> str | None:
        """Write the item as escaped HTML for the console, or give None. By default, this is the variable `html`."""
        return self.task_data(data, options).get("html")

    @abstractmethod
    def to_result(self, answer: Answer, data: Record) -> list[Record]:
        """Write an answer as a Label Studio result."""

    @abstractmethod
    def from_result(self, result: list[Record]) -> object:
        """Read a Label Studio result, for `clean` to check. The result comes from a browser: trust nothing."""

    def static_files(self) -> Mapping[str, str]:
        """Give the paths of scripts and styles by name. The editor loads `editor*`, in the console too."""
        return {}

    # Simulated workers. They try again if `clean` refuses a value.

    def guess(self, rng: random.Random, options: Sequence[str], data: Record) -> object:
        """Answer without reading. By default, try options, small numbers and words, and give None if none fits."""
        values = [*options, *([name] for name in options), *range(11), True, False, f"guess {rng.randrange(1000)}"]
        rng.shuffle(values)
        return self._first_valid(values, options, data)

    def slip(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        """Make the mistake of a worker who tries. By default, it is a guess."""
        return self.guess(rng, options, data)

    def vary(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        """Give the right answer as a careful worker would, such as a few pixels off. By default, it is exact."""
        return right

    def _first_valid(self, values: Iterable[object], options: Sequence[str], data: Record) -> Answer:
        for value in values:
            with suppress(AnswerError, TypeError, ValueError):
                return self.clean(value, options, data)
        return None
