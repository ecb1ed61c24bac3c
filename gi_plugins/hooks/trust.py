"""Hooks by which plugins learn how far a gate trusts each worker."""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from gated import Transaction, Worker, hookspec


@dataclass(frozen=True)
class Assessment:
    """What a gate believes of a worker now.

    :param accuracy: the expected share of their answers that are right.
    :param doubt: the probability that they are under the gate's bar.
    :param risk: the probability that their next answer is the guess of a worker who is under the bar.
    :param leaked: the probability that someone gave them the gold's answers. It is part of `doubt`.
    :param suspect_from: the id of the first of their latest answers that are too likely to be guesses, if any are.
    """

    accuracy: float
    doubt: float
    risk: float
    leaked: float
    suspect_from: int | None


@hookspec(firstresult=True)
def assess_worker(tx: Transaction, worker: int) -> Assessment | None:
    """Give the latest assessment of a worker, or None if there is none yet. Read it: don't work it out."""


@hookspec(firstresult=True)
def assess_workers(tx: Transaction) -> Mapping[int, Assessment] | None:
    """Give the latest assessment of every worker who has one, by id."""


@hookspec(firstresult=True)
def explain_doubt(tx: Transaction, worker: Worker, first: int) -> str | None:
    """Tell the manager what speaks against a worker's answers, from the one with the id `first` on."""
