"""One stage, in which three workers judge each entity in its paragraph (Sayeed et al. 2010, section 3.3)."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any, ClassVar, Final, Self

from pydantic import Field, model_validator

from gated import (
    Answer,
    Consensus,
    InputError,
    Option,
    Record,
    Row,
    Section,
    Stage,
    Task,
    gettext,
    setting,
    spelling,
    translatable,
)
from task_templates.base import LabelSetTemplate
from task_templates.controls import NONE, SingleChoice
from task_templates.entity_check import hooks, mentions
from task_templates.shared import label_sets
from task_templates.shared.highlights import paragraph
from task_templates.shared.rows import expanded
from task_templates.shared.span_fields import entity_type
from task_templates.shared.span_files import read_texts
from task_templates.words import translated

NEITHER: Final = "neither"
DONT_KNOW: Final = Option(
    "dont_know",
    translatable("Don't know"),
    translatable("You have read the whole paragraph, and it gives no way to tell."),
    abstains=True,
)
NEITHER_MEANS: Final = translatable(
    "The highlighted words are not a name, are the name of something else, or are not exactly the name: "
    "they take in other words or leave part of it out."
)
OTHER_TYPE: Final = "entities are of types that task.types leaves out"


class Settings(Section):
    types: list[str] = setting([], "The types to check, from labels.toml. With none, those that are not `optional`.")


class Type(label_sets.Label):
    """A type of entity. `tags` are further names that taggers have for it."""

    tags: list[str] = Field(default_factory=list)
    optional: bool = False


class TypeSet(label_sets.LabelSet):
    """A project's labels.toml."""

    title: label_sets.Title = "Entities"
    labels: list[Type] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        own = (label.name for label in self.labels)
        label_sets.refuse_repeats([*own, NEITHER, DONT_KNOW.name], "labels (with the two that are always offered)")
        return self


class TypeChoice(SingleChoice):
    """One type, "neither" or "don't know". Workers who do not know decide nothing."""

    def clean(self, value: object, options: Sequence[str], data: Record) -> Answer:
        return super().clean(NEITHER if value in ([], NONE, [NONE]) else value, options, data)

    def consensus(self, answers: Sequence[Answer], needed: int) -> Consensus:
        agreed = super().consensus(answers, needed)
        return Consensus([], agreed.confidence, agreed.label) if agreed.label == [DONT_KNOW.name] else agreed


class EntityCheck(LabelSetTemplate[TypeSet]):
    """Verification of a tagger's output. Workers never see the type that it gave."""

    Settings = Settings
    defaults: ClassVar[Mapping[str, Any]] = {
        "votes": 3,
        "aggregation": {"enabled": False},
        "filter_capitals": {},
        "filter_majority": {},
        "filter_verbs": {},
        "entity_report": {},
    }
    hookspecs = (hooks,)
    answer_field = "verdict"
    columns = mentions.COLUMNS
    default_set = Path(__file__).parent / "sets" / "business.toml"
    set_model = TypeSet

    def __init__(self, settings: Any, files: Mapping[str, str]) -> None:
        super().__init__(settings, files)
        self._names = {
            spelling(spell(tag)): label.name
            for spell in (entity_type, str)
            for label in self.set.labels
            for tag in (*label.tags, label.title, label.name)
            if tag
        }
        chosen = [self.own_type(name) for name in settings.types]
        checked = [label for label in self.set.labels if (label.name in chosen if chosen else not label.optional)]
        if None in chosen or not checked:
            names = ", ".join(label.name for label in self.set.labels)
            raise InputError(f"task.types must be some of {names}. Define any other type in {label_sets.LABELS_FILE}.")
        self.types = [label.name for label in checked]
        neither = Option(
            NEITHER, gettext("Neither") if len(checked) == 2 else gettext("None of these"), gettext(NEITHER_MEANS)
        )
        options = (*(label.option for label in checked), neither, translated(DONT_KNOW))
        shape = TypeChoice(self.render, allow_none=False)
        self.stages = [Stage("check", self.set.title, shape, options, self.set.guidance)]

    def own_type(self, tag: str | None) -> str | None:
        """Find the name in labels.toml for a tagger's type."""
        return self._names.get(spelling(tag or "")) or self._names.get(spelling(entity_type(tag or "")))

    def known_verdict(self, value: object) -> str:
        """Read a known answer. A type that is not being checked comes to "neither"."""
        names = label_sets.label_list(value) or [NEITHER]
        name = NEITHER if spelling(names[0]) == NEITHER else self.own_type(names[0])
        if len(names) > 1 or name is None:
            raise ValueError(f"its verdict must be one of {', '.join(self.types)} and {NEITHER}")
        return name if name in self.types else NEITHER

    @classmethod
    def sample(cls, label_set: str | None) -> Iterator[Record]:
        for record in map(mentions.parse_mention, super().sample(label_set)):
            yield record | {"verdict": label_sets.label_list(record.get("verdict", []))}

    def read(self, path: Path, columns: Mapping[str, str]) -> Iterator[Row]:
        for row in read_texts(path, self.columns, columns, any_span=True):
            if not isinstance(row.fields, dict) or mentions.names_one(row.fields) or "verdict" in row.fields:
                yield row
                continue
            if row.no_answer and "spans" not in row.fields:
                yield row._replace(fields=None, why_none=row.no_answer)
                continue
            for one in expanded(row._replace(why_none="rows have no entity"), mentions.mentions_of):
                wanted = not isinstance(one.fields, dict) or self.own_type(one.fields["entity"]["type"]) in self.types
                yield one if wanted else one._replace(fields=None, why_none=OTHER_TYPE)

    def parse(self, fields: Record) -> Record:
        return mentions.parse_mention(fields)

    def parse_gold(self, fields: Record) -> Record:
        record = super().parse_gold({name: value for name, value in fields.items() if (name, value) != ("verdict", "")})
        return record | {"verdict": [self.known_verdict(record["verdict"])]}

    def content(self, record: Record) -> Record:
        text, start, end = record["text"], record["entity"]["start"], record["entity"]["end"]
        return {"text": text, "entity": {"start": start, "end": end, "text": text[start:end]}}

    def expected(self, record: Record, stage: Stage) -> Answer:
        return [self.known_verdict(record["verdict"])]

    def label(self, record: Record, tasks: Sequence[Task]) -> Record | None:
        return None if self.stages[0].abstains(tasks[0].label) else {"verdict": tasks[0].label}

    def flatten(self, record: Record) -> Record:
        entity = record["entity"] | {"text": self.content(record)["entity"]["text"]}
        return record | {"entity": entity.pop("text")} | {f"entity_{part}": value for part, value in entity.items()}

    def render(self, data: Record) -> str:
        """Show the paragraph, and under it the question, which repeats the entity for those who see no colour."""
        entity = data["entity"]
        text = paragraph(data["text"], [(entity["start"], entity["end"], "e1")])
        named = f'<mark class="e1" dir="auto">{escape(entity["text"])}</mark>'
        question = escape(gettext("What is {entity} here?")).replace("{entity}", named)
        return f'{text}<p class="gi-ask">{question}</p>'
