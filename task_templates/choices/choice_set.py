"""The question and the labels of a project, as its labels.toml defines them."""

from __future__ import annotations

from typing import Final, Self

from pydantic import Field, model_validator

from gated import advice, spelling, translatable
from task_templates.shared.label_sets import Choice, LabelSet, Multiple, Title, exclusive

QUESTION: Final = translatable("Which of these fits the text?")
TAKEN: Final = frozenset({"id", "labels", "label", "explanation", "subject", "object"})


class ChoiceSet(LabelSet):
    """`texts` gives the fields that workers see, in order, each with its heading.

    With `highlights`, an item's `subject` and `object` are marked in its `text`, and `question` can name them
    as `{subject}` and `{object}`.
    """

    title: Title = "Choices"
    question: str = Field(QUESTION, title="Question")
    multiple: Multiple = True
    allow_none: bool = Field(True, title="Offer “None of these”")
    highlights: bool = Field(
        False,
        title="Highlight two terms in the text",
        description="The question can then name them as {subject} and {object}.",
    )
    texts: dict[str, str] = Field(
        default_factory=lambda: {"text": ""},
        title="Texts that workers see",
        description="A line for each: its column's name, a colon and any heading. One must be called text.",
    )
    labels: list[Choice] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        exclusive(self.labels)
        if "text" not in self.texts:
            mend = advice(command="Import its column with --column text=NAME", console="Name its column at the upload")
            raise ValueError(f"one of the texts must be called text. {mend}")
        if taken := TAKEN.intersection(map(spelling, self.texts)):
            raise ValueError(f"none of the texts can be called {min(taken)}, which has another use. Rename it")
        if not self.highlights and ("{subject}" in self.question or "{object}" in self.question):
            mend = advice(command="Set highlights = true", console="Reword it, or tick “Highlight two terms”")
            raise ValueError(f"the question names {{subject}} or {{object}}. {mend}")
        return self
