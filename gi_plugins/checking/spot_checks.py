"""Hidden gold at moments that nobody can foresee, more often while there is doubt about the worker.

The least shown gold comes first, in sets that cover every label, so that neither passing answers round nor always
giving the commonest one works. Where the gold has been seen by many, or has run out, an item that trusted workers
have settled takes its place. With neither to ask, the worker gets no more work.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from gated import Assignment, End, Gold, Offer, PluginSettings, Problem, Task, Transaction, Turn, hookimpl, setting
from gi_plugins.checking import _peer_checks, belief_gate
from gi_plugins.checking._confusions import confusions
from gi_plugins.gold import _gold_sets
from gi_plugins.hiring import batches
from gi_plugins.teaching import reteaching, screening

PHASE = "checking"
AFTER = ("gold_injection",)
NAME: Final = "spot_checks"
URGENCY: Final = 35
"""At a risk of one in this many, checks come twice as often."""

PEER_SHARE: Final = 0.2
"""Once gold is worn, at least this share of checks are peer checks: more if the worker may have been told it."""

SETTLING_IN: Final = 10
MOST_OFTEN: Final = 0.8
FEWEST_GOLD: Final = 4
"""With fewer checks than this after screening, the gate could never be sure of anything."""

MORE_CHECKS: Final = "Add gold, or bring in more workers, who can be checked against each other."


class Settings(PluginSettings):
    gap: float = setting(11, "The mean number of items between two checks of a trusted worker.", ge=1, le=100)
    peer_checks: bool = setting(True, "Where gold is worn or used up, ask an item that trusted workers have settled.")


@hookimpl
def next_step(turn: Turn) -> Offer | End | None:
    if not turn.stage.checked:
        return None
    settings, state = turn.settings(Settings), turn.state(NAME)
    belief = belief_gate.latest(turn.tx, turn.worker.id)
    # With this chance at each place, every gap from nothing to twice the mean is equally likely.
    places = 1 + 2 * settings.gap / (1 + URGENCY * belief.get("risk", 0)) - state.get("unchecked", 0)
    if not state.get("owed") and places > 0 and turn.tx.rng.random() >= min(MOST_OFTEN, 1 / places):
        return None
    state["owed"] = True  # until one is answered, so that skipping a check does not escape it
    unseen, shown = turn.tx.gold.unseen(turn.worker.id, turn.stage.name), turn.tx.gold.exposure()
    worn = turn.worker.answered >= SETTLING_IN and all(shown[gold.id] for gold in unseen)
    suits = not unseen or (worn and belief and turn.tx.rng.random() < max(PEER_SHARE, belief["told"] / belief["doubt"]))
    if suits and settings.peer_checks and belief and (offer := _peer_checks.find(turn)):
        return offer
    if not unseen:
        return _gold_sets.OUT_OF_GOLD
    return Offer("gold", gold=_choose(turn, unseen, shown), note={"last": True} if len(unseen) == 1 else {})


@hookimpl
def bar_task(turn: Turn, task: Task) -> bool | None:
    return task.id in turn.worker.state.get(_peer_checks.ASKED, ()) or None


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    state = turn.state(NAME)
    if step.role == "gold":
        # After the last gold, work goes on only once it is known that something can take gold's place.
        state.update(unchecked=0, owed=step.note.get("last", False))
    elif step.is_work and turn.stage.checked:
        state["unchecked"] = state.get("unchecked", 0) + 1


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    first, work = tx.config.settings(screening.Settings), tx.config.settings(batches.Settings)
    screened = first.questions * first.enabled
    yield from (impossible := list(_gold_sets.shortage(tx, screened + FEWEST_GOLD, "checking a worker")))
    if not impossible and len(tx.config.stages) == 1:
        count = work.size * (work.limit or 10)
        needed = screened + round(count / (1 + tx.config.settings(Settings).gap))
        for problem in _gold_sets.shortage(tx, needed, f"a worker who gives {count} answers"):
            yield Problem(
                f"{problem.message} Until then, workers may be sent home early, above all one who works alone.",
                fatal=False,
            )
        yield from _alone(tx, screened, planned=count)
    if not tx.config.settings(belief_gate.Settings).enabled:
        yield Problem("spot_checks is on but belief_gate is off, so its gold may stop nobody.", fatal=False)


@hookimpl
def notices(tx: Transaction) -> Iterator[str]:
    count = tx.db.value("SELECT COUNT(*) FROM workers WHERE ending = :end", end=_gold_sets.OUT_OF_GOLD.reason)
    if count and tx.db.value("SELECT 1 FROM tasks WHERE state = 'open' LIMIT 1"):
        peers = tx.config.settings(Settings).peer_checks
        yield (
            f"{count:,} {'worker was' if count == 1 else 'workers were'} sent home while items are still open, "
            "because no gold was left to check them with"
            + (", nor any item that another worker had settled. " if peers else ". ")
            + MORE_CHECKS
        )


def _alone(tx: Transaction, screened: int, planned: int) -> Iterator[Problem]:
    """With no limit on batches, say where gold ends a lone worker's work, if the warning of a shortage has not."""
    (stage,) = tx.config.stages.values()
    reach = round((len(tx.gold.pool(stage.name)) - screened) * (1 + tx.config.settings(Settings).gap))
    if not stage.checked or tx.config.settings(batches.Settings).limit or reach < planned:
        return
    if (waiting := tx.db.value("SELECT COUNT(*) FROM tasks WHERE state = 'open'")) > reach:
        yield Problem(
            f"A worker who works alone runs out of gold after at most about {reach:,} answers and is then sent home, "
            f"but {waiting:,} items are open. {MORE_CHECKS}",
            fatal=False,
        )


def _choose(turn: Turn, unseen: Sequence[Gold], shown: dict[int, int]) -> Gold:
    shared = {found.label for found in confusions(turn.tx, turn.stage) if found.shared}
    if (misread := reteaching.unmended(turn)) and misread.label not in shared:
        unseen = [gold for gold in unseen if misread.label in gold.labels] or unseen
    least: dict[frozenset[str], int] = {}
    for gold in unseen:
        least[gold.labels] = min(shown[gold.id], least.get(gold.labels, shown[gold.id]))
    freshest = [gold for gold in unseen if shown[gold.id] <= 1.5 * least[gold.labels]]
    size, asked = len(turn.stage.names) + 1, [mark.gold for mark in turn.marks()]
    return _gold_sets.draw(turn, freshest, asked[len(asked) - len(asked) % size :], size)
