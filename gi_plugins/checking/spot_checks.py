"""Hidden gold at moments that nobody can foresee, more often while there is doubt about the worker.

The least shown gold comes first, in sets that cover every label, so that neither passing answers round nor always
giving the commonest one works. Where the gold has been seen by many, or has run out, an item that trusted workers
have settled takes its place. With neither to ask, the worker gets no more work.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Final

from pydantic import model_validator

from gated import (
    Assignment,
    End,
    Gold,
    History,
    Offer,
    PluginSettings,
    Problem,
    Task,
    Transaction,
    Turn,
    WorkerState,
    hookimpl,
    setting,
)
from gi_plugins.checking import _peer_checks
from gi_plugins.checking._confusions import confusions
from gi_plugins.gold import _gold_sets
from gi_plugins.hooks import batches, teaching, trust

PHASE = "checking"
AFTER = ("gold_injection",)
HOOKSPECS = (batches, teaching, trust)
URGENCY: Final = 35
"""At a risk of one in this many, checks come twice as often."""

PEER_SHARE: Final = 0.2
"""Once others have seen all the gold, this share of checks are peer checks, or more if it may have been leaked."""

GOLD_ONLY: Final = 10
"""While there is gold, a worker's first answers, up to this many, have no peer checks among them."""

REMEMBERED: Final = 200
MOST_OFTEN: Final = 0.8
FEWEST_GOLD: Final = 4
"""With fewer checks than this after screening, the gate could never be sure of anything."""

MORE_CHECKS: Final = "Add gold, or bring in more workers, who can be checked against each other."


class Settings(PluginSettings):
    gap: float = setting(11, "The mean number of items between two checks of a trusted worker.", ge=1, le=100)
    peer_checks: bool = setting(True, "Where others have seen all the gold, ask an item that trusted workers settled.")


@dataclass
class Schedule(WorkerState, name="spot_checks"):
    """How many answers are `unchecked` since the last check, and whether one is `owed`, for the answer at `place`."""

    unchecked: int = 0
    owed: bool = False
    place: int = 0

    def count(self, step: Assignment, number: int) -> None:
        """Take in the worker's answer of this number, to work or to a check."""
        if step.role == "gold":
            # After the last gold, work goes on only once it is known that something can take gold's place.
            self.unchecked, self.owed = 0, step.note.get("last", False) or (self.owed and number < self.place)
        else:
            self.unchecked += 1


@dataclass
class PeerChecks(WorkerState, name="peer_checks"):
    """The latest `tasks` that a worker was asked as peer checks."""

    tasks: list[int] = field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _read_first_format(cls, stored: object) -> object:
        return {"tasks": stored} if isinstance(stored, list) else stored


@hookimpl
def next_step(turn: Turn) -> Offer | End | None:
    if not turn.stage.checked:
        return None
    settings, state = turn.settings(Settings), Schedule.of(turn.worker)
    coming = replace(state)
    for number, step in turn.unanswered.items():
        if number <= turn.worker.answered:
            coming.count(step, number)
    belief: trust.Assessment | None = turn.tx.hook.assess_worker(tx=turn.tx, worker=turn.worker.id)
    # With this chance at each place, every gap from nothing to twice the mean is equally likely.
    places = 1 + 2 * settings.gap / (1 + URGENCY * (belief.risk if belief else 0)) - coming.unchecked
    owed = coming.owed and coming.place <= turn.worker.answered + 1  # a later place has its check already
    if not owed and places > 0 and turn.tx.rng.random() >= min(MOST_OFTEN, 1 / places):
        return None
    state.owed, state.place = True, turn.worker.answered + 1  # until one is answered, so a skip does not escape it
    unseen, shown = turn.tx.gold.unseen(turn.worker.id, turn.stage.name), turn.tx.gold.exposure()
    if belief and settings.peer_checks:
        exposed = turn.worker.answered >= GOLD_ONLY and all(shown[gold.id] for gold in unseen)
        by_peers = not unseen or (exposed and turn.tx.rng.random() < max(PEER_SHARE, belief.leaked / belief.doubt))
        if by_peers and (offer := _peer_check(turn)):
            return offer
    if not unseen:
        return _gold_sets.OUT_OF_GOLD
    return Offer("gold", gold=_choose(turn, unseen, shown), note={"last": True} if len(unseen) == 1 else {})


@hookimpl
def bar_task(turn: Turn, task: Task) -> bool | None:
    return task.id in PeerChecks.of(turn.worker).tasks or None


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    if step.role == "gold" or (step.is_work and turn.stage.checked):
        Schedule.of(turn.worker).count(step, turn.worker.answered)


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    screened, work = sum(tx.hook.gold_before_work(config=tx.config)), batches.plan(tx.config)
    yield from (impossible := list(_gold_sets.shortage(tx, screened + FEWEST_GOLD, "checking a worker")))
    if not impossible and len(tx.config.stages) == 1:
        count = work.size * (work.limit or _gold_sets.BATCHES_PLANNED_FOR)
        needed = screened + round(count / (1 + tx.config.settings(Settings).gap))
        for problem in _gold_sets.shortage(tx, needed, f"a worker who gives {count} answers"):
            yield Problem(
                f"{problem.message} Until then, workers may be sent home early, above all one who works alone.",
                fatal=False,
            )
        yield from _alone(tx, screened, planned=count)
    if not tx.hook.assess_worker.get_hookimpls():
        yield Problem("spot_checks is on but belief_gate is off, so its gold may stop nobody.", fatal=False)


@hookimpl
def notices(tx: Transaction) -> Iterator[str]:
    count = sum(worker.ending == _gold_sets.OUT_OF_GOLD.reason for worker in tx.workers.all())
    if count and History(tx).count_tasks("open"):
        peers = tx.config.settings(Settings).peer_checks
        yield (
            f"{count:,} {'worker was' if count == 1 else 'workers were'} sent home while items are still open, "
            "because no gold was left to check them with"
            + (", nor any item that another worker had settled. " if peers else ". ")
            + MORE_CHECKS
        )


def _alone(tx: Transaction, screened: int, planned: int) -> Iterator[Problem]:
    """Warn if a lone worker would run out of gold before the items end, though not within the `planned` answers."""
    (stage,) = tx.config.stages.values()
    reach = round((len(tx.gold.pool(stage.name)) - screened) * (1 + tx.config.settings(Settings).gap))
    if not stage.checked or batches.plan(tx.config).limit or reach < planned:
        return
    if (waiting := History(tx).count_tasks("open")) > reach:
        yield Problem(
            f"A worker who works alone runs out of gold after at most about {reach:,} answers and is then sent home, "
            f"but {waiting:,} items are open. {MORE_CHECKS}",
            fatal=False,
        )


def _peer_check(turn: Turn) -> Offer | None:
    asked = PeerChecks.of(turn.worker)
    if task := _peer_checks.find(turn, set(asked.tasks)):
        asked.tasks = [*asked.tasks[-REMEMBERED:], task.id]
    return _peer_checks.offer(turn, task) if task else None


def _choose(turn: Turn, unseen: Sequence[Gold], shown: dict[int, int]) -> Gold:
    """Draw among the least shown gold of each label, or only of a label that this worker alone misreads."""
    shared = {found.label for found in confusions(turn.tx, turn.stage) if found.shared}
    if (misread := turn.tx.hook.misread_label(turn=turn)) and misread.label not in shared:
        unseen = [gold for gold in unseen if misread.label in gold.labels] or unseen
    least: dict[frozenset[str], int] = {}
    for gold in unseen:
        least[gold.labels] = min(shown[gold.id], least.get(gold.labels, shown[gold.id]))
    freshest = [gold for gold in unseen if shown[gold.id] <= 1.5 * least[gold.labels]]
    # Screening is left out of the sets: the model of quality needs to see every label on hidden gold.
    size, asked = len(turn.stage.names) + 1, [mark.gold for mark in turn.marks() if mark.number]
    asked += _gold_sets.unanswered(turn).values()
    return _gold_sets.draw(turn, freshest, asked[len(asked) - len(asked) % size :], size)
