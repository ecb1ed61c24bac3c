"""One stage, in which every relation of the set is offered for each entity pair."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from gated import (
    InputError,
    Record,
    Row,
    Source,
    Stage,
    Writer,
    advice,
    data_file,
    data_files,
    parse_toml,
    read_documents,
    read_text,
)
from task_templates.base import LabelSetTemplate
from task_templates.controls import Choices, MultipleChoice, SingleChoice
from task_templates.relations import pairs, studio_json, tacred
from task_templates.relations.pair_files import PairReader
from task_templates.relations.relation_set import RelationSet
from task_templates.shared import label_sets


class Relations(LabelSetTemplate[RelationSet]):
    """Relation annotation as in Liu et al. 2016, with any relation set."""

    answer_field = "relations"
    columns = pairs.COLUMNS
    defaults: ClassVar[Mapping[str, Any]] = {"candidates": {}, "facts": {}}
    default_set = data_file("relations", "person-location")
    set_model = RelationSet
    can_relabel = True

    def __init__(self, settings: Any, files: Mapping[str, str]) -> None:
        if "clusters" in label_sets.labels_table(files) and "clusters" not in self.set_model.model_fields:
            mend = advice(
                command="Use it with --template relations-clustered.",
                console="Use it in a new project of the kind “Relations clustered”.",
            )
            raise InputError(f"This relation set has clusters. {mend}")
        super().__init__(settings, files)
        self.options = tuple(relation.option for relation in self.set.relations)
        self.spellings = [text for option in self.options for text in (option.name, option.title)]
        self.shape = self.control(self.set.exclusive)
        self.stages = self.make_stages()

    def control(self, exclusive: Iterable[tuple[str, str]]) -> Choices:
        """Make the control in which relations are chosen, given the pairs that cannot both hold."""
        return (MultipleChoice if self.set.multiple else SingleChoice)(self.render, exclusive=exclusive)

    def make_stages(self) -> Sequence[Stage]:
        """Divide the relations among stages."""
        return [Stage("relations", self.set.title, self.shape, self.options, self.set.guidance)]

    @classmethod
    def installed_sets(cls) -> Mapping[str, Path]:
        return data_files("relations")

    @classmethod
    def label_sets(cls) -> list[str]:
        clustered, paths = "clusters" in cls.set_model.model_fields, cls.installed_sets()
        return [n for n in super().label_sets() if ("clusters" in parse_toml(read_text(paths[n]), n)) == clustered]

    def read(self, path: Path, columns: Mapping[str, str]) -> Iterator[Row]:
        return self.pair_reader().split(read_documents(Source(path, self.columns, columns, self.spellings)))

    def pair_reader(self, any_types: bool = False) -> PairReader:
        """Give what turns a file's rows into pairs for this relation set."""
        return PairReader(self.set.relations, self.spellings, any_types)

    def parse(self, fields: Record) -> Record:
        return pairs.parse_pair(fields)

    def parse_gold(self, fields: Record) -> Record:
        record = super().parse_gold(fields)
        return record | {"relations": label_sets.known_answer(record["relations"], self.stages[0], record)}

    def content(self, record: Record) -> Record:
        return pairs.visible(record)

    def flatten(self, record: Record) -> Record:
        return pairs.flatten_pair(record)

    def writers(self) -> Mapping[str, Writer]:
        return {"tacred": tacred.write_tacred, "label-studio": studio_json.write_studio_tasks}

    def render(self, data: Record) -> str:
        """Write a question as HTML."""
        return pairs.question(data, self.set.subject, self.set.object, self.set.question)
