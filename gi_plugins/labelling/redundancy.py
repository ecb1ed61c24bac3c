"""Buys a fixed number of votes for each item, and keeps each label on which enough of them agree.

The like answers of voters who err together are one vote, and models alone settle nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from gated import Config, Outcome, PluginSettings, Stage, Transaction, Vote, hookimpl, setting
from gi_plugins.hooks import quality as hooks
from gi_plugins.quality.counting import needs_a_person, one_for_each_group

PHASE = "fallback"
HOOKSPECS = (hooks,)


class Settings(PluginSettings):
    agreement: Literal["majority", "unanimous"] = setting(
        "majority", "How many votes must agree on each label. Of two votes, a majority is both."
    )
    max_votes: int = setting(
        0, "While a label is open, buy more votes one by one, up to this many in all.", ge=0, le=100
    )


@hookimpl
def decide_task(tx: Transaction, stage: Stage, votes: Sequence[Vote]) -> Outcome | None:
    settings, wanted = tx.config.settings(Settings), stage.votes or tx.config.project.votes
    if not isinstance(wanted, int):
        return None
    count = len(votes)
    if count < wanted:
        return Outcome("open", wanted)
    opinions = one_for_each_group(tx, stage, votes)
    if len(opinions) < wanted:
        return Outcome("open", count + wanted - len(opinions))
    needed = len(opinions) if settings.agreement == "unanimous" else len(opinions) // 2 + 1
    agreed = stage.shape.consensus([vote.value for vote in opinions], needed)
    label = stage.shape.restrict(agreed.label, stage.names)
    if needs_a_person(tx, stage, votes):
        return Outcome("open", count + 1)
    if not agreed.open:
        return Outcome("settled", count, label, agreed.confidence)
    detail = {"agreed": label, "open": agreed.open, "tie": agreed.confidence <= 0.5}
    if count < settings.max_votes and settings.agreement == "majority":
        return Outcome("open", count + 1, detail=detail)
    return Outcome("unresolved", count, detail=detail)


@hookimpl
def forbid_overruling(config: Config) -> bool | None:
    return config.settings(Settings).agreement == "unanimous" or None
