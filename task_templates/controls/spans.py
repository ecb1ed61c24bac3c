"""The control that marks stretches of a text with labels."""

from __future__ import annotations

import bisect
import itertools
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Final, NamedTuple

from gated import (
    Alignment,
    Answer,
    AnswerError,
    Consensus,
    Option,
    Record,
    gettext,
    ngettext,
)
from task_templates.controls._lists import ListControl, f1, static
from task_templates.words import quoted

COLOURS: Final = ("#1f6fd0", "#b45309", "#23845a", "#9c3fbf", "#c0304f", "#0c7f8c", "#7a6a00", "#5b6272")
CONFIG: Final = """<View className="gi-tagging">
  <Labels name="label" toName="text" value="$labels"/>
  <View className="gi-text"><Text name="text" value="$text" showLabels="true"/></View>
</View>"""


class Span(NamedTuple):
    """Offsets count code points, and `end` is exclusive."""

    start: int
    end: int
    label: str

    @classmethod
    def of(cls, span: Record) -> Span:
        return cls(span["start"], span["end"], span["label"])


class Apart:
    """Collects spans that do not overlap, in the order of the text."""

    def __init__(self) -> None:
        self.spans: list[Span] = []

    def rival(self, span: Span) -> Span | None:
        """Find a collected span that overlaps this one."""
        place = bisect.bisect_left(self.spans, span.end, key=lambda kept: kept.start)
        return self.spans[place - 1] if place and self.spans[place - 1].end > span.start else None

    def add(self, span: Span) -> Span | None:
        """Collect a span, or return the earlier one that is in its way."""
        if not (rival := self.rival(span)):
            bisect.insort(self.spans, span)
        return rival

    @property
    def answer(self) -> list[Record]:
        return [span._asdict() for span in self.spans]


class Spans(ListControl):
    """A list of `{"start", "end", "label"}` in the order of the text. No two overlap, and none ends in a space."""

    labelling_config = CONFIG
    multiple = allow_none = has_regions = True

    def clean(self, value: object, options: Sequence[str], data: Record) -> Answer:
        if not isinstance(value, list | tuple):
            raise AnswerError(
                gettext("Mark words in the text. An answer is a list of spans, each with start, end and label.")
            )
        text, kept = data["text"], Apart()
        for span in sorted({_checked(span, options, text) for span in value}):
            if rival := kept.add(span):
                raise AnswerError(
                    gettext(
                        "The marks on {first} and {second} overlap. Remove one of them.",
                        first=_quoted(rival, text),
                        second=_quoted(span, text),
                    )
                )
        return kept.answer

    def labels(self, answer: Answer) -> frozenset[str]:
        return frozenset(span["label"] for span in answer)

    def restrict(self, answer: Answer, options: Sequence[str]) -> Answer:
        return [span for span in answer if span["label"] in options]

    def score(self, answer: Answer, expected: Answer, options: Sequence[str]) -> dict[str, bool]:
        """Score each span that is given or expected: it is right if its ends and its label are.

        A label's worst span goes by the label's name, which so says whether the whole label is right.
        """
        given, right = ({*map(Span.of, self.restrict(spans, options))} for spans in (answer, expected))
        scores, seen = {}, Counter[str]()
        for span in (*sorted(given ^ right), *sorted(given & right)):
            seen[span.label] += 1
            scores[span.label + (f" ({seen[span.label]})" if seen[span.label] > 1 else "")] = (
                span in given and span in right
            )
        return scores or dict.fromkeys(options, True)

    def nearness(self, one: Answer, other: Answer) -> float:
        return f1({*map(Span.of, one)}, {*map(Span.of, other)})

    def consensus(self, answers: Sequence[Answer], needed: int) -> Consensus:
        total, kept = len(answers), Apart()
        votes = Counter(Span.of(span) for answer in answers for span in answer)
        undecided: list[Span] = []
        for span in sorted(votes, key=lambda span: (-votes[span], span)):
            if kept.add(span) if votes[span] >= needed else total - votes[span] < needed:
                undecided.append(span)
        # Enough workers may see a name in one place and yet disagree on its ends or its label.
        for rivals in _crowded([span for span in votes.elements() if not kept.rival(span)], needed):
            undecided += rivals
        confidence = min((max(count, total - count) for count in votes.values()), default=total) / total
        return Consensus(kept.answer, confidence, sorted({span.label for span in undecided}))

    def merge(self, answers: Sequence[Answer], weights: Sequence[float]) -> Answer:
        """Keep each span that has over half of the weight. No two of those can overlap."""
        support = defaultdict[Span, float](float)
        for answer, weight in zip(answers, weights, strict=True):
            for span in map(Span.of, answer):
                support[span] += weight
        return [span._asdict() for span in sorted(support) if support[span] > sum(weights) / 2]

    def align(self, answers: Sequence[Answer]) -> Alignment:
        """Give a part for each stretch of the text that anybody marked."""
        marks = [{(span["start"], span["end"]): span["label"] for span in answer} for answer in answers]
        places = sorted({place for marked in marks for place in marked})
        labels = [[marked.get(place) for marked in marks] for place in places]
        return Alignment(labels or [[None] * len(answers)], [{"start": start, "end": end} for start, end in places])

    def drop_clashes(
        self, alignment: Alignment, picked: Sequence[str | None], chances: Sequence[float]
    ) -> Sequence[str | None]:
        kept, last = list(picked), None
        for part, region in enumerate(alignment.regions):
            if kept[part] and last is not None and region["start"] < alignment.regions[last]["end"]:
                loser, last = sorted((last, part), key=chances.__getitem__)
                kept[loser] = None
            elif kept[part]:
                last = part
        return kept

    def assemble(
        self, alignment: Alignment, picked: Sequence[str | None], answers: Sequence[Answer], weights: Sequence[float]
    ) -> Answer:
        return [region | {"label": name} for region, name in zip(alignment.regions, picked, strict=False) if name]

    def intervals(self, answer: Answer) -> Sequence[Record]:
        return list(answer)

    def describe(self, answer: Answer, options: Sequence[Option], data: Record) -> str:
        titles = {option.name: option.title for option in options}
        marks = [
            gettext("{place} as {label}", place=_quoted(Span.of(span), data["text"]), label=titles[span["label"]])
            for span in answer
        ]
        if not marks:
            return gettext("to mark nothing")
        return gettext("to mark {marks}, and nothing else", marks=", ".join(marks))

    def describe_parts(self, answer: Answer, options: Sequence[Option], data: Record) -> list[str]:
        titles = {option.name: option.title for option in options}
        return [f"{data['text'][start:end]}: {titles.get(name, name)}" for start, end, name in map(Span.of, answer)]

    def task_data(self, data: Record, options: Sequence[Option]) -> Record:
        # The editor would expand `$word` in a title, so that gets a full-width sign.
        labels = [
            {"value": option.title.replace("$", "＄"), "alias": option.name, "background": colour}
            | ({"hotkey": str(key)} if key < 10 else {})
            for key, (option, colour) in enumerate(zip(options, itertools.cycle(COLOURS)), 1)
        ]
        return {"text": data["text"], "labels": labels}

    def to_result(self, answer: Answer, data: Record) -> list[Record]:
        return [
            {
                "id": f"span{number}",
                "from_name": "label",
                "to_name": "text",
                "type": "labels",
                "value": {"start": start, "end": end, "text": data["text"][start:end], "labels": [label]},
            }
            for number, (start, end, label) in enumerate(map(Span.of, answer), 1)
        ]

    def from_result(self, result: list[Record]) -> object:
        return [
            {"start": part["value"]["start"], "end": part["value"]["end"], "label": label}
            for part in result
            if part["type"] == "labels"
            for label in part["value"]["labels"]
        ]

    def static_files(self) -> Mapping[str, str]:
        return static("editor-spans.css", *(f"editor-spans{part}.js" for part in ("-text", "", "-keys", "-touch")))

    def random_parts(self, rng: random.Random, count: int, options: Sequence[str], data: Record) -> list[object]:
        labels = rng.choices(options, k=count)
        words = rng.choices(list(re.finditer(r"\S+", data["text"])), k=count)
        return [Span(*word.span(), label)._asdict() for word, label in zip(words, labels, strict=True)]


def _checked(span: object, options: Sequence[str], text: str) -> Span:
    fields = span if isinstance(span, dict) else {}
    start, end, label = map(fields.get, Span._fields)
    if type(start) is not int or type(end) is not int or not isinstance(label, str):
        raise AnswerError(
            gettext("A mark needs whole numbers for its start and end, and a label. Mark the words again.")
        )
    if label not in options:
        raise AnswerError(
            gettext("“{name}” is not one of the labels: {known}.", name=label[:80], known=", ".join(options))
        )
    if not 0 <= start < end <= len(text):
        raise AnswerError(
            ngettext(
                "A mark does not lie within the text's {count} character. Mark the words again.",
                "A mark does not lie within the text's {count} characters. Mark the words again.",
                len(text),
            )
        )
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    if start == end:
        raise AnswerError(gettext("A mark holds nothing but spaces. Remove it."))
    return Span(start, end, label)


def _crowded(spans: Sequence[Span], needed: int) -> Iterable[set[Span]]:
    """Give the spans that cover each place where their number rises to `needed`."""
    events = sorted(event for span in spans for event in ((span.start, 1, span), (span.end, -1, span)))
    covering: list[Span] = []
    for _, change, span in events:
        (covering.append if change > 0 else covering.remove)(span)
        if change > 0 and len(covering) >= needed:
            yield set(covering)


def _quoted(span: Span, text: str) -> str:
    return quoted(text[span.start : span.end][:120])
