"""Finds an item that trusted workers have settled, to ask again in the place of gold.

Such an item has been seen by few, so its answer cannot have been passed round. Like an answer to gold, the new
answer is paid and scored, and is no vote.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Collection, Iterator
from typing import Final

from gated import History, Offer, PastAnswer, Task, Turn, Vote
from gi_plugins.checking._baselines import baseline

CANDIDATES: Final = 24
"""The rarest answer is sought among this many votes at a time."""

FIRST_LOOK: Final = 100
LONGEST_LOOK: Final = 2_000
TRUSTED: Final = 0.1
"""The most doubt that there may be about the worker whose vote is the reference."""


def find(turn: Turn, asked: Collection[int]) -> Task | None:
    """Pick a settled task that the worker has not met, nor been `asked`. Rare answers, which guessers miss, come first.

    The search goes back from a random vote, and then from the newest. One slip puts a good worker in doubt for a
    while, so where no trusted worker's vote is left, any vote serves that the gate does not suspect.
    """
    tx, crowd, newest = turn.tx, baseline(turn.tx, turn.stage), History(turn.tx).last_vote()
    start = tx.rng.randint(0, newest)
    looks = (start, FIRST_LOOK), (start, LONGEST_LOOK), (newest, LONGEST_LOOK)
    for most_doubt, (last, among) in itertools.product((TRUSTED, 1.0), looks):
        votes = (vote for vote in _references(turn, last, among, most_doubt) if vote.task not in asked)
        while some := list(itertools.islice(votes, CANDIDATES)):
            for vote in sorted(some, key=lambda vote: crowd.vote_guess_rate(vote.value) * tx.rng.random()):
                task = tx.tasks.get(vote.task)
                if not (tx.gold.was_met(turn.worker.id, task.item) or tx.hook.bar_task(turn=turn, task=task)):
                    return task
    return None


def offer(turn: Turn, task: Task) -> Offer:
    """Ask a task's item as if it were gold."""
    return Offer("gold", record=turn.tx.items.record(task.item), note={"compared": task.id, "expected": task.label})


def repeated_task(answer: PastAnswer) -> int | None:
    """If an answer was given to a peer check, give the id of the task that it repeated."""
    return answer.note.get("compared") if answer.detail_json else None


def _references(turn: Turn, last: int, among: int, most_doubt: float) -> Iterator[Vote]:
    """Find trusted votes that agree with their task's label, `among` so many going back from the answer `last`."""
    tx = turn.tx
    assess = functools.cache(lambda peer: tx.hook.assess_worker(tx=tx, worker=peer))
    for vote, label in History(tx).settled_votes(turn.stage.name, turn.worker.id, last, among):
        peer = assess(vote.worker)
        trusted = peer and peer.doubt <= most_doubt and vote.answer < (peer.suspect_from or math.inf)
        if trusted and turn.stage.shape.agree(vote.value, label):
            yield vote
