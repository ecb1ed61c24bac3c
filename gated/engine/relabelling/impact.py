"""Finds the votes and decisions that a change of labels outdates, and so the items that are asked again.

- A new label outdates all that was said, in its stages, of each item that could have it.
- A retired label outdates the votes that use it, unless their task is settled without it and the rest of the vote is
  still an answer.
- A merger outdates a vote only if it leaves no valid answer, as when two labels exclude each other.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from gated.config.version import Config
from gated.engine.relabelling.material import parsed
from gated.engine.transaction import Transaction
from gated.errors import AnswerError
from gated.models import Answer, Record
from gated.store.relabelling import RelabellingQueries, StandingVote
from gated.template import LabelChange, Stage


@dataclass
class Impact:
    """The outdated `answers` and their `tasks`, and the `decisions` that are taken back, each as its labelled item.

    `items` are those that are asked again, and `votes` about how many answers that takes.
    """

    answers: list[int] = field(default_factory=list)
    tasks: set[int] = field(default_factory=set)
    decisions: dict[int, Record] = field(default_factory=dict)
    items: set[int] = field(default_factory=set)
    votes: int = 0


def assess(tx: Transaction, new: Config, change: LabelChange) -> Impact:
    """Work out what a change would outdate. `tx` has the labels before it, and nothing is written."""
    queries, impact = RelabellingQueries(tx), Impact()
    decided: dict[int, tuple[Stage, Answer]] = {}
    for item, record, fields, by in queries.adjudications():
        stage, name = new.template.question(record), new.template.answer_field_of(record)
        decided[item] = stage, (answer := fields.get(name))
        if by != "gold" and answer is not None:
            carried = record | fields | {name: change.carry(stage, answer)}
            if change.outdates(stage, answer) or not parsed(new.template, carried):
                impact.decisions[item] = record | fields
    usual = new.project.votes if isinstance(new.project.votes, int) else 2
    impact.items.update(impact.decisions)
    impact.votes = usual * len(impact.decisions)
    if not (change.added or change.retired or change.merged):  # new names alone outdate no vote
        return impact
    new_stages = len(new.stages.keys() - tx.config.stages.keys())

    for item, votes in queries.votes_by_item():
        said = [decided[item]] if item in decided else _said(new, votes)
        stages = {
            stage
            for name, offered in change.added.items()
            if any(change.could_have(name, *one) for one in said)
            for stage in offered
        }
        outdated = [vote for vote in votes if vote.task.stage in stages or not _stands(tx, new, change, vote)]
        impact.answers += [vote.answer for vote in outdated]
        impact.tasks.update(vote.task.id for vote in outdated)
        again = sum(vote.counted and vote.task.state != "closed" for vote in outdated) + usual * new_stages
        if again and item not in decided:
            impact.items.add(item)
            impact.votes += again
    return impact


def _said(new: Config, votes: Sequence[StandingVote]) -> list[tuple[Stage, Answer]]:
    """List what is believed of an item: the label of each settled task, and the votes on the others."""
    return [
        (new.stages[vote.task.stage], vote.task.label if vote.task.state == "settled" else vote.value)
        for vote in votes
        if vote.counted
    ]


def _stands(tx: Transaction, new: Config, change: LabelChange, vote: StandingVote) -> bool:
    """Say whether a vote still says something, on an item that is not asked again for a new label."""
    task, stage = vote.task, new.stages[vote.task.stage]
    is_outvoted = vote.counted and task.state == "settled" and not change.loses(stage, task.label)
    if not is_outvoted and change.outdates(stage, vote.value):
        return False
    if (carried := change.carry(stage, vote.value)) == vote.value:
        return True
    try:
        return bool(
            carried == stage.shape.clean(carried, stage.names, new.template.view(tx.items.record(task.item), stage))
        )
    except AnswerError:
        return False
