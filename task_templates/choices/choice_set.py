"""The question and the labels of a project, as its labels.toml defines them."""

from __future__ import annotations

from typing import Final, Self

from pydantic import Field, model_validator

from gated import Section, spelling
from task_templates.shared.label_sets import Label
from task_templates.shared.own_sets import refuse_repeats

TAKEN: Final = frozenset({"id", "labels", "label", "explanation", "subject", "object"})


class Choice(Label):
    """A label. `excludes` names the labels that cannot hold together with it."""

    excludes: list[str] = Field(default_factory=list)


class ChoiceSet(Section):
    """`texts` gives the fields that workers see, in order, each with its heading.

    With `highlights`, an item's `subject` and `object` are marked in its `text`, and `question` can name them
    as `{subject}` and `{object}`.
    """

    title: str = "Choices"
    question: str = "Which of these fits the text?"
    guidance: str = ""
    multiple: bool = True
    allow_none: bool = True
    highlights: bool = False
    texts: dict[str, str] = Field(default_factory=lambda: {"text": ""})
    labels: list[Choice] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        names = [label.name for label in self.labels]
        refuse_repeats(names, "labels")
        for label in self.labels:
            if unknown := set(label.excludes) - (set(names) - {label.name}):
                raise ValueError(f"{label.name} excludes {min(unknown)}, which is not another label of this set")
        if "text" not in self.texts:
            raise ValueError("one of the [texts] must be called text. Import its column with --column text=NAME")
        if taken := TAKEN.intersection(map(spelling, self.texts)):
            raise ValueError(f"none of the [texts] can be called {min(taken)}, which has another use. Rename it")
        if not self.highlights and ("{subject}" in self.question or "{object}" in self.question):
            raise ValueError("the question names {subject} or {object}. Set highlights = true")
        return self

    @property
    def exclusive(self) -> list[tuple[str, str]]:
        return [(label.name, other) for label in self.labels for other in label.excludes]
