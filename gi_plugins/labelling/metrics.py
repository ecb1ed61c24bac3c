"""Keeps agreement and CrowdTruth's quality scores up to date for the console and the report, and exports them."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Final

from pydantic import BaseModel

from gated import (
    Bar,
    Exporter,
    History,
    Job,
    Panel,
    Project,
    Record,
    StateMap,
    StateValue,
    Transaction,
    WorkerScore,
    hookimpl,
)
from gi_plugins._chunks import write_each
from gi_plugins.labelling._agreement import Summary, overview_panel, report_panel

OFF_IN = ("simulation",)
CLEAR_ENOUGH: Final = 0.5
UNCLEAR_LISTED: Final = 200


class Unclear(BaseModel):
    """One of the items with the least clarity."""

    item: int
    clarity: float


DONE: Final = StateValue[list[int]]("metrics", "done", list[int], [])
SUMMARY: Final = StateValue("metrics", "summary", Summary, Summary())
UNCLEAR: Final = StateValue[list[Unclear]]("metrics", "unclear", list[Unclear], [])
WORKERS: Final = StateValue[dict[int, dict[str, float]]]("metrics", "workers", dict[int, dict[str, float]], {})
"""Each worker's quality, by stage."""

CLARITY: Final = StateMap("clarity", dict[str, float])
"""Each item's quality, by stage."""


@hookimpl
def jobs() -> Iterator[Job]:
    yield Job("metrics", refresh_figures, 60)


@hookimpl
def refresh_figures(project: Project) -> None:
    with project.read() as tx:
        version = [*tx.votes.version(), tx.versions["config"]]
        if DONE.get(tx) == version:
            return
        stages, stored = _measured(tx), CLARITY.all(tx)
        items = {task: item for task, item, _ in History(tx).voted_tasks()}
    workers: defaultdict[int, dict[str, float]] = defaultdict(dict)
    clarity: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for stage, figures in stages.items():
        for worker, quality in _defined(figures["crowdtruth"]["worker_quality"]):
            workers[int(worker)][stage] = quality
        for task, quality in _defined(figures["crowdtruth"]["unit_quality"]):
            clarity[str(items[int(task)])][stage] = quality
    changed = [item for item in stored.keys() | clarity.keys() if stored.get(item) != clarity.get(item)]
    write_each(project, changed, lambda tx, item: CLARITY.set(tx, item, clarity.get(item)))
    least = heapq.nsmallest(UNCLEAR_LISTED, ((min(own.values()), int(item)) for item, own in clarity.items()))
    with project.write() as tx:
        SUMMARY.set(tx, Summary.model_validate({"stages": stages}))
        UNCLEAR.set(tx, [Unclear(item=item, clarity=value) for value, item in least])
        WORKERS.set(tx, dict(workers))
        DONE.set(tx, version)


@hookimpl
def overview_panels(tx: Transaction) -> Iterator[Panel]:
    yield overview_panel(tx.config, SUMMARY.get(tx))


@hookimpl
def report_sections(tx: Transaction) -> Iterator[Panel]:
    yield report_panel(tx.config, SUMMARY.get(tx))


@hookimpl
def worker_scores(tx: Transaction) -> Iterator[WorkerScore]:
    values = {worker: fmean(own.values()) for worker, own in WORKERS.get(tx).items()}
    yield WorkerScore("CrowdTruth", values, about="agreement with others")


@hookimpl
def item_panels(tx: Transaction, item: int) -> Iterator[Panel]:
    if by_stage := CLARITY.get(tx, item):
        least = min(by_stage.values())
        yield Panel("Clarity", [Bar("CrowdTruth clarity", least, tone="warn" if least < CLEAR_ENOUGH else "good")])


@hookimpl
def adjudication_queues(tx: Transaction) -> dict[str, list[int]]:
    return {"unclear": [one.item for one in UNCLEAR.get(tx) if one.clarity < CLEAR_ENOUGH]}


@hookimpl
def exporters() -> dict[str, Exporter]:
    return {"item-quality": _item_quality, "worker-quality": _worker_quality}


def _measured(tx: Transaction, named: bool = False) -> dict[str, Record]:
    from gi_plugins.votes.report import describe_stages

    return {figures["question"]: figures for figures in describe_stages(tx, named)}


def _defined(scores: Record) -> Iterator[tuple[str, float]]:
    return ((name, round(value, 2)) for name, value in scores.items() if value is not None)


def _item_quality(project: Project) -> Iterator[Record]:
    """CrowdTruth's clarity of each item."""
    for stage, scores in _scores(project):
        for item, quality in scores["unit_quality"].items():
            yield {"item": item, "stage": stage, "quality": quality, "scores": scores["unit_annotation_scores"][item]}


def _worker_quality(project: Project) -> Iterator[Record]:
    """CrowdTruth's quality of each worker."""
    parts = "worker_worker_agreement", "worker_unit_agreement"
    for stage, scores in _scores(project):
        for worker, quality in scores["worker_quality"].items():
            yield {"worker": worker, "stage": stage, "quality": quality} | {
                part: scores[part][worker] for part in parts
            }


def _scores(project: Project) -> list[tuple[str, Record]]:
    with project.read() as tx:
        return [(stage, figures["crowdtruth"]) for stage, figures in _measured(tx, named=True).items()]
