"""How far votes can be trusted: agreement, CrowdTruth's scores and a comparison with an expert, as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from gated import Record
from gi_plugins.votes.agreement import agreement, worker_pairs
from gi_plugins.votes.api import aggregate, read_known, read_votes, span_lists
from gi_plugins.votes.encoding import Flags, Floats, Votes
from gi_plugins.votes.quality import Cells, measure
from gi_plugins.votes.scoring import Answers, against, keyed
from gi_plugins.votes.spans import SpanVotes
from gi_plugins.votes.table import Question, VoteTable


def metrics(votes: Any, *, expert: Any = None, method: str = "auto", **options: Any) -> Record:
    """Measure each question, as `gated metrics --json` prints it.

    :param votes: a VoteTable, or whatever `read_votes` takes with these `options`.
    :param expert: right labels, in any form that `gold` takes, against which the labels of `method` are scored.
    """
    table = votes if isinstance(votes, VoteTable) else read_votes(votes, **options)
    report = summed_up(describe(table), table.notes)
    if expert is not None:
        labels = aggregate(table, method)
        multiple = any(question.multiple for question in table.questions)
        report["expert"] = against(keyed(labels, labels["label"]), expert_answers(expert, bool(table.spans)), multiple)
    return report


def summed_up(questions: Sequence[Record], notes: Sequence[str] = ()) -> Record:
    """Join the measures of several questions."""
    pairwise = _mean([question["agreement"]["pairwise"]["value"] for question in questions])
    return {"mean_pairwise_agreement": pairwise, "questions": list(questions), "notes": list(notes)}


def expert_answers(source: Any, spans: bool) -> Answers:
    """Read an expert's labels."""
    frame = read_known(source)
    return keyed(frame, span_lists(frame) if spans else frame["label"])


def describe(table: VoteTable) -> list[Record]:
    """Measure each question of a table."""
    return [_spans(table.spans)] if table.spans else [_question(question) for question in table.questions]


def _question(question: Question) -> Record:
    votes, kind = question.votes, "multiple" if question.multiple else "single"
    crowdtruth = _crowdtruth(question)
    labels = {}
    for choice, name in enumerate([] if votes.open else question.choices):
        one = votes.yes_no(choice)
        quality = crowdtruth["annotation_quality"][str(name)]
        labels[str(name)] = {"votes": int(one.label.sum()), "quality": quality, "agreement": agreement(one)}
    return _record(question, kind, votes, labels, crowdtruth)


def _spans(spans: SpanVotes) -> Record:
    """Agreement is on each span that anybody marked. For CrowdTruth, spans are the choices of an open question."""
    label, labels = spans.candidates["label"].to_numpy()[spans.votes.item], {}
    for number, name in enumerate(spans.labels):
        one = spans.votes.only(label == number)
        labels[name] = {"votes": int(one.label.sum()), "quality": None, "agreement": agreement(one)}
    question = spans.as_question()
    return _record(question, "spans", spans.votes, labels, _crowdtruth(question))


def _record(question: Question, kind: str, compared: Votes, labels: Record, crowdtruth: Record) -> Record:
    workers = question.workers
    return {
        "question": question.name,
        "kind": kind,
        "items": question.votes.n_items,
        "workers": question.votes.n_workers,
        "votes": len(question.votes.item),
        "agreement": agreement(compared),
        "labels": labels,
        "pairs": [
            {"workers": [workers[one], workers[other]], "items": count, "cohen_kappa": kappa}
            for one, other, count, kappa in worker_pairs(compared)
        ],
        "mean_item_quality": _mean(list(crowdtruth["unit_quality"].values())),
        "mean_worker_quality": _mean(list(crowdtruth["worker_quality"].values())),
        "crowdtruth": crowdtruth,
    }


def _crowdtruth(question: Question) -> Record:
    """Name CrowdTruth's scores. An item with one vote has none, nor has a worker who met nobody on an item."""
    votes = question.votes
    quality, cells, compared = measure(votes), Cells(votes), votes.sizes > 1
    met = np.bincount(votes.worker, compared[votes.item], votes.n_workers) > 0
    items, workers, choices = ([*map(str, names)] for names in (question.items, question.workers, question.choices))
    scores: Record = {item: {} for item in items}
    for item, choice, score in zip(cells.item.tolist(), cells.choice.tolist(), cells.scores(quality).tolist(), strict=True):
        scores[items[item]][choices[choice]] = score
    return {
        "unit_quality": _named(items, quality.unit, compared),
        "unit_annotation_scores": scores,
        "worker_quality": _named(workers, quality.worker, met),
        "worker_worker_agreement": _named(workers, quality.with_workers, met),
        "worker_unit_agreement": _named(workers, quality.with_units, met),
        "annotation_quality": {} if votes.open else _named(choices, quality.annotation, np.full(len(choices), met.any())),
    }


def _named(names: Sequence[str], values: Floats, defined: Flags) -> dict[str, float | None]:
    return {name: value if ok else None for name, value, ok in zip(names, values.tolist(), defined, strict=True)}


def _mean(values: Sequence[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None
