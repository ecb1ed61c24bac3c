"""A stage for each subset of the labels, and an item in every one of them (Rothwell et al. 2015)."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

from gated import (
    Answer,
    InputError,
    LabelIntent,
    Record,
    Row,
    Section,
    Stage,
    Task,
    Writer,
    setting,
    spelling,
    validate,
)
from task_templates.base import LabelSetTemplate
from task_templates.controls.spans import Spans
from task_templates.entities import formats
from task_templates.entities.merging import merge
from task_templates.entities.relabelling import with_subsets_kept
from task_templates.entities.tag_set import TagSet
from task_templates.shared import label_sets, span_fields
from task_templates.shared.span_files import read_texts


class Settings(Section):
    labels_per_stage: int = setting(3, "The most labels in a subset that labels.toml does not lay out itself.", ge=1)
    conflicts: Literal["resolve", "manager"] = setting(
        "resolve", "Where spans of two subsets overlap, keep the longer or surer one, or ask the manager."
    )


class Entities(LabelSetTemplate[TagSet]):
    """Span tagging, in which a worker learns a few labels at a time."""

    Settings = Settings
    defaults: ClassVar[Mapping[str, Any]] = {"spread_workers": {}}
    answer_field = "spans"
    columns = span_fields.COLUMNS
    default_set = Path(__file__).parent / "sets" / "names.toml"
    set_model = TagSet
    can_relabel = True

    def __init__(self, settings: Any, files: Mapping[str, str]) -> None:
        super().__init__(settings, files)
        options = {label.name: label.option for label in self.set.labels}
        subsets = self.set.divided(settings.labels_per_stage)
        self.names, self.shape = list(options), Spans()
        self.subsets = {subset.name: subset for subset in subsets}
        if len(self.subsets) < len(subsets):
            raise InputError(f"{label_sets.LABELS_FILE}: names such as subset-1 are taken. Rename that subset.")
        self.placing = {subset.name: subset.when for subset in subsets}
        self._whole = Stage("", self.set.title, self.shape, tuple(options.values()), self.set.guidance)
        self.stages = []
        for subset in subsets:
            own = tuple(option for name, option in options.items() if name in subset.labels)
            title = subset.title or ", ".join(option.title for option in own)
            self.stages.append(Stage(subset.name, title, self.shape, own, self.set.guidance))
        self._spellings = {
            spell(text): option.name
            for spell in (lambda text: spelling(span_fields.entity_type(text)), spelling, str)
            for option in options.values()
            for text in (option.title, option.name)
        }

    @classmethod
    def sample(cls, label_set: str | None) -> Iterable[Record]:
        return map(span_fields.parse_tagged, super().sample(label_set))

    def read(self, path: Path, columns: Mapping[str, str]) -> Iterator[Row]:
        return read_texts(path, self.columns, columns)

    def parse(self, fields: Record) -> Record:
        return span_fields.parse_tagged(fields)

    def parse_gold(self, fields: Record) -> Record:
        record = super().parse_gold(fields)
        spans = [span | {"label": self._own_name(span["label"])} for span in record["spans"]]
        return record | {"spans": self.shape.clean(spans, self.names, record)}

    def content(self, record: Record) -> Record:
        return {"text": record["text"]}

    def place(self, record: Record) -> Sequence[str]:
        return [name for name, subset in self.subsets.items() if subset.applies(record)]

    def expected(self, record: Record, stage: Stage) -> Answer:
        subset = self.subsets.get(stage.name)
        return super().expected(record, stage) if subset is None or subset.applies(record) else None

    def fit_labels(self, files: Mapping[str, str], intent: LabelIntent, begun: bool) -> Mapping[str, str]:
        if not begun:
            return {}
        name, most = label_sets.LABELS_FILE, self.settings.labels_per_stage
        labels = validate(TagSet, label_sets.labels_table(files), name)
        return {name: with_subsets_kept(files[name], labels, [*self.subsets.values()], most, intent)}

    def question(self, record: Record) -> Stage:
        return self._whole

    def label(self, record: Record, tasks: Sequence[Task]) -> Record | None:
        spans, overruled = merge(tasks, self.names)
        if not overruled:
            return {"spans": spans}
        return {"spans": spans, "overruled": overruled} if self.settings.conflicts == "resolve" else None

    def detail(self, tasks: Sequence[Task]) -> Record:
        candidates = [task.detail["soft_label"] for task in tasks if "soft_label" in task.detail]
        soft = {"soft_label": _in_order(itertools.chain(*candidates))} if candidates else {}
        if all(task.state == "settled" for task in tasks) and self.label({}, tasks):
            return soft
        agreed = [span for task in tasks for span in task.label or task.detail.get("agreed", ())]
        return soft | {
            "agreed": _in_order(agreed),
            "open": [name for task in tasks for name in task.detail.get("open", ())],
            "tie": any(task.detail.get("tie") for task in tasks),
        }

    def writers(self) -> Mapping[str, Writer]:
        return {"conll": formats.write_conll, "spacy": formats.write_spacy, "label-studio": formats.write_studio}

    def _own_name(self, label: str) -> str:
        """Find the project's name for a file's label, so that `PER` can stand for `person`."""
        spellings = (label, spelling(label), spelling(span_fields.entity_type(label)))
        return next((self._spellings[text] for text in spellings if text in self._spellings), label)


def _in_order(spans: Iterable[Record]) -> list[Record]:
    return sorted(spans, key=lambda span: (span["start"], span["end"]))
