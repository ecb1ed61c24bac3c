"""Counts models' predictions as votes.

A model is scored on gold like a worker, and is never paid. Models learn from the same texts and make the same
mistakes, so their like answers count once, and they settle nothing that no person confirmed unless an audit allows it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

from gated import (
    DataTable,
    Importer,
    ImportRequest,
    Job,
    LabelChange,
    Lookups,
    Panel,
    Project,
    Stage,
    Transaction,
    Vote,
    hookimpl,
)
from gi_plugins.hooks import models as model_hooks
from gi_plugins.hooks import quality as quality_hooks
from gi_plugins.voters.casting import CONFIDENCES, MODELS, models
from gi_plugins.voters.importing import carry_waiting, cast_waiting, import_predictions

HOOKSPECS = (model_hooks, quality_hooks)


@hookimpl
def importers() -> dict[str, Importer]:
    return {"predictions": import_model_votes}


@hookimpl
def import_model_votes(project: Project, request: ImportRequest) -> str:
    summary = import_predictions(project, request)
    project.config.hook.votes_imported(project=project)
    return summary


@hookimpl
def jobs() -> Iterator[Job]:
    yield Job("model_votes", cast_waiting, 60)


@hookimpl
def labels_changed(tx: Transaction, change: LabelChange) -> None:
    carry_waiting(tx, change)


@hookimpl
def voter_groups(tx: Transaction) -> Mapping[int, int]:
    return dict.fromkeys(MODELS.get(tx), model_hooks.MODELS_GROUP)


@hookimpl
def voters_needing_support(tx: Transaction) -> Sequence[int]:
    return MODELS.get(tx)


@hookimpl
def stated_confidence(tx: Transaction, stage: Stage, vote: Vote) -> float | None:
    return CONFIDENCES.within(stage.name).get(tx, vote.answer) if vote.worker in MODELS.get(tx) else None


@hookimpl(optionalhook=True)
def stated_confidences(tx: Transaction, stage: Stage) -> Mapping[int, float]:
    return {int(answer): confidence for answer, confidence in CONFIDENCES.within(stage.name).all(tx).items()}


@hookimpl
def guessed_labels(tx: Transaction, items: Sequence[int]) -> Mapping[int, Collection[str]]:
    found: dict[int, frozenset[str]] = {}
    for item, stage, value in Lookups(tx).model_answers(items) if MODELS.get(tx) else ():
        found[item] = found.get(item, frozenset()) | tx.config.stages[stage].shape.labels(value)
    return found


@hookimpl
def overview_panels(tx: Transaction) -> Iterator[Panel]:
    rows = []
    for model in models(tx):
        right = [mark.right for mark in tx.gold.marks(model.id)]
        rows.append((model.shown_name, len(right), sum(right) / len(right) if right else None))
    if rows:
        table = DataTable(("Model", "Gold answered", "Right"), rows, {"Gold answered": "count", "Right": "percent"})
        yield Panel("Models", [table], "A label that only models gave is not settled unless an audit allows it.")


@hookimpl
def report_sections(tx: Transaction) -> Iterator[Panel]:
    return overview_panels(tx)
