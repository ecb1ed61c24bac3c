"""What single and multiple choice have in common."""

from __future__ import annotations

import functools
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Final

from gated import (
    Answer,
    AnswerError,
    Option,
    Record,
    gettext,
    spelling,
    translatable,
)
from task_templates.controls._lists import ListControl, f1
from task_templates.words import joined, quoted

NONE: Final = "none"
NONE_TITLE: Final = translatable("None of these")
CONFIG: Final = """<View>
  <Style>.gi-text {{ white-space: pre-wrap }} .e1 {{ background: #cfe3ff }} .e2 {{ background: #ffe2b8 }}</Style>
  <HyperText name="shown" value="$html" inline="true" selectionEnabled="false"/>
  <Choices name="answer" toName="shown" value="$options" choice="{choice}"/>
</View>"""


class Choices(ListControl):
    """A list of label names, in the order of the options. The empty list is "none of these".

    :param render: writes what the worker sees as HTML, escaping the user's text.
    :param allow_none: whether the empty answer is offered.
    :param exclusive: pairs of labels that cannot both hold.
    """

    categorical = True

    def __init__(
        self, render: Callable[[Record], str], *, allow_none: bool = True, exclusive: Iterable[tuple[str, str]] = ()
    ) -> None:
        self.render = render
        self.allow_none = allow_none
        self.exclusive = sorted({tuple(sorted(pair)) for pair in exclusive})
        self.labelling_config = CONFIG.format(choice="multiple" if self.multiple else "single-radio")

    def clean(self, value: object, options: Sequence[str], data: Record) -> Answer:
        names = [value] if isinstance(value, str) else value
        if not isinstance(names, list | tuple | set | frozenset) or not all(isinstance(n, str) for n in names):
            raise AnswerError(gettext("Choose from the options shown."))
        chosen = set(names)
        if NONE in chosen and NONE not in options:
            if len(chosen) > 1:
                raise AnswerError(
                    gettext("“{none}” cannot go with another option. Untick one of them.", none=gettext(NONE_TITLE))
                )
            chosen = set()
        if unknown := chosen.difference(options):
            name, known = min(unknown)[:80], ", ".join(options)
            raise AnswerError(gettext("“{name}” is not one of the options: {known}.", name=name, known=known))
        if (len(chosen) > 1 and not self.multiple) or not (chosen or self.allow_none):
            raise AnswerError(gettext("Choose one option."))
        if clash := self.clash(chosen):
            first, second = (name.replace("_", " ") for name in clash)
            raise AnswerError(
                gettext(
                    "“{first}” and “{second}” cannot both hold. Keep the one that fits best.",
                    first=first,
                    second=second,
                )
            )
        return [name for name in options if name in chosen]

    def clash(self, labels: Iterable[str]) -> tuple[str, ...] | None:
        """Find two of these labels that exclude each other."""
        chosen = set(labels)
        return next((pair for pair in self.exclusive if chosen.issuperset(pair)), None)

    def labels(self, answer: Answer) -> frozenset[str]:
        return frozenset(answer)

    def restrict(self, answer: Answer, options: Sequence[str]) -> Answer:
        return [name for name in options if name in answer]

    def score(self, answer: Answer, expected: Answer, options: Sequence[str]) -> dict[str, bool]:
        return {name: (name in answer) == (name in expected) for name in options}

    def nearness(self, one: Answer, other: Answer) -> float:
        return f1(set(one), set(other))

    def describe(self, answer: Answer, options: Sequence[Option], data: Record) -> str:
        return joined(quoted(option.title) for option in options if option.name in answer) or quoted(
            gettext(NONE_TITLE)
        )

    def describe_parts(self, answer: Answer, options: Sequence[Option], data: Record) -> list[str]:
        titles = {option.name: option.title for option in options}
        return [titles.get(name, name) for name in answer]

    def to_cell(self, answer: Answer) -> str:
        return "|".join(answer) or NONE

    def from_cell(self, text: str, options: Sequence[Option], data: Record) -> object:
        names = _spellings(tuple(options))
        chosen = sorted({part.strip() for part in text.split("|")} - {""}) or [NONE]
        return [names.get(choice) or names.get(spelling(choice), choice) for choice in chosen]

    def task_data(self, data: Record, options: Sequence[Option]) -> Record:
        # The editor expands `$word` in `value` but not in `html`, so only names go into `value`.
        choices = [
            {"value": option.name, "alias": option.name, "html": escape(option.title)}
            | ({"hotkey": str(key)} if key < 10 else {})
            for key, option in enumerate(options, 1)
        ]
        if self.allow_none and all(option.name != NONE for option in options):
            choices.append({"value": NONE, "alias": NONE, "html": escape(gettext(NONE_TITLE)), "hotkey": "0"})
        return {"html": self.render(data), "options": choices}

    def to_result(self, answer: Answer, data: Record) -> list[Record]:
        return [
            {
                "from_name": "answer",
                "to_name": "shown",
                "type": "choices",
                "value": {"choices": answer or [NONE]},
            }
        ]

    def from_result(self, result: list[Record]) -> object:
        chosen = [name for part in result if part["type"] == "choices" for name in part["value"]["choices"]]
        if not chosen and self.allow_none:
            raise AnswerError(gettext("Choose an option, or “{none}”.", none=gettext(NONE_TITLE)))
        if not chosen:
            raise AnswerError(gettext("Choose an option."))
        return chosen

    def random_parts(self, rng: random.Random, count: int, options: Sequence[str], data: Record) -> list[object]:
        return rng.choices(options, k=count)


@functools.cache
def _spellings(options: tuple[Option, ...]) -> dict[str, str]:
    """Map the ways in which a platform may spell each option, such as `[LIVED_IN]` or its title, to its name."""
    pairs = {(spelling(text), option.name) for option in options for text in (option.name, option.title)}
    times = Counter(text for text, _ in pairs)
    unambiguous = {text: name for text, name in pairs if text and times[text] == 1}
    return {NONE: NONE} | unambiguous | {option.name: option.name for option in options}
