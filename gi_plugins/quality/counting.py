"""Which of a task's votes are separate opinions, for those who count heads and weigh nothing."""

from __future__ import annotations

from collections.abc import Sequence

from gated import Stage, Transaction, Vote
from gi_plugins.quality.records import voter_groups


def one_for_each_group(tx: Transaction, stage: Stage, votes: Sequence[Vote]) -> list[Vote]:
    """Keep one of the votes that agree and come from the same group of voters who err together."""
    groups = voter_groups(tx, stage)
    kept: list[Vote] = []
    for vote in votes:
        fellows = (other for other in kept if vote.worker in groups and groups.get(other.worker) == groups[vote.worker])
        if not any(stage.shape.agree(vote.value, other.value) for other in fellows):
            kept.append(vote)
    return kept


def needs_a_person(tx: Transaction, stage: Stage, votes: Sequence[Vote]) -> bool:
    """Say whether all the votes are from voters who may settle nothing alone."""
    needy = set[int]().union(*tx.hook.voters_needing_support(tx=tx, stage=stage))
    return all(vote.worker in needy for vote in votes)
