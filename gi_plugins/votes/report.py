"""How far votes can be trusted: agreement, CrowdTruth's scores and a comparison with an expert, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, Final

import numpy as np
import orjson
import polars as pl

from gated import Answer, History, InputError, Project, Record, Shape, Transaction, parse_rows, results, up_to_date
from gi_plugins.votes.agreement import agreement, graded_alphas, near_agreement, span_agreement, worker_pairs
from gi_plugins.votes.api import aggregate, labelled, read_expert, read_known, read_votes, span_lists
from gi_plugins.votes.crowdtruth import ItemChoices, measure
from gi_plugins.votes.encoding import UNKNOWN, Flags, Floats, Votes
from gi_plugins.votes.scoring import Answers, against, keyed
from gi_plugins.votes.segments import Segments
from gi_plugins.votes.spans import SpanVotes
from gi_plugins.votes.stages import read_stage
from gi_plugins.votes.table import NONE, QuestionVotes, VoteTable

CROWDTRUTH: Final = (
    *("unit_quality", "unit_annotation_scores", "annotation_quality"),
    *("worker_quality", "worker_worker_agreement", "worker_unit_agreement"),
)


def metrics(votes: Any, *, expert: Any = None, method: str = "auto", **options: Any) -> Record:
    """Measure each question, as `gated metrics --json` prints it.

    :param votes: a VoteTable, or whatever `read_votes` takes with these `options`.
    :param expert: right labels, in any form that `gold` takes, against which the labels of `method` are scored.
        Gold items are left out of that, since their labels were given.
    """
    table = votes if isinstance(votes, VoteTable) else read_votes(votes, **options)
    questions = [*table.questions, *([table.arrows] if table.arrows else [])]
    questions += table.beside.questions if table.beside else []
    report = _summed_up([*([_spans(table.spans)] if table.spans else []), *map(_question, questions)], table.notes)
    if expert is not None:
        labels = aggregate(table, method) if table.spans else labelled(table, method)
        multiple = any(question.multiple for question in table.questions)
        known = set(table.known())
        found = {key: value for key, value in keyed(labels, labels["label"]).items() if key not in known}
        right = _keyed_answers(read_expert(expert, table), bool(table.spans))
        kinds = {None if one.name is None else str(one.name): one.kind for one in table.questions if one.kind}
        report["expert"] = against(found, right, multiple, kinds)
    return report


def project_metrics(project: Project, expert: Any = None) -> Record:
    """Measure each stage of a project. With an `expert`'s labels, score the project's settled ones."""
    with project.read() if expert is None else up_to_date(project) as tx:
        stages = describe_stages(tx, named=True, controls=True)
        if not stages:
            raise InputError("The project has no votes that can be compared yet, so there is nothing to measure.")
        report = _summed_up(stages)
        if expert is not None:
            report["expert"] = _project_against(tx, expert)
    return report


def _project_against(tx: Transaction, expert: Any) -> Record:
    """Score a project's settled labels against an expert's."""
    from gi_plugins.votes.studio_controls import results_against
    from task_templates.config.composite import Composite

    template = tx.config.template
    main = (result for result in results(tx) if template.answer_field_of(result.record) == template.answer_field)
    settled = [result for result in main if result.status == "settled"]
    if isinstance(first := template.stages[0].shape, Composite) and first.has_right_answer:
        found = {str(result.record["id"]): result.fields[template.answer_field] for result in settled}
        return results_against(first, found, _as_gold(tx, Path(expert)))
    known = read_known(expert)
    labels: dict[tuple[str, str | None], Any] = {}
    multiple = spans = False
    for result in settled:
        shape, value = template.question(result.record).shape, result.fields.get(template.answer_field)
        intervals = None if value is None else shape.intervals(value)
        spans, multiple = spans or intervals is not None, shape.multiple
        text = NONE if value is None else shape.to_cell(value)
        labels[str(result.record["id"]), None] = text if intervals is None else list(intervals)
    return against(labels, _keyed_answers(known, spans), multiple and not spans)


def _as_gold(tx: Transaction, path: Path) -> dict[str, Answer]:
    """Read an expert's answers to a project's items by their ids, in any form that its gold may have."""
    template = tx.config.template

    def answer(fields: Record) -> tuple[str, Answer]:
        if (item := tx.items.find(key := str(fields.get("id")))) is None:
            raise ValueError(f"the project has no item {key!r}")
        record = template.unanswered(tx.items.record(item))
        return key, template.parse_gold(record | fields)[template.answer_field_of(record)]

    return dict(parse_rows((row for row in template.read(path, {}) if not row.no_answer), answer))


def describe_stages(tx: Transaction, named: bool, controls: bool = False) -> list[Record]:
    """Measure each stage that has votes. Items are the numbers of tasks and workers are numbers, unless `named`.

    :param controls: where an answer is several controls, measure each of them, in place of the whole answers' nearness.
    """
    from gi_plugins.votes.studio_controls import by_control

    items, workers = {}, {}
    if named:
        items = {task: key for task, _, key in History(tx).voted_tasks()}
        workers = {worker.id: worker.shown_name for worker in tx.workers.voters()}

    def renamed(part: Any) -> Any:
        if not named:
            return part
        return replace(part, items=part.items.replace_strict(items), workers=part.workers.replace_strict(workers))

    measured = []
    for stage in tx.config.stages.values():
        if not (read := read_stage(tx, stage)):
            continue
        own = by_control(stage.shape, [vote for votes in read.by_task.values() for vote in votes])
        if read.table.spans:
            found = {stage.name: _spans(renamed(read.table.spans))}
        elif len(own) < 2:
            found = {stage.name: _question(renamed([*own.values(), *read.table.questions][0]))}
        elif controls:
            found = {name: _question(renamed(question)) for name, question in own.items()}
        else:
            found = {stage.name: _whole_answers(renamed(read.table.questions[0]), stage.shape)}
        measured += [figures | {"question": name} for name, figures in found.items()]
    return measured


def _whole_answers(question: QuestionVotes, shape: Shape) -> Record:
    """Measure answers that are written as JSON by their control's nearness."""
    return _by_nearness(question, "controls", "nearness", lambda *pair: shape.nearness(*map(orjson.loads, pair)))


def _summed_up(questions: Sequence[Record], notes: Sequence[str] = ()) -> Record:
    pairwise = _mean([question["agreement"]["pairwise"]["value"] for question in questions])
    return {"mean_pairwise_agreement": pairwise, "questions": list(questions), "notes": list(notes)}


def _keyed_answers(frame: pl.DataFrame, spans: bool) -> Answers:
    return keyed(frame, span_lists(frame) if spans else frame["label"])


def _question(question: QuestionVotes) -> Record:
    votes, kind = question.votes, "multiple" if question.multiple else "single"
    places = question.kind.places(question.choices) if question.kind else None
    if question.kind and places is None:
        return _by_nearness(question, question.kind.name, question.kind.distance, question.kind.nearness)
    crowdtruth = _crowdtruth(question)
    labels = {}
    is_listed = not votes.open and (question.kind is None or question.kind.distance == "ordinal")
    for choice, name in enumerate(question.choices if is_listed else []):
        one = votes.yes_no(choice)
        quality = crowdtruth["annotation_quality"][str(name)]
        labels[str(name)] = {"votes": int(one.label.sum()), "quality": quality, "agreement": agreement(one)}
    figures, numbers = agreement(votes), question.choices.cast(pl.Float64, strict=False)
    if question.kind and places is not None:
        distinct, which = np.unique(places, return_inverse=True)
        figures |= graded_alphas(replace(votes, label=which[votes.label], n_labels=len(distinct)), distinct)
        figures["krippendorff_alpha"], kind = (
            figures[f"krippendorff_alpha_{question.kind.distance}"],
            question.kind.name,
        )
    elif not question.multiple and len(numbers) > 2 and numbers.is_finite().fill_null(False).all():
        figures |= graded_alphas(votes, numbers.to_numpy())
    return _record(question, votes, {"kind": kind, "agreement": figures, "labels": labels}, crowdtruth)


def _by_nearness(question: QuestionVotes, kind: str, distance: str, nearness: Callable[[Any, Any], float]) -> Record:
    """Measure answers that are seldom equal, such as transcripts or boxes. CrowdTruth's scores do not apply."""
    labels = question.choices.to_list()
    figures = near_agreement(question.votes, lambda one, other: nearness(labels[one], labels[other]), distance)
    measures = {"kind": kind, "agreement": figures, "labels": {}}
    return _record(question, None, measures, {name: {} for name in CROWDTRUTH})


def _spans(spans: SpanVotes) -> Record:
    """Measure spans. For CrowdTruth, they are the choices of an open question."""
    tags = Segments(spans).votes
    segments = replace(
        tags, label=(tags.label + 1) // 2, gold=np.full_like(tags.gold, UNKNOWN), n_labels=len(spans.labels) + 1
    )
    label, labels = spans.candidates["label"].to_numpy()[spans.votes.item], {}
    for number, name in enumerate(spans.labels):
        own = spans.votes.only(label == number)
        figures = span_agreement(own, segments.yes_no(number + 1))
        labels[name] = {"votes": int(own.label.sum()), "quality": None, "agreement": figures}
    question = spans.as_question()
    measures = {"kind": "spans", "agreement": span_agreement(spans.votes, segments), "labels": labels}
    return _record(question, segments, measures, _crowdtruth(question))


def _record(question: QuestionVotes, compared: Votes | None, measures: Record, crowdtruth: Record) -> Record:
    workers = question.workers
    return {
        "question": question.name,
        "items": question.votes.n_items,
        "workers": question.votes.n_workers,
        "votes": len(question.votes.item),
        **measures,
        "pairs": [
            {"workers": [workers[one], workers[other]], "items": count, "cohen_kappa": kappa}
            for one, other, count, kappa in (worker_pairs(compared) if compared else ())
        ],
        "mean_item_quality": _mean(list(crowdtruth["unit_quality"].values())),
        "mean_worker_quality": _mean(list(crowdtruth["worker_quality"].values())),
        "crowdtruth": crowdtruth,
    }


def _crowdtruth(question: QuestionVotes) -> Record:
    """Name CrowdTruth's scores. An item with one vote has none, nor has a worker who met nobody on an item."""
    votes = question.votes
    quality, entries, compared = measure(votes), ItemChoices(votes), votes.sizes > 1
    met = np.bincount(votes.worker, compared[votes.item], votes.n_workers) > 0
    items, workers, choices = ([*map(str, names)] for names in (question.items, question.workers, question.choices))
    scores: Record = {item: {} for item in items}
    for item, choice, score in zip(
        entries.item.tolist(), entries.choice.tolist(), entries.scores(quality).tolist(), strict=True
    ):
        scores[items[item]][choices[choice]] = score
    return {
        "unit_quality": _named(items, quality.unit, compared),
        "unit_annotation_scores": scores,
        "worker_quality": _named(workers, quality.worker, met),
        "worker_worker_agreement": _named(workers, quality.with_workers, met),
        "worker_unit_agreement": _named(workers, quality.with_units, met),
        "annotation_quality": {}
        if votes.open
        else _named(choices, quality.annotation, np.full(len(choices), met.any())),
    }


def _named(names: Sequence[str], values: Floats, defined: Flags) -> dict[str, float | None]:
    return {name: value if ok else None for name, value, ok in zip(names, values.tolist(), defined, strict=True)}


def _mean(values: Sequence[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None
