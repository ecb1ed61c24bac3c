"""Tells the manager of a label that the crowd misreads on gold, and pauses the study if most workers do.

When good workers share a mistake, the fault is in the definition, the tutorial or the gold (Liu et al. 2016,
section 3). More votes would confirm it, and stopping workers would only replace them with others who make it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from gated import (
    Assignment,
    LabelChange,
    PluginSettings,
    Stage,
    StateMap,
    Transaction,
    Turn,
    advice,
    hookimpl,
    pause_study,
    setting,
    study,
)
from gi_plugins.checking._confusions import Confusion, confusions, count_confusions, first_tries, is_excused
from gi_plugins.gold._appeals import reinstate_wronged

PHASE = "judging"
NAME: Final = "misread_labels"
ACTED_ON: Final = StateMap(NAME, list[str])
"""The labels for which workers were reinstated, under `shared/STAGE`, and the study paused, under `paused/STAGE`."""


class Settings(PluginSettings):
    pause: bool = setting(False, "When most workers misread a label, pause once and reinstate those stopped for it.")


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    if not (step.gold and turn.settings(Settings).pause):
        return
    tx, stage = turn.tx, turn.stage
    found = confusions(tx, stage)
    if _adds_any(tx, f"shared/{stage.name}", [one.label for one in found if one.shared]):
        excused = {answer.id for answer, gold in first_tries(tx, stage) if is_excused(stage, answer.value, gold, found)}
        reason = "Most workers misread a label that counted against them, and they pass without it."
        reinstate_wronged(tx, NAME, reason, turn.worker, excused=excused)
    if _adds_any(tx, f"paused/{stage.name}", [one.label for one in found if one.significant]):
        pause_study(tx)


@hookimpl
def labels_changed(tx: Transaction, change: LabelChange) -> None:
    for key, labels in ACTED_ON.all(tx).items():
        ACTED_ON.set(tx, key, [change.renamed.get(label, label) for label in labels if label not in change.retired])


@hookimpl
def notices(tx: Transaction) -> Iterator[str]:
    paused = study(tx).state == "paused"
    for stage in tx.config.stages.values():
        for found in count_confusions(tx, stage):
            waiting = paused and found.label in ACTED_ON.get(tx, f"paused/{stage.name}", ())
            yield " ".join([_finding(tx, stage, found), _how_to_mend(), *([_how_to_resume()] if waiting else [])])


def _adds_any(tx: Transaction, key: str, labels: list[str]) -> bool:
    """Add labels to those acted on, and say whether any was new."""
    known = ACTED_ON.get(tx, key, list[str]()) if labels else []
    if new := [label for label in labels if label not in known]:
        ACTED_ON.set(tx, key, known + new)
    return bool(new)


def _finding(tx: Transaction, stage: Stage, found: Confusion) -> str:
    label, instead = (f"`{name}`" if name else "no label" for name in (found.label, found.instead))
    where = f" in the stage {stage.name}" if len(tx.config.stages) > 1 else ""
    return (
        f"Workers confuse {label} with {instead}{where}: {found.workers:,} who do well on other gold missed "
        f"{found.missed:,} of {found.asked:,} gold with {label}, and most often gave {instead}. "
        "Items may be mislabelled in the same way."
    )


def _how_to_mend() -> str:
    return advice(
        command="Make the definition in labels.toml and the practice in tutorial.toml clearer, or correct the gold.",
        console="Make the label's definition and its practice clearer, or correct the gold.",
    )


def _how_to_resume() -> str:
    resume = advice(command="run `gated study resume DIR`", console="press Resume on the overview")
    return f"The study is paused until you have looked: then {resume}. This label will not pause it again."
