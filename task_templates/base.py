"""Bases for templates: one that starts from a label set, and one that asks a single question about a text."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import Field

from gated import (
    Record,
    Row,
    Section,
    Shape,
    Stage,
    Template,
    read_rows,
    translated_set,
    validate,
)
from task_templates.shared import label_sets
from task_templates.shared.highlights import paragraph
from task_templates.shared.label_sets import LABELS_FILE, LabelSet

S = TypeVar("S", bound=Section)


class LabelSetTemplate(Template, Generic[S]):
    """A template whose projects start from a label set: one TOML file with the wording, tutorial and gold.

    `default_set` is the file that `gated init` takes, and its neighbours can be chosen by name. Sample items lie
    beside a set, in a JSON Lines file of the same name. `set` is the project's labels.toml, read as `set_model`.
    """

    default_set: ClassVar[Path]
    set_model: type[S]

    def __init__(self, settings: Any, files: Mapping[str, str]) -> None:
        super().__init__(settings, files)
        self.set: S = validate(self.set_model, translated_set(label_sets.labels_table(files)), LABELS_FILE)

    @classmethod
    def installed_sets(cls) -> Mapping[str, Path]:
        """Give the file of each set that can be chosen by name."""
        return {path.stem: path for path in cls.default_set.parent.glob("*.toml")}

    @classmethod
    def label_sets(cls) -> list[str]:
        paths = cls.installed_sets()
        return sorted(paths, key=lambda name: (paths[name] != cls.default_set, name))

    @classmethod
    def starter_files(cls, label_set: str | None) -> dict[str, str]:
        return label_sets.starter_files(*cls._locate(label_set))

    @classmethod
    def sample(cls, label_set: str | None) -> Iterable[Record]:
        return label_sets.sample_items(cls._locate(label_set)[0])

    @classmethod
    def _locate(cls, name: str | None) -> tuple[Path, bool]:
        return label_sets.locate(name, cls.installed_sets()) if name else (cls.default_set, True)


class TextSet(LabelSet):
    """The labels.toml of a `TextTemplate`."""

    question: str = Field("", title="Question")


class TextTemplate(LabelSetTemplate[TextSet]):
    """One question about each item's `text`. A subclass gives `answer_field`, `default_set` and `control`."""

    set_model = TextSet

    def __init__(self, settings: Any, files: Mapping[str, str]) -> None:
        super().__init__(settings, files)
        own, shape = self.set, self.control()
        self.stages = [Stage(self.answer_field, own.title, shape, own.options, own.guidance, shape.has_right_answer)]

    @abstractmethod
    def control(self) -> Shape:
        """Make the control in which workers answer. `render` writes the item for those that show HTML."""

    def render(self, data: Record) -> str:
        """Write the text and the question as HTML."""
        return f'{paragraph(data["text"])}<p class="gi-ask" dir="auto">{escape(self.set.question)}</p>'

    def read(self, path: Path, columns: Mapping[str, str]) -> Iterator[Row]:
        return read_rows(path, (*self.columns, self.answer_field, "explanation"), columns)

    def parse(self, fields: Record) -> Record:
        label_sets.checked_text(fields)
        return dict(fields)

    def parse_gold(self, fields: Record) -> Record:
        record, stage = super().parse_gold(fields), self.stages[0]
        value, data = record[self.answer_field], self.content(record)
        if isinstance(value, str):
            value = stage.shape.from_cell(value, stage.options, data)
        return record | {self.answer_field: stage.shape.clean(value, stage.names, data)}

    def content(self, record: Record) -> Record:
        return {"text": record["text"]}
