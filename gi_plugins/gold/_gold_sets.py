"""Draws gold in sets that cover every label (Liu et al. 2016, section 3.2)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gated import (
    End,
    Gold,
    Problem,
    Stage,
    Transaction,
    Turn,
    advice,
    translatable,
)

NO_LABEL = ""
BATCHES_PLANNED_FOR = 10
"""Where batches have no limit, there should be gold for a worker who does this many."""

OUT_OF_GOLD = End(
    "finished",
    "no_gold",
    translatable("There is no more work for you here. Thank you for taking part."),
    stage_only=True,
)


def draw(turn: Turn, unseen: Sequence[Gold], so_far: Sequence[Gold], size: int) -> Gold:
    """Pick the next gold of a set of `size`.

    It brings a label that the set lacks, and the empty answer counts as one unless it would crowd a label out.
    Among those, the manager's own gold goes before the public starter gold, and the least shown first.
    """
    covered = {label for gold in so_far for label in gold.labels or [NO_LABEL]}
    missing = {label for gold in unseen for label in gold.labels} - covered
    if len(missing) != size - len(so_far):
        missing |= {NO_LABEL} - covered
    useful = [gold for gold in unseen if not missing.isdisjoint(gold.labels or [NO_LABEL])] or unseen
    useful = [gold for gold in useful if gold.origin != "starter"] or useful
    useful = turn.tx.hook.prefer_gold(turn=turn, gold=useful) or useful
    shown = turn.tx.gold.exposure()
    return turn.tx.rng.choices(useful, [1 / (1 + shown[gold.id]) ** 2 for gold in useful])[0]


def unanswered(turn: Turn) -> dict[int, Gold]:
    """Give the gold that the worker was issued and has no mark for yet, by the number that its answer will have."""
    pool = turn.tx.gold.pool(turn.stage.name)
    return {number: gold for number, step in turn.unanswered.items() if (gold := pool.get(step.gold or 0))}


def shortage(tx: Transaction, needed: int, purpose: str) -> Iterator[Problem]:
    """Name the stages that have fewer gold than one worker needs."""
    mend = advice(
        command="Add more with `gated import DIR gold FILE`, or ask for less in project.toml.",
        console="Add more on the Gold page, or ask for less on the Settings page.",
    )
    for stage in tx.config.stages.values():
        if stage.checked and (count := len(tx.gold.pool(stage.name))) < needed:
            yield Problem(f"{subject(tx, stage)} has {count} gold, and {purpose} needs {needed}. {mend}")


def subject(tx: Transaction, stage: Stage) -> str:
    """Name a stage at the start of a finding."""
    return f"The stage {stage.name}" if len(tx.config.stages) > 1 else "The project"
