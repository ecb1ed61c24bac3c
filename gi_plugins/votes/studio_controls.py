"""Makes a question of each control in a Label Studio export, with the controls that projects use."""

from __future__ import annotations

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, Final

import orjson
import polars as pl

from gated import Answer, AnswerError, InputError, Record, Shape, TagControl, Vote, load
from gi_plugins.votes import studio
from gi_plugins.votes.files import spelled
from gi_plugins.votes.kinds import Kind, Merged, Number, Ordinal, Text, ballots, is_split, known_labels
from gi_plugins.votes.regions import merge_regions
from gi_plugins.votes.rows import Rows
from gi_plugins.votes.scoring import against
from gi_plugins.votes.spans import encode_spans, label_spans
from gi_plugins.votes.studio_config import InferredConfig
from gi_plugins.votes.table import NONE, SEPARATOR, QuestionVotes, VoteTable, encode
from task_templates.config.composite import Composite
from task_templates.config.parts import Values
from task_templates.controls.regions import Regions
from task_templates.tags._value import ValueControl
from task_templates.tags.choices import Choices
from task_templates.tags.rating import Rating

DISTANCES: Final = {
    "Taxonomy": "hierarchical F1",
    "DateTime": "time apart",
    "Ranker": "ranks or buckets",
    "Choices": "shared choices",
}
MAIN: Final = "label"
PRIOR_VOTES: Final = 5
"""A worker's nearness to the others starts as the crowd's, with the weight of this many votes."""


class Column:
    """Writes one control's answers as the labels of a vote table, and reads them back.

    `kind` is None for choices, which the aggregators take.
    """

    def __init__(self, control: TagControl) -> None:
        self.control, self._answers = control, dict[str, Answer]()
        self.is_choice = isinstance(control, Choices) and bool(control.options)
        self.is_bare = isinstance(control, ValueControl) and control.tag.kind != "Ranker"
        self.kind: Kind | None = None
        if isinstance(control, Rating) and not control.allow_none:  # a single star is a switch, and no scale
            self.kind = Ordinal([str(stars) for stars in range(1, control.most + 1)])
        elif self.is_bare and control.tag.kind in ("Number", "TextArea"):
            self.kind = Number() if control.tag.kind == "Number" else Text()
        elif not self.is_choice:
            self.kind = (OfRegions if control.has_regions else OfControl)(self)

    def label(self, answer: Answer) -> str:
        """Write a checked answer."""
        if not self.is_bare:
            label: object = orjson.dumps(answer, option=orjson.OPT_SORT_KEYS).decode()
        else:
            parts = studio.answer(self.control.name, [entry["value"] for entry in answer])
            label = ("\n".join(parts) if isinstance(self.kind, Text) else spelled(parts)) if parts else NONE
        self._answers.setdefault(str(label), answer)
        return str(label)

    def table(
        self, votes: pl.DataFrame, known: pl.DataFrame | None, multiple: bool | None = None, is_open: bool | None = None
    ) -> VoteTable:
        """Encode this control's labels as one question. The arguments are those of `encode`."""
        several = self.is_choice and (self.control.multiple if multiple is None else multiple)
        table = encode(votes, known, multiple=several, is_open=is_open if self.is_choice else True)
        kind = self.kind if self.control.has_right_answer else None
        return replace(table, questions=[replace(table.questions[0], kind=kind)])

    def answer(self, label: Any) -> Answer:
        """Read a label: a vote, a merged one, or one from a table of known labels."""
        control = self.control
        if label in self._answers:
            return self._answers[label]
        if not isinstance(control, ValueControl) or not self.is_bare:
            try:
                return control.clean(orjson.loads(label), (), {}) if self.control.has_regions else orjson.loads(label)
            except (ValueError, AnswerError) as error:
                raise InputError(f"A label for {control.name!r} is not a Label Studio result: {error}") from error
        if isinstance(control, Choices):
            return control.with_names([name for name in label.split(SEPARATOR) if name in control.offered({})])
        if isinstance(self.kind, Number):
            return control.answer_of(int(number) if (number := float(label)).is_integer() else number)
        if control.tag.kind == "Taxonomy":
            return control.answer_of([path.split(" > ") for path in label.split(SEPARATOR)])
        return control.answer_of([label] if isinstance(self.kind, Text) else label)


class OfControl(Kind):
    """Leaves nearness and merging to a control. A worker's weight is the square of their nearness to the others."""

    countable = False

    def __init__(self, column: Column) -> None:
        self.column, self.control = column, column.control
        self.name, self.distance = self.control.tag.kind.lower(), DISTANCES.get(self.control.tag.kind, "nearness")
        self.answer = functools.cache(column.answer)

    def nearness(self, one: Any, other: Any) -> float:
        return 1.0 if one == other else self.control.nearness(self.answer(one), self.answer(other))

    def merge(self, question: QuestionVotes, method: str) -> Iterator[Merged]:
        items, known = ballots(question), known_labels(question)
        skills = {} if method == "majority" else self._skills(items, known)
        for own, right in zip(items, known, strict=True):
            if right is not None or not own:
                yield Merged(right, float(right is not None))
                continue
            weights = [skills.get(worker, 1.0) for worker in own]
            label = self.column.label(self.control.merge([*map(self.answer, own.values())], weights))
            near = [self.nearness(label, vote) for vote in own.values()]
            yield Merged(label, fmean(near, weights), is_split(near, weights))

    def _skills(self, items: Sequence[dict[Any, Any]], known: Sequence[Any]) -> dict[Any, float]:
        found = defaultdict(list)
        for own, right in zip(items, known, strict=True):
            for worker, label in own.items():
                if others := [one for by, one in own.items() if by != worker] if right is None else [right]:
                    found[worker].append(fmean(self.nearness(label, other) for other in others))
        usual = fmean([near for own in found.values() for near in own] or [0]) or 1.0
        return {by: ((sum(own) / usual + PRIOR_VOTES) / (len(own) + PRIOR_VOTES)) ** 2 for by, own in found.items()}


class OfRegions(OfControl):
    """Learns how often workers miss and invent regions. Plain spans of text go to the aggregators of spans."""

    def __init__(self, column: Column) -> None:
        super().__init__(column)
        self.name, self.distance = "regions", "overlap of matched regions"

    def merge(self, question: QuestionVotes, method: str) -> Iterator[Merged]:
        voted = enumerate(ballots(question))
        answers = {item: {by: self.answer(label) for by, label in own.items()} for item, own in voted if own}
        gold = {item: self.answer(one) for item, one in enumerate(known_labels(question)) if one and item in answers}
        if self._are_plain_spans() and not any(_overlap(one) for own in answers.values() for one in own.values()):
            found = self._spans(answers, gold, method)
        elif method == "majority":
            return super().merge(question, method)
        else:
            merged = merge_regions(self.control, answers, gold)
            found = {item: Merged(self.column.label(one.label), one.confidence) for item, one in merged.items()}
        return (found.get(item, Merged()) for item in range(question.votes.n_items))

    def _are_plain_spans(self) -> bool:
        tag = self.control.tag
        is_plain = tag.get("choice") == "single" and not (tag.flag("allowEmpty") or tag.root.inside("Relations"))
        return is_plain and _is_lone_text(self.control)

    def _spans(self, answers: dict[int, dict[Any, Answer]], gold: dict[int, Answer], method: str) -> dict[int, Merged]:
        def spans(answer: Answer) -> list[Any]:
            return studio.answer(self.control.name, [entry["value"] for entry in answer])  # type: ignore[no-any-return]

        triples = ((item, by, spans(one)) for item, own in answers.items() for by, one in own.items())
        votes, found = encode_spans(triples, None, {item: spans(one) for item, one in gold.items()}), {}
        for item, one in label_spans(votes, load("aggregators", method)).items():
            values = (entry["value"] for answer in answers[item].values() for entry in answer)
            letters = {value["start"] + n: letter for value in values for n, letter in enumerate(value.get("text", ""))}
            entries = [self._entry(span, letters) for span in one.spans]
            found[item] = Merged(self.column.label(self.control.clean(entries, (), {})), one.confidence, one.tie)
        return found

    def _entry(self, span: Record, letters: dict[int, str]) -> Record:
        text = "".join(letters.get(place, "") for place in range(span["start"], span["end"]))
        return self.control.entry({"start": span["start"], "end": span["end"], "text": text, "labels": [span["label"]]})


class Export:
    """The votes of a Label Studio export whose labels are whole result lists.

    :param gold: known labels, as result lists too, or else as a table with the control's name for its question.
    :raises InputError: if a control cannot be merged, or an annotation does not fit it.
    """

    def __init__(self, rows: Rows, gold: Rows | None = None) -> None:
        self.rows, self.gold = rows, gold
        self.results = _by_item(rows.frame)
        known = _by_item(gold.frame) if gold and gold.whole else {}
        self.config = InferredConfig([*self.results.values(), *([one] for own in known.values() for one in own)])
        controls = self.config.shape.controls
        scored = [control for control in controls if control.has_right_answer]
        self.columns = {control.name: Column(control) for control in scored or controls}
        self.free = [control for control in controls if not control.has_right_answer]

    @property
    def has_main(self) -> bool:
        """Say whether one of several controls is named `label` and takes choices or plain spans."""
        main = self.columns.get(MAIN)
        if main is None or len(self.columns) == 1:
            return False
        return main.is_choice or _is_lone_text(main.control)

    def table(self, multiple: bool | None = None, is_open: bool | None = None) -> VoteTable:
        """Encode a question for each control. One that is alone has no name."""
        votes, questions, notes = self.split(self.rows), [], [*self.rows.notes]
        known = votes.clear() if self.gold is None else self.split(self.gold)
        if votes.is_empty():
            raise InputError(f"{self.rows.name} has no labels.")
        if known.height and not known["item"].is_in(votes["item"].implode()).any():
            raise InputError("No item of the gold has votes. Check that its ids are the same.")
        for name, column in self.columns.items():
            own, right = (one.filter(question=name) if "question" in one else one for one in (votes, known))
            if own.height:
                right = right.filter(pl.col("item").is_in(own["item"].implode()))
                table = column.table(own, right, multiple, is_open)
                questions += table.questions
                notes += table.notes
        for control in self.free:
            fate = "Its label is the commonest text" if control.name in self.columns else "It is not merged or measured"
            notes.append(f"The control {control.name!r} is free text, with no one right answer. {fate}.")
        return VoteTable(questions, [*dict.fromkeys(notes)], source=self.rows.items_only(), export=self)

    def split(self, rows: Rows) -> pl.DataFrame:
        """Give a row for each control of each result list. A control that most left blank on an item has none there."""
        if not rows.whole:
            if len(self.columns) > 1 and "question" not in rows.frame:
                if self.has_main:
                    return rows.frame.with_columns(question=pl.lit(MAIN))
                raise InputError(f"{rows.name} needs a question column, which names one of: {', '.join(self.columns)}.")
            return rows.frame.drop(["question"] * (len(self.columns) == 1), strict=False)
        found: list[tuple[str, str, str, str]] = []
        for item, own in rows.frame.group_by("item", maintain_order=True):
            results = [orjson.loads(text) for text in own["label"]]
            workers = own.get_column("worker", default=[""] * own.height)
            answered = sum(map(bool, results))
            for name, column in self.columns.items():
                answers = self.checked(column.control, item[0], results)
                if column.control.allow_none or 2 * sum(map(bool, answers)) >= answered:
                    given = (
                        pair for pair in zip(workers, answers, strict=True) if pair[1] or column.control.allow_none
                    )
                    found += [(item[0], worker, name, column.label(answer)) for worker, answer in given]
        frame = pl.DataFrame(found, dict.fromkeys(("item", "worker", "question", "label"), pl.String), orient="row")
        return frame.drop(["question"] * (len(self.columns) == 1))

    def checked(self, control: TagControl, item: str, results: Sequence[Answer]) -> list[Answer]:
        """Give a control's part of each result list on an item, in its one spelling."""
        data, names = self.config.data_for([*results, *self.results.get(item, ())]), [o.name for o in control.options]
        try:
            return [control.clean([one for one in result if control.owns(one)], names, data) for result in results]
        except AnswerError as error:
            raise InputError(f"{self.rows.name}, task {item}: {error} Mend or delete that annotation.") from error

    def merged(self, item: str, labels: Record) -> Answer:
        """Make a result list of an item's label for each control, and every distinct free text."""
        answers = {name: self.columns[name].answer(label) for name, label in labels.items() if label is not None}
        for control in self.free:
            given = [entry for answer in self.checked(control, item, self.results[item]) for entry in answer]
            pages: dict[Any, Counter[str]] = defaultdict(Counter)
            for entry in given:
                pages[entry.get("item_index")].update(entry["value"]["text"])
            last = {entry.get("item_index"): entry for entry in given}
            answers[control.name] = [last[page] | {"value": {"text": sorted(pages[page])}} for page in pages]
        return self.as_exported([entry for answer in answers.values() for entry in answer])

    def as_exported(self, answer: Answer) -> Answer:
        """Give entries the `to_name` that they have in the file."""
        names = self.config.to_names
        return [one | {"to_name": names.get(one["from_name"])} if "from_name" in one else one for one in answer]


def by_control(shape: Shape, votes: Sequence[Vote]) -> dict[str, QuestionVotes]:
    """Make a question of each scored control that a project's votes use, if its answers are result lists."""
    if not isinstance(shape, Composite):
        return {}
    questions, split = {}, [shape.split(vote.value) for vote in votes]
    for place in shape.scored:
        column = Column(control := shape.controls[place])
        rows = [
            (vote.task, vote.worker, column.label(values[place]))
            for vote, values in zip(votes, split, strict=True)
            if _is_opinion(shape, place, values)
        ]
        if rows:
            frame = pl.DataFrame(rows, {"item": pl.Int64, "worker": pl.Int64, "label": pl.String}, orient="row")
            (questions[control.name],) = column.table(frame, None).questions
    return questions


def results_against(shape: Composite, labels: Mapping[str, Answer], expert: Mapping[str, Answer]) -> Record:
    """Score result lists against an expert's, by item and control. A control that the expert left out is not scored."""
    columns = {place: Column(shape.controls[place]) for place in shape.scored}

    def written(answers: Mapping[str, Answer]) -> Iterator[tuple[tuple[str, str | None], str | None]]:
        for item, answer in answers.items():
            values = shape.split(answer)
            for place, column in columns.items():
                label = column.label(values[place]) if _is_opinion(shape, place, values) else None
                yield (item, column.control.name), label

    right = {key: label for key, label in written(expert) if label is not None}
    kinds = {column.control.name: column.kind for column in columns.values() if column.kind}
    return against(dict(written(labels)), right, shape.multiple, kinds)


def _is_opinion(shape: Composite, place: int, values: Values) -> bool:
    """Say whether an answer uses a control, or leaves it blank where that means "none"."""
    return bool(values[place]) or (shape.controls[place].allow_none and shape.is_shown(place, values))


def _is_lone_text(control: TagControl) -> bool:
    is_alone = isinstance(control, Regions) and len(control.codec.tools) == 1 and not control.codec.details
    return is_alone and control.tag.targets[0].kind == "Text"


def _overlap(spans: Answer) -> bool:
    return any(one["value"]["end"] > other["value"]["start"] for one, other in itertools.pairwise(spans))


def _by_item(frame: pl.DataFrame) -> dict[str, list[Answer]]:
    results = defaultdict(list)
    for item, text in frame.select("item", "label").iter_rows():
        results[item].append(orjson.loads(text))
    return results
