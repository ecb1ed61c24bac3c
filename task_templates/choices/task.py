"""One stage, in which every label of the set is offered for each item."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path
from typing import Any, ClassVar, Final

from gated import (
    Document,
    Record,
    Row,
    Source,
    Stage,
    Writer,
    gettext,
    read_documents,
)
from task_templates.base import LabelSetTemplate
from task_templates.choices import formats
from task_templates.choices.choice_set import QUESTION, ChoiceSet
from task_templates.controls import MultipleChoice, SingleChoice
from task_templates.relations import pairs
from task_templates.relations.pair_files import PairReader
from task_templates.shared import agreeing, label_rows, label_sets
from task_templates.shared.highlights import paragraph

CROWDFLOWER_COLUMNS: Final = ("_unit_id", "sentence", "term1", "b1", "e1", "term2", "b2", "e2")


class ChoiceTask(LabelSetTemplate[ChoiceSet]):
    """Workers classify a text, or tick the labels that fit it.

    Their disagreement is kept as soft labels (CrowdTruth, Dumitrache et al.).
    """

    answer_field = "labels"
    columns = ("id", "text", "labels", "label", "explanation")
    defaults: ClassVar[Mapping[str, Any]] = {"aggregation": {"method": "crowdtruth"}, "soft_labels": {}}
    default_set = Path(__file__).with_name("sets") / "medical.toml"
    plain_set = "classify-a-text"
    set_model = ChoiceSet
    can_relabel = True

    def __init__(self, settings: Any, files: Mapping[str, str]) -> None:
        super().__init__(settings, files)
        own = self.set
        control = MultipleChoice if own.multiple else SingleChoice
        shape = control(self.render, allow_none=own.allow_none, exclusive=label_sets.exclusive(own.labels))
        self.stages = [Stage("choices", own.title, shape, own.options, own.guidance)]

    def read(self, path: Path, columns: Mapping[str, str]) -> Iterator[Row]:
        marks = (*pairs.FLAT, *pairs.ROLES) if self.set.highlights else ()
        known = (*self.columns, *self.set.texts, *marks, *CROWDFLOWER_COLUMNS)
        labels = [text for option in self.stages[0].options for text in (option.name, option.title)]
        may_be_empty = self.set.multiple and self.set.allow_none
        for row in read_documents(Source(path, known, columns, labels)):
            if not isinstance(row.fields, Document):
                yield row
            elif self.set.highlights and any(one.relations and not one.labels for one in row.fields.annotations):
                yield from PairReader((), labels, any_types=True, field="labels").split([row])
            else:
                yield label_rows.labelled(
                    agreeing.noted(row, "spans", "relations"), ("labels", "label"), labels, may_be_empty
                )

    def parse(self, fields: Record) -> Record:
        record = dict(fields)
        if "text" not in record and "sentence" in record and "sentence" not in self.set.texts:
            record["text"] = record.pop("sentence")
        for name in self.set.texts:
            label_sets.checked_text(record, name)
        named = any(record.get(name) not in (None, "") for name in (*pairs.ROLES, *pairs.FLAT))
        if self.set.highlights and (named or pairs.MARK.search(record["text"])):
            return pairs.parse_pair(record)
        return record

    def parse_gold(self, fields: Record) -> Record:
        if "label" in fields and "labels" not in fields:
            fields = {"labels" if name == "label" else name: value for name, value in fields.items()}
        record = super().parse_gold(fields)
        given = record["labels"]  # JSON may give the points of a scale as numbers
        names = [str(name) for name in given] if isinstance(given, list) else str(given)
        return record | {"labels": label_sets.known_answer(names, self.stages[0], record)}

    def content(self, record: Record) -> Record:
        texts = {name: record.get(name, "") for name in self.set.texts}
        return texts | pairs.visible(record) if self._has_highlights(record) else texts

    def flatten(self, record: Record) -> Record:
        return pairs.flatten_pair(record) if self._has_highlights(record) else record

    def writers(self) -> Mapping[str, Writer]:
        return {"label-studio": formats.write_studio_tasks}

    def render(self, data: Record) -> str:
        """Write the texts under their headings, and then the question."""
        marked, parts = self._has_highlights(data), []
        for name, heading in self.set.texts.items():
            parts.append(f'<p class="gi-ask" dir="auto">{escape(heading)}</p>' if heading else "")
            parts.append(pairs.highlighted(data) if marked and name == "text" else paragraph(str(data[name])))
        question = gettext(QUESTION) if self.set.question == QUESTION else self.set.question
        return "".join(parts) + pairs.ask(question, data if marked else None)

    def _has_highlights(self, record: Record) -> bool:
        return self.set.highlights and isinstance(record.get("subject"), dict)
