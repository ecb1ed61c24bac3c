"""Workers write variants for scenarios, and other workers check them (Rothwell et al. 2015).

An item is a scenario, or else a variant: a `text` with the `scenario` that it was written for.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any, ClassVar, Final, Literal, get_args

from pydantic import Field

from gated import (
    Answer,
    Record,
    Row,
    Section,
    Stage,
    Task,
    current_language,
    gettext,
    setting,
    translatable,
)
from task_templates.base import LabelSetTemplate
from task_templates.controls import MultipleChoice, SingleChoice, Written
from task_templates.elicitation import dictionary, rounds
from task_templates.elicitation.rounds import SPELLING, VALIDATE, WRITE
from task_templates.shared import label_sets
from task_templates.shared.highlights import paragraph
from task_templates.shared.soft_labels import joined_soft_label
from task_templates.shared.span_files import read_texts
from task_templates.words import translated

ASK: Final = translatable("What would you say?")
PLUGINS: Final = ("variants", "own_text", "repeats", "paste", "captcha", "spelling", "writer_gate", "spread_workers")


class Settings(Section):
    variants: int = setting(5, "How many variants are written for a scenario, each by another worker.", ge=1, le=100)
    max_characters: int = setting(300, "The longest variant that is taken.", ge=1, le=5_000)
    language: dictionary.Language | Literal["project", "none"] = setting(
        "project",
        'The dictionary that finds suspected misspellings. "project" is that of the project\'s language, if there is '
        'one. With "none", spelling is not checked.',
    )
    known_words: list[str] = setting([], "Words that are never suspected, such as the names of your products.")


class Reworded(label_sets.Label):
    """One of the options of the two checks."""

    name: Literal["fits", "off_topic", "spelt_right", "misspelt"]


class Wording(Section):
    """A project's labels.toml. `labels` give the options of the two checks other titles and definitions."""

    title: str = "Variants"
    ask: str = ASK
    guidance: dict[Literal["write", "validate", "spelling"], str] = Field(default_factory=dict)
    labels: list[Reworded] = Field(default_factory=list)


class Elicitation(LabelSetTemplate[Wording]):
    """Open text, where checks by other workers stand in for gold."""

    Settings = Settings
    defaults: ClassVar[Mapping[str, Any]] = {name: {} for name in PLUGINS} | {"adaptive_votes": {"min_votes": 2}}
    answer_field = "verdict"
    columns = ("id", "text", "scenario", "verdict", "explanation")
    default_set = Path(__file__).parent / "sets" / "assistant.toml"
    set_model = Wording

    def __init__(self, settings: Any, files: Mapping[str, str]) -> None:
        super().__init__(settings, files)
        own = current_language().code.partition("-")[0] if settings.language == "project" else settings.language
        self._dictionary = next((code for code in get_args(dictionary.Language) if code == own), None)
        self._known = dictionary.words(" ".join(settings.known_words))
        guidance: Mapping[Any, str] = self.set.guidance
        reworded = {label.option.name: label.option for label in self.set.labels}
        options = {
            name: tuple(reworded.get(o.name) or translated(o) for o in pair) for name, pair in rounds.OPTIONS.items()
        }
        written = Written(self._render_scenario, settings.max_characters)
        either = SingleChoice(self._render_variant, allow_none=False)
        self.stages = [
            Stage(WRITE, "Writing", written, (), guidance.get(WRITE, ""), checked=False, votes=settings.variants),
            Stage(VALIDATE, "Checking the meaning", either, options[VALIDATE], guidance.get(VALIDATE, "")),
        ]
        if self._dictionary:
            self.stages.append(
                Stage(SPELLING, "Checking the spelling", either, options[SPELLING], guidance.get(SPELLING, ""))
            )
        opposites = [(first.name, second.name) for first, second in options.values()]
        both = MultipleChoice(self._render_variant, allow_none=False, exclusive=opposites)
        self._whole = Stage("", self.set.title, both, options[VALIDATE] + options[SPELLING])

    def question(self, record: Record) -> Stage:
        return self._whole if "scenario" in record else self.stages[0]

    def read(self, path: Path, columns: Mapping[str, str]) -> Iterator[Row]:
        return read_texts(path, self.columns, columns)

    def parse(self, fields: Record) -> Record:
        record = {name: value for name, value in fields.items() if value not in (None, "") or name != "scenario"}
        if "text" not in record and "scenario" in record:
            record["text"] = record.pop("scenario")
        label_sets.checked_text(record)
        if "scenario" in record:
            label_sets.checked_text(record, "scenario")
        return record

    def parse_gold(self, fields: Record) -> Record:
        record = super().parse_gold(fields)
        if "scenario" not in record:
            raise ValueError("it needs both a `scenario` and the `text` of a variant: writing has no right answer")
        if not (verdict := label_sets.known_labels(record["verdict"], self._whole.options)):
            raise ValueError(f"its verdict is empty. Give one or two of: {', '.join(self._whole.names)}")
        return record | {"verdict": self._whole.shape.clean(verdict, self._whole.names, record)}

    def content(self, record: Record) -> Record:
        return {name: record[name] for name in ("text", "scenario") if name in record}

    def view(self, record: Record, stage: Stage) -> Record:
        return self.content(record) | ({"suspects": self.suspects(record)} if stage.name == SPELLING else {})

    def place(self, record: Record) -> Sequence[str]:
        return (VALIDATE if "scenario" in record else WRITE,)

    def expected(self, record: Record, stage: Stage) -> Answer:
        if stage.name == WRITE or "scenario" not in record or not (answer := super().expected(record, stage)):
            return None
        return answer if stage.name != SPELLING or self.suspects(record) else None

    def label(self, record: Record, tasks: Sequence[Task]) -> Record | None:
        return {"verdict": [name for task in tasks if task.stage != WRITE for name in task.label]}

    def detail(self, tasks: Sequence[Task]) -> Record:
        return super().detail(tasks) | joined_soft_label(tasks)

    def keeps(self, labelled: Record) -> bool:
        return "scenario" in labelled and not any(fault in labelled["verdict"] for fault in rounds.FAULTS)

    def suspects(self, variant: Record) -> list[list[int]]:
        """Find the words of a variant that may be misspelt. The scenario's own words are not."""
        if not self._dictionary:
            return []
        allowed = self._known | dictionary.words(variant["scenario"])
        return dictionary.suspects(variant["text"], self._dictionary, allowed)

    def _render_scenario(self, data: Record) -> str:
        question = gettext(ASK) if self.set.ask == ASK else self.set.ask
        return f'{paragraph(data["text"])}<p class="gi-ask" dir="auto">{escape(question)}</p>'

    def _render_variant(self, data: Record) -> str:
        heading = escape(gettext("Scenario:"))
        scenario = f'<p class="gi-ask"><b>{heading}</b> <bdi>{escape(data["scenario"])}</bdi></p>'
        variant = paragraph(data["text"], ((start, end, "e2") for start, end in data.get("suspects", ())))
        if "suspects" in data:
            question = gettext("Are the highlighted words spelt correctly?")
        else:
            question = gettext("Does it fit the scenario?")
        return f'{scenario}{variant}<p class="gi-ask">{escape(question)}</p>'
