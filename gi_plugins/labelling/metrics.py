"""Keeps agreement and CrowdTruth's quality scores up to date for the console and the report, and exports them."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import Final

from gated import Exporter, Job, Project, Record, Transaction, hookimpl
from gi_plugins._chunks import write_each

NAME: Final = "metrics"
CLARITY: Final = "clarity"
UNCLEAR_LISTED: Final = 200


@hookimpl
def jobs() -> Iterator[Job]:
    yield Job(NAME, refresh_figures, 60)


@hookimpl
def refresh_figures(project: Project) -> None:
    with project.read() as tx:
        version = [*tx.votes.version(), tx.versions["config"]]
        if tx.notes.get(NAME, "done") == version:
            return
        stages, items = _measured(tx), dict(tx.db.all("SELECT id, item FROM tasks WHERE votes > 1"))
        stored = tx.notes.all(CLARITY)
    workers: defaultdict[str, Record] = defaultdict(dict)
    clarity: defaultdict[str, Record] = defaultdict(dict)
    for stage, figures in stages.items():
        scores = figures.pop("crowdtruth")
        del figures["question"], figures["pairs"]
        for worker, quality in _defined(scores["worker_quality"]):
            workers[worker][stage] = quality
        for task, quality in _defined(scores["unit_quality"]):
            clarity[str(items[int(task)])][stage] = quality
    changed = [item for item in stored.keys() | clarity.keys() if stored.get(item) != clarity.get(item)]
    write_each(project, changed, lambda tx, item: tx.notes.set(CLARITY, item, clarity.get(item)))
    ranked = ((value, int(item), stage) for item, own in clarity.items() for stage, value in own.items())
    unclear = [
        {"item": item, "stage": stage, "clarity": value}
        for value, item, stage in heapq.nsmallest(UNCLEAR_LISTED, ranked)
    ]
    with project.write() as tx:
        summary = {"updated": tx.now, "stages": stages}
        for key, value in {"summary": summary, "workers": workers, "unclear": unclear, "done": version}.items():
            tx.notes.set(NAME, key, value)


@hookimpl
def exporters() -> dict[str, Exporter]:
    return {"item-quality": _item_quality, "worker-quality": _worker_quality}


def _measured(tx: Transaction, named: bool = False) -> dict[str, Record]:
    from gi_plugins.votes.report import describe_stages

    return {figures["question"]: figures for figures in describe_stages(tx, named)}


def _defined(scores: Record) -> Iterator[tuple[str, float]]:
    return ((name, round(value, 2)) for name, value in scores.items() if value is not None)


def _item_quality(project: Project) -> Iterator[Record]:
    for stage, scores in _scores(project):
        for item, quality in scores["unit_quality"].items():
            yield {"item": item, "stage": stage, "quality": quality, "scores": scores["unit_annotation_scores"][item]}


def _worker_quality(project: Project) -> Iterator[Record]:
    parts = "worker_worker_agreement", "worker_unit_agreement"
    for stage, scores in _scores(project):
        for worker, quality in scores["worker_quality"].items():
            yield {"worker": worker, "stage": stage, "quality": quality} | {
                part: scores[part][worker] for part in parts
            }


def _scores(project: Project) -> list[tuple[str, Record]]:
    with project.read() as tx:
        return [(stage, figures["crowdtruth"]) for stage, figures in _measured(tx, named=True).items()]
