"""Phase III of Liu et al. 2016: a set of hidden gold at random places in chosen batches."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from gated import Config, End, InputError, Offer, PluginSettings, Problem, Transaction, Turn, hookimpl, setting
from gi_plugins.gold import _gold_sets
from gi_plugins.hooks import batches, teaching

PHASE = "checking"
HOOKSPECS = (batches, teaching)


class Settings(PluginSettings):
    per_batch: int = setting(5, "Hidden gold in a batch that has any.", ge=1)
    schedule: Literal["doubling", "every"] = setting("doubling", "Gold in batches 2, 4, 8 and so on, or in every one.")

    def due(self, batch: int) -> int:
        """Count the gold in a batch, numbered from 1."""
        return self.per_batch if self.schedule == "every" or (batch > 1 and batch.bit_count() == 1) else 0


@hookimpl
def next_step(turn: Turn) -> Offer | End | None:
    plan = batches.plan(turn.config)
    finished, answered = plan.position(turn.worker)
    due = turn.settings(Settings).due(finished + 1)
    if not due or not turn.stage.checked:
        return None
    start = turn.worker.answered - answered
    so_far = [mark.gold for mark in turn.tx.gold.marks(turn.worker.id, after=start)]
    so_far += [gold for number, gold in _gold_sets.unanswered(turn).items() if start < number <= start + plan.size]
    needed = due - len(so_far)
    places = (
        plan.size - answered - sum(turn.worker.answered < number <= start + plan.size for number in turn.unanswered)
    )
    # Drawing afresh at each place makes every arrangement equally likely, and replaces skipped gold.
    chosen = turn.tx.rng.randrange(places) < needed
    if answered and not chosen:
        return None
    unseen = turn.tx.gold.unseen(turn.worker.id, turn.stage.name)
    if len(unseen) < needed:
        return _gold_sets.OUT_OF_GOLD
    return Offer("gold", gold=_gold_sets.draw(turn, unseen, so_far, due)) if chosen else None


@hookimpl
def check_config(config: Config) -> None:
    if config.settings(Settings).per_batch >= batches.plan(config).size:
        raise InputError("gold_injection.per_batch leaves no room for work. Make it less than batches.size.")


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    settings, count = tx.config.settings(Settings), batches.plan(tx.config).limit or _gold_sets.BATCHES_PLANNED_FOR
    needed = sum(tx.hook.gold_before_work(config=tx.config)) + sum(map(settings.due, range(1, count + 1)))
    return _gold_sets.shortage(tx, needed, f"a worker who does {count} batches")
