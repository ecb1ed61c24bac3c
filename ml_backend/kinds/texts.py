"""Labels of a whole text, or of several texts together."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Final, Self

import numpy as np

from gated import TEXT_CHARACTERS, Document, Record, Row, Source, read_documents
from ml_backend import results
from ml_backend.arrays import Array
from ml_backend.examples import Example, Pair, Text
from ml_backend.hooks import Prediction
from ml_backend.kind import Kind, by_name
from ml_backend.lexical import composed, text_features
from task_templates.relations import pairs
from task_templates.shared import label_rows
from task_templates.shared.label_sets import label_list
from task_templates.shared.span_files import lines_or_table

if TYPE_CHECKING:
    from ml_backend.calibration import Calibration
    from ml_backend.encoder import Encoder

ANSWER_FIELDS: Final = ("labels", "label", results.FIELD)


@dataclass(frozen=True)
class Texts(Kind):
    """An item is a `Text`, and its answer names labels.

    :param fields: hold the texts. A dot leads into an object, as in `meta.title`.
    :param highlights: whether an item may have a `subject` and an `object` marked in its `text`.
    :param by_control: whether labels answer several questions, and so are named `control: label`.
    :param groups: sets of labels of which every answer has exactly one.
    """

    fields: Sequence[str] = ("text",)
    highlights: bool = False
    by_control: bool = False
    groups: Sequence[Sequence[str]] = ()

    field = "labels"
    most_labels = 2_000
    reads_last_layer = counts_words = True

    def read(self, path: Path, field: str) -> Iterator[Row]:
        marks = (*pairs.FLAT, *pairs.ROLES) if self.highlights else ()
        known = ("id", *self.fields, "sentence", *ANSWER_FIELDS, *marks, *filter(None, [field]))
        for row in read_documents(Source(path, known), lines_or_table):
            is_document = isinstance(row.fields, Document)
            yield label_rows.labelled(row, ANSWER_FIELDS[:2], (), may_be_empty=True) if is_document else row

    def parse(self, fields: Record) -> Record:
        record = results.with_texts(fields, self.fields)
        texts = [results.text_in(record, name) for name in self.fields]
        if not "".join(texts).strip():
            raise ValueError(f"its `{self.fields[0]}` is empty")
        if max(map(len, texts)) > TEXT_CHARACTERS:
            raise ValueError(f"its text is longer than {TEXT_CHARACTERS:,} characters. Split it")
        return pairs.parse_pair(record) if self.highlights and names_a_pair(record) else record

    def item(self, record: Record) -> Text:
        text, *others = (results.text_in(record, name) for name in self.fields)
        is_marked = self.highlights and isinstance(record.get("subject"), dict)
        return Text(text, tuple(others), Pair.of(record) if is_marked else None)

    def answer_field(self, record: Record) -> str:
        if results.is_answered(record):
            return results.FIELD
        return next((name for name in ANSWER_FIELDS if name in record), self.field)

    def answer(self, record: Record, field: str) -> tuple[str, ...]:
        return tuple(sys.intern(composed(name)) for name in self._names(record, field))

    def _names(self, record: Record, field: str) -> Sequence[str]:
        """Read a list, a result list or a cell. Outside `labels` and `distant`, a cell without `|` is one name."""
        value = record[field]
        if entries := results.entries_in(value):
            return results.labels_of(entries, self.by_control)
        if isinstance(value, str) and field not in (self.field, "distant") and not value.startswith("["):
            if not value.strip():
                raise ValueError(f"its `{field}` is blank")
            return [name.strip() for name in value.split("|") if name.strip()]
        if not isinstance(value, str):
            given = value if isinstance(value, list) else [value]
            value = [str(name) if isinstance(name, int | float) else name for name in given]
        return label_list(value)

    def flatten(self, record: Record) -> Record:
        return pairs.flatten_pair(record) if self.highlights and isinstance(record.get("subject"), dict) else record

    def fitted(self, examples: Sequence[Example], labels: Sequence[str]) -> Self:
        answers = {frozenset(example.answer) for example in examples}
        questions: dict[str, set[str]] = {}
        for name in labels:
            questions.setdefault(results.control_of(name) if self.by_control else "", set()).add(name)
        groups = [sorted(group) for group in questions.values() if all(len(group & one) == 1 for one in answers)]
        return replace(self, groups=sorted(groups))

    def describing(self, words: str) -> Text:
        return Text(words, ("",) * (len(self.fields) - 1))

    def lexical(self, item: Text) -> Iterable[list[str]]:
        return (text_features(item),)

    def vectors(self, encoder: Encoder, item: Text) -> Array:
        """Give each text's vectors, the product and difference of the first two's, and the highlighted pair's."""
        parts = [encoder.text(text) for text in (item.text, *item.others)]
        if item.others:
            parts.append(np.array([parts[0][0] * parts[1][0], abs(parts[0][0] - parts[1][0])]))
        if self.highlights:
            parts.append(encoder.pair(item.pair) if item.pair else np.zeros((4, encoder.width)))
        return np.concatenate(parts)

    def cache_key(self, encoder: str) -> str:
        return f"{encoder} of {'marked texts' if self.highlights else 'texts'}"

    def decide(
        self, items: Sequence[Text], probabilities: Array, labels: Sequence[str], calibration: Calibration
    ) -> Iterator[Prediction]:
        """Answer the likeliest label of each group, and any other label from its threshold on."""
        if not self.groups:
            return super().decide(items, probabilities, labels, calibration)
        chances, answers = probabilities + 1e-9, calibration.answers(probabilities)
        free, confidences = np.ones(len(labels), bool), np.ones(len(chances))
        for group in self.groups:
            own = np.flatnonzero(np.isin(labels, group))
            chances[:, own] /= chances[:, own].sum(1, keepdims=True)
            answers[:, own] = np.arange(len(own)) == chances[:, own].argmax(1)[:, None]
            free[own], confidences = False, confidences * chances[:, own].max(1)
        confidences *= np.where(answers, probabilities, 1 - probabilities)[:, free].prod(1)
        return by_name(labels, answers, chances, confidences)


def names_a_pair(fields: Record) -> bool:
    """Say whether a row marks two terms in its text. An e-mail's `subject` alone does not."""
    has_both = all(any(fields.get(name) not in (None, "") for name in (role, f"{role}_start")) for role in pairs.ROLES)
    text = fields.get("text", fields.get("sentence"))
    return has_both or bool(isinstance(text, str) and pairs.MARK.search(text))
