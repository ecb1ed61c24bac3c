"""Hooks between the plugins that decide labels, and those that read the model of quality."""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from gated import Config, Project, Record, Stage, Transaction, hookspec


@hookspec
def voter_groups(tx: Transaction, stage: Stage) -> Mapping[int, int] | None:
    """Map the id of each voter who errs with others to a number for their group. A group's like answers count once.

    It is asked at every vote, so read it and don't work it out.
    """


@hookspec
def voters_needing_support(tx: Transaction, stage: Stage) -> Collection[int] | None:
    """Give the ids of voters who settle no label unless another voter gave it too. It is asked at every vote."""


@hookspec(firstresult=True)
def item_vectors(tx: Transaction, records: Sequence[Record]) -> Sequence[Any] | None:
    """Give an encoder's stored NumPy vector for each item, or None for one that it lacks. Don't encode here."""


@hookspec(firstresult=True)
def least_confidence(config: Config) -> float | None:
    """Give a confidence under which adaptive votes settle nothing, even if their own setting is lower."""


@hookspec(firstresult=True)
def needs_quality_model(config: Config) -> bool | None:
    """Return True to have the model of quality kept current even in stages with a fixed number of votes."""


@hookspec(firstresult=True)
def needs_model_soft_labels(config: Config) -> bool | None:
    """Return True to have adaptive votes export the model's own probabilities as `soft_label`."""


@hookspec(firstresult=True)
def forbid_overruling(config: Config) -> bool | None:
    """Return True if no aggregator may change the label, or the lack of one, that `decide_task` gave."""


@hookspec
def tasks_redecided(tx: Transaction) -> None:
    """Act on tasks having been decided again with no new vote, which drops what was added to their detail."""


@hookspec
def votes_imported(project: Project) -> None:
    """Bring labels up to date with votes from a file. Unlike in `refresh_labels`, what is written here lasts."""
