"""The rules that every control must keep, tried on examples and on the control's own guesses."""

from __future__ import annotations

import itertools
import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Final
from xml.etree import ElementTree

import orjson

from gated.conformance.faults import Faults, require
from gated.errors import AnswerError
from gated.models import Answer, Record
from gated.template import Option, Shape, Stage

GUESSES: Final = 30
MOST_ANSWERS: Final = 8
JUNK: Final[tuple[object, ...]] = (None, True, -1, 1e99, "", "\0", [], [None], [[]], [{}], {}, {"start": "x"})
MARKUP: Final = "<b id=probe>"


@dataclass(frozen=True)
class Trial:
    """A control, one question, and some distinct answers to it."""

    shape: Shape
    options: Sequence[Option]
    data: Record
    answers: Sequence[Answer] = ()

    @property
    def names(self) -> list[str]:
        return [option.name for option in self.options]

    def clean(self, value: object) -> Answer:
        return self.shape.clean(value, self.names, self.data)

    def pairs(self) -> Iterator[tuple[Answer, Answer]]:
        return itertools.product(self.answers, repeat=2)


def check_control(shape: Shape, data: Record, options: Sequence[Option] = (), answers: Sequence[Answer] = ()) -> None:
    """Check a control on one question.

    :param data: what the worker sees, such as `{"text": "A fine soup."}`.
    :param answers: examples, which are needed only if the control cannot guess.
    :raises PluginError: with every fault that was found.
    """
    faults = Faults()
    find_faults(faults, Trial(shape, options, data, answers))
    faults.raise_any(f"The control {type(shape).__name__}")


def find_faults(faults: Faults, given: Trial) -> None:
    """Try each rule, on the given answers and on guesses."""
    with faults.of("Making up answers"):
        trial = Trial(given.shape, given.options, given.data, _answers(given))
        require(trial.answers, "`guess` gives nothing that `clean` takes, and there is no example of an answer")
        for name, rule in RULES.items():
            with faults.of(name):
                rule(trial)


def _answers(trial: Trial) -> list[Answer]:
    """Give some distinct answers, leaving out those that abstain."""
    rng, shape, found = random.Random(0), trial.shape, [trial.clean(answer) for answer in trial.answers]
    for _ in range(GUESSES):
        with suppress(AnswerError):
            found.append(trial.clean(shape.guess(rng, trial.names, trial.data)))
    for right, change in itertools.product(found[:MOST_ANSWERS], (shape.slip, shape.vary)):
        with suppress(AnswerError):
            found.append(trial.clean(change(rng, right, trial.names, trial.data)))
    abstains = Stage("", "", shape, tuple(trial.options)).abstains
    return list({repr(answer): answer for answer in found if not abstains(answer)}.values())[:MOST_ANSWERS]


def _checking(trial: Trial) -> None:
    for answer in trial.answers:
        require(answer is not None, "`clean` gives None, which stands for no answer")
        require(orjson.loads(orjson.dumps(answer)) == answer, f"{answer!r} does not come back the same from JSON")
        require(trial.clean(answer) == answer, f"`clean` changes its own result {answer!r}")
        require(all(isinstance(name, str) for name in trial.shape.labels(answer)), "`labels` must give strings")
        require(trial.shape.restrict(answer, trial.names) == answer, f"`restrict` to all options changes {answer!r}")
    for value in JUNK:
        with suppress(AnswerError):
            trial.clean(value)


def _comparing(trial: Trial) -> None:
    shape = trial.shape
    for one, other in trial.pairs():
        near, scores = shape.nearness(one, other), shape.score(one, other, trial.names)
        require(0 <= near <= 1, f"the nearness of {one!r} and {other!r} is {near!r}, not from 0 to 1")
        require(all(0 <= score <= 1 for score in scores.values()), f"the scores {scores!r} are not from 0 to 1")
        require(abs(near - shape.nearness(other, one)) < 1e-6, f"nearness of {one!r} and {other!r} depends on order")
        require(one != other or (near == 1 and all(shape.passed(scores).values())), f"{one!r} is unlike itself")


def _merging(trial: Trial) -> None:
    shape = trial.shape
    for one, other in trial.pairs() if shape.has_right_answer else ():
        agreed = shape.consensus([one, one], 2)
        require(not agreed.open and shape.agree(agreed.label, one), f"two votes for {one!r} give {agreed!r}")
        split = shape.consensus([one, other], 2)
        shape.restrict(split.label, trial.names)
        require(0 <= split.confidence <= 1, "a confidence is not from 0 to 1")
        merged = trial.clean(shape.merge([one, other], [0.001, 1.0]))
        require(shape.agree(merged, other), f"`merge` gives {merged!r}, though nearly all weight is on {other!r}")
        trial.clean(shape.merge([one, other], [1.0, 1.0]))
        if parts := shape.align([one, other]):
            built = shape.assemble(parts, [labels[1] for labels in parts.labels], [one, other], [0.001, 1.0])
            require(shape.agree(trial.clean(built), other), f"the parts of {other!r} are assembled as {built!r}")


def _words(trial: Trial) -> None:
    shape, options, data = trial.shape, trial.options, trial.data
    for answer in trial.answers:
        words = [shape.describe(answer, options, data), *shape.describe_parts(answer, options, data)]
        require(all(isinstance(text, str) for text in words), f"{answer!r} is described as {words!r}, not as text")
        cell = shape.to_cell(answer)
        require(trial.clean(shape.from_cell(cell, options, data)) == answer, f"{cell!r} is not read back as {answer!r}")


def _editor(trial: Trial) -> None:
    shape, data = trial.shape, trial.data
    tags = [*ElementTree.fromstring(shape.labelling_config).iter()]
    filled, names = shape.task_data(data, trial.options), {tag.get("name") for tag in tags}
    orjson.dumps(filled)
    for variable in re.findall(r"\$([A-Za-z_]\w*)", " ".join(tag.get("value", "") for tag in tags)):
        require(variable in filled, f"`task_data` does not fill ${variable}")
    for answer in trial.answers:
        result = orjson.loads(orjson.dumps(shape.to_result(answer, data)))
        named = {part[key] for part in result for key in ("from_name", "to_name") if key in part}
        require(named <= names, f"`to_result` names {named - names}, which the labelling config lacks")
        require(trial.clean(shape.from_result(result)) == answer, f"`from_result` does not give back {answer!r}")
    if isinstance(data.get("text"), str):
        shown = shape.html(data | {"text": data["text"] + MARKUP}, trial.options)
        require(MARKUP not in (shown or ""), "the item's text goes into `html` without being escaped")


RULES: Final[dict[str, Callable[[Trial], None]]] = {
    "Checking answers": _checking,
    "Comparing answers": _comparing,
    "Merging answers": _merging,
    "Words, cells and the form": _words,
    "Label Studio's editor": _editor,
}
