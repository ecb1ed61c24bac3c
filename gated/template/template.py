"""What a kind of task has to say: its stages, its items and their labels."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, TextIO, TypeAlias

from gated.files.rows import Row, answered, read_rows
from gated.models import Answer, Record, Task
from gated.plugins.settings import DEFAULT_PRESET, Section
from gated.template.label_change import LabelIntent
from gated.template.media import MediaFields
from gated.template.shape import Option, Shape

Writer: TypeAlias = Callable[[Iterable[Record], TextIO], None]
"""Writes items to an open file, in one format."""


@dataclass(frozen=True)
class Stage:
    """One kind of question.

    `guidance` is Markdown that stays beside the question, above the definitions. A stage that is not
    `checked` has no gold. `votes` fixes its number of votes, whatever the project's setting. A worker who
    fails one stage of a `group` is kept out of them all.
    """

    name: str
    title: str
    shape: Shape
    options: tuple[Option, ...] = ()
    guidance: str = ""
    checked: bool = True
    votes: int | None = None
    group: str = ""

    @cached_property
    def names(self) -> list[str]:
        return [option.name for option in self.options]

    @cached_property
    def abstentions(self) -> frozenset[str]:
        return frozenset(option.name for option in self.options if option.abstains)

    def abstains(self, answer: Answer) -> bool:
        """Say whether an answer gives no opinion, as "Don't know" does."""
        return bool(self.abstentions) and not self.abstentions.isdisjoint(self.shape.labels(answer))

    def among(self, names: Sequence[str]) -> list[Option]:
        """Pick the options with these names."""
        return [option for option in self.options if option.name in names]


class Template(ABC):
    """A kind of task. A module under the `gated.templates` entry point names its subclass `template`."""

    Settings: ClassVar[type[Section]] = Section
    """The `[task]` table of project.toml."""

    preset: ClassVar[str] = DEFAULT_PRESET
    defaults: ClassVar[Mapping[str, Any]] = {}
    """Settings that lie over the preset and under project.toml."""

    starting_settings: ClassVar[Mapping[str, Any]] = {}
    """Settings, by dotted name, that are written into a new project for which no preset is chosen."""

    plain_set: ClassVar[str | None] = None
    """The installed set whose form of question suits labels that are given by name alone, if not the default."""

    answer_field: ClassVar[str]
    """The field that holds the answer in gold, practice items and labels."""

    columns: Sequence[str] = ("id", "text")
    """Column names by which the header of a table is known."""

    hookspecs: ClassVar[Sequence[ModuleType]] = ()
    """Modules with hooks of the template's own, which plugins may then implement."""

    stock_editor: ClassVar[bool] = False
    """Whether workers get Label Studio's own layout, with its regions panel, undo and drafts, in place of ours."""

    media: MediaFields = MediaFields()
    """The fields of an item that name media. If there are any, `content` passes its result through `media.keyed`."""

    can_relabel: bool = False
    """Whether labels may change once workers have begun. That takes a control whose `rename` reaches every label, and
    an item's label that is nothing but its stages' answers."""

    derived_stages: ClassVar[Sequence[str]] = ()
    """The stages whose options follow from the labels of the others. A change of labels does not name those options."""

    stages: Sequence[Stage]
    placing: object = None
    """JSON on which `place` depends. When it changes, the items that nobody was shown are placed again."""

    def __init__(self, settings: Any, files: Mapping[str, str]) -> None:
        """Read the project's TOML files and any config.xml, given as text by file name, and set `stages`."""
        self.settings = settings

    @classmethod
    @abstractmethod
    def starter_files(cls, label_set: str | None) -> dict[str, str]:
        """Write a new project's labels.toml, tutorial.toml and gold.jsonl, for `gated init --relations`."""

    @classmethod
    @abstractmethod
    def sample(cls, label_set: str | None) -> Iterable[Record]:
        """Give the items of `gated demo`."""

    @classmethod
    def label_sets(cls) -> list[str]:
        """Name the installed sets of labels that `starter_files` takes, the default first."""
        return []

    def placeholders(self) -> Iterable[Record]:
        """Make up items of this project's form, if its files decide that and so no `sample` need fit."""
        return ()

    def summary(self) -> list[str]:
        """Say what a manager should know of how a new project will be scored, in lines that `gated init` prints."""
        return []

    def answer_field_of(self, record: Record) -> str:
        """Name the field that holds this item's answer: `answer_field`, unless items are of several kinds."""
        return self.answer_field

    def unanswered(self, record: Record) -> Record:
        """Give an item without any answer that it came with."""
        field = self.answer_field_of(record)
        return {name: value for name, value in record.items() if name != field}

    def fit_labels(self, files: Mapping[str, str], intent: LabelIntent, begun: bool) -> Mapping[str, str]:
        """Given the files of the next version, whose labels may differ, give the text of any that must follow suit.

        :param begun: whether anyone has answered, so that each label must stay in its stages.
        :raises InputError: if the template cannot make such a change.
        """
        return {}

    def question(self, record: Record) -> Stage:
        """Give the one question whose answer is an item's whole label, for the manager. It need not be a stage."""
        return self.stages[0]

    def read(self, path: Path, columns: Mapping[str, str]) -> Iterator[Row]:
        """Split a file into rows, one for each item."""
        return read_rows(path, self.columns, columns)

    def read_saved(self, path: Path) -> Iterator[Row]:
        """Split the project's own gold file into rows. One with its answer stands, whatever other fields it has."""
        rows = list(read_rows(path, self.columns))
        is_ours = all(
            not isinstance(row.fields, dict) or self.answer_field_of(row.fields) in row.fields for row in rows
        )
        return iter(rows) if is_ours else answered(self.read(path, {}))

    @abstractmethod
    def parse(self, fields: Record) -> Record:
        """Turn a row into an item, keeping unknown fields, or raise ValueError with the cause."""

    def learn_from_gold(self, paths: Sequence[Path], columns: Mapping[str, str]) -> Mapping[str, str]:
        """Learn from files that are being imported as gold. Give the new text of any project files, by name."""
        return {}

    def parse_gold(self, fields: Record) -> Record:
        """Turn a row into a gold or a practice item, or raise ValueError with the cause."""
        record = self.parse(fields)
        if record.get(field := self.answer_field_of(record)) is None:
            raise ValueError(f"it has no `{field}` field, so its answer is not known")
        return record

    @abstractmethod
    def content(self, record: Record) -> Record:
        """Pick out what a worker may see of an item. Items with the same content are the same question."""

    def view(self, record: Record, stage: Stage) -> Record:
        """Give all that a worker sees of an item in a stage. Gold and work must look alike."""
        return self.content(record)

    def text(self, shown: Record) -> str:
        """Put what `content` or `view` gave in words, for lists and searches. By default, this is its `text`."""
        text: str = shown["text"]
        return text

    def place(self, record: Record) -> Sequence[str]:
        """Name the stages in which a new item starts. With none, it goes to the manager."""
        return (self.stages[0].name,)

    def expected(self, record: Record, stage: Stage) -> Answer:
        """Give a gold's right answer in a stage, or None if that stage cannot ask it."""
        return stage.shape.restrict(record[self.answer_field_of(record)], stage.names)

    def verdict(self, gold: Record) -> Record | None:
        """Give the label fields of an item whose answer is known, or None if that answer is no label."""
        field = self.answer_field_of(gold)
        return {field: gold[field]}

    def label(self, record: Record, tasks: Sequence[Task]) -> Record | None:
        """Give the fields of an item's label once all its tasks are settled, or None to ask the manager."""
        return {self.answer_field_of(record): tasks[-1].label}

    def detail(self, tasks: Sequence[Task]) -> Record:
        """Join what an item's tasks say besides their labels, such as what is `agreed` and what is `open`."""
        return {name: value for task in tasks for name, value in task.detail.items()}

    def keeps(self, labelled: Record) -> bool:
        """Say whether a settled item belongs in the `labels` export."""
        return True

    def static_files(self) -> Mapping[str, str]:
        """Name files for workers' browsers, as the hook of this name does. By default, those of the controls."""
        return {name: path for stage in self.stages for name, path in stage.shape.static_files().items()}

    def files_unused_in(self, stage: Stage) -> list[str]:
        """Name the files of other stages' controls, which must not act on this stage's editor."""
        others = {name for other in self.stages for name in other.shape.static_files()}
        return sorted(others - stage.shape.static_files().keys())

    def flatten(self, record: Record) -> Record:
        """Lay out an item as a row of a table that `parse` reads back."""
        return record

    def writers(self) -> Mapping[str, Writer]:
        """Offer export formats for items, by name, beyond JSON Lines and CSV."""
        return {}
