"""Labelled spans of a text. Each word is a row, tagged as the beginning of a span, its inside or neither."""

from __future__ import annotations

import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Final

from gated import Record, Row
from ml_backend import results
from ml_backend.arrays import Array
from ml_backend.chains import Chain
from ml_backend.examples import Example, Text, Word
from ml_backend.hooks import Prediction
from ml_backend.kind import Kind
from ml_backend.lexical import TOKEN, composed, word_features
from task_templates.controls.spans import Apart, Span
from task_templates.shared import span_fields
from task_templates.shared.span_files import read_texts

if TYPE_CHECKING:
    from ml_backend.calibration import Calibration
    from ml_backend.encoder import Encoder

THRESHOLD: Final = 0.4
"""The chance from which a span is answered. For the best F1 it lies under a half (Lipton et al. 2014)."""


@dataclass(frozen=True)
class Spans(Kind):
    """An item is a `Text`, from the one of `fields`, and its answer is a `Span` for each mark."""

    fields: Sequence[str] = ("text",)

    field = "spans"
    learner = "staged"
    most_labels = 200

    def read(self, path: Path, field: str) -> Iterator[Row]:
        return read_texts(path, (*span_fields.COLUMNS, *self.fields, *filter(None, [field])), {})

    def parse(self, fields: Record) -> Record:
        if self.fields[0] == "text":
            return span_fields.parse_tagged(fields)
        record = results.with_texts(fields, self.fields)
        span_fields.parse_tagged({"text": self.item(record).text})
        return record

    def item(self, record: Record) -> Text:
        return Text(results.text_in(record, self.fields[0]))

    def answer_field(self, record: Record) -> str:
        return results.FIELD if results.is_answered(record) else self.field

    def answer(self, record: Record, field: str) -> tuple[Span, ...]:
        text, given = self.item(record).text, record[field]
        if entries := results.entries_in(given):
            given = results.spans_of(entries)
        found = span_fields.parse_tagged({"text": text, "spans": given or []})["spans"]
        return tuple(_tidied(Span.of(span), text) for span in found if text[span["start"] : span["end"]].strip())

    def written(self, item: Text, prediction: Prediction) -> Record:
        spans = [
            span._asdict() | {"text": item.text[span.start : span.end], "confidence": prediction.probabilities[span]}
            for span in prediction.answer
        ]
        return {self.field: spans, "confidence": prediction.confidence}

    def rows(self, item: Text) -> list[Word]:
        return [Word(item.text, *word.span()) for word in TOKEN.finditer(item.text)] or [Word(item.text, 0, 0)]

    def lexical(self, item: Text) -> Iterable[list[str]]:
        return word_features(list(TOKEN.finditer(item.text if item.text.strip() else ".")))

    def vectors(self, encoder: Encoder, item: Text) -> Array:
        text = item.text
        return encoder.words(
            [" " * (not text[start - 1 : start].strip()) + text[start:end] for _, start, end in self.rows(item)]
        )

    def cache_key(self, encoder: str) -> str:
        return ""  # a vector for every word would be hundreds of times the size of the corpus

    def label(self, part: Span) -> str:
        return part.label

    def columns(self, labels: Sequence[str]) -> list[str]:
        return [f"{place}-{label}" for label in labels for place in "BI"]

    def targets(self, example: Example) -> list[tuple[str, ...]]:
        """Tag each word that a span touches. Of spans that share a word, the longest is learnt."""
        words = self.rows(Text(example.item.text))
        tags: list[tuple[str, ...]] = [()] * len(words)
        for start, end, label in sorted(example.answer, key=lambda span: span.start - span.end):
            first = bisect.bisect_right(words, start, key=lambda word: word.end)
            last = bisect.bisect_left(words, end, key=lambda word: word.start)
            if first < last and not any(tags[first:last]):
                tags[first:last] = [(f"B-{label}",), *[(f"I-{label}",)] * (last - first - 1)]
        return tags

    def decide(
        self, items: Sequence[Text], probabilities: Array, labels: Sequence[str], calibration: Calibration
    ) -> Iterator[Prediction]:
        """Answer the spans that reach THRESHOLD, likeliest first, unless they overlap one answered."""
        row = 0
        for item in items:
            words = self.rows(item)
            chain = Chain.of(probabilities[row : (row := row + len(words))])
            kept, runs, chances = Apart(), [], {}
            for run, chance in sorted(chain.likely_runs(), key=lambda entry: -entry[1]) if words[0].end else ():
                span = Span(words[run.first].start, words[run.last].end, labels[run.label])
                chances[span] = round(chance, 4)
                if chance >= THRESHOLD and not kept.add(span):
                    runs.append(run)
            yield Prediction(kept.spans, chances, round(chain.chance_of(runs), 4))


def _tidied(span: Span, text: str) -> Span:
    words = text[span.start : span.end]
    return Span(span.end - len(words.lstrip()), span.start + len(words.rstrip()), composed(span.label))
