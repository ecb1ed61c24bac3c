"""Fills in the model's answer, for the worker to keep or change.

One worker at most sees an item's suggestion, so its other votes are independent of the model. Hidden gold has a
suggestion as often as the worker's recent work had, and a set share of those are wrong: the model's own mistakes
where it makes any, and otherwise its next best answer. So accepting everything fails the gate.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Final

from gated import (
    Answer,
    AnswerError,
    Config,
    Gold,
    InputError,
    Offer,
    PluginSettings,
    Record,
    Task,
    Turn,
    hookimpl,
    setting,
)
from ml_backend import live
from ml_backend.plugins import model

NAME: Final = "suggestions"
RECENT: Final = 10
GOLD_TRIED: Final = 100


class Settings(PluginSettings):
    wrong_share: float = setting(
        0.5,
        "The least share of suggestions on hidden gold that are wrong, to catch those who keep all.",
        gt=0,
        le=1,
    )


@hookimpl
def suggest_answer(turn: Turn, offer: Offer) -> Answer:
    if offer.role not in ("work", "gold") or not offer.record:
        return None
    options, state = offer.options or turn.stage.names, turn.state(NAME)
    if offer.task:
        suggestion = _for_work(turn, offer.task, offer.record, options)
        state["recent"] = [*state.get("recent", [])[1 - RECENT :], suggestion is not None]
        return suggestion
    if not _suggested_lately(turn):
        return None

    # A settled item that is asked again as a check is like gold. One that came after the model has no prediction.
    expected = offer.gold.expected if offer.gold else offer.note["expected"]
    answers = _answers(turn, _prediction(turn, offer.record) or {"relations": expected}, options)
    due = _mistake_due(turn)
    suggestion = next((answer for answer in answers if not due or set(answer) != set(expected)), None)
    if suggestion is not None:
        state["checks"] = state.get("checks", 0) + 1
        state["wrong"] = state.get("wrong", 0) + (set(suggestion) != set(expected))
    return suggestion


@hookimpl
def prefer_gold(turn: Turn, gold: Sequence[Gold]) -> Sequence[Gold] | None:
    if not any(turn.state(NAME).get("recent", ())):
        return None
    tried = {live.digest(turn.tx, one.record): one for one in turn.tx.rng.sample(gold, min(len(gold), GOLD_TRIED))}
    due = _mistake_due(turn)
    return [
        tried[digest]
        for digest, prediction in sorted(live.predictions(turn.tx, list(tried)).items())
        if (set(prediction["relations"]).intersection(turn.stage.names) != tried[digest].labels) == due
    ]


@hookimpl
def check_config(config: Config) -> None:
    if not config.settings(model.Settings).enabled:
        raise InputError("suggestions need a model. Set model.enabled = true, or suggestions.enabled = false.")


def _for_work(turn: Turn, task: Task, record: Record, options: Sequence[str]) -> Answer:
    taken = """SELECT 1 FROM steps
               WHERE task = :task AND suggestion IS NOT NULL AND state NOT IN ('skipped', 'reported')
               LIMIT 1"""
    if turn.settings(model.Settings).holds_out(record["text"]) or turn.tx.db.value(taken, task=task.id):
        return None
    prediction = _prediction(turn, record)
    return prediction and next(_answers(turn, prediction, options), None)


def _suggested_lately(turn: Turn) -> bool:
    """Draw whether a check has a suggestion, from the worker's recent work or else from the work that is next."""
    if recent := turn.state(NAME).get("recent"):
        return bool(turn.tx.rng.choice(recent))
    task = turn.peek(turn.stage)
    return bool(task and _for_work(turn, task, turn.tx.items.record(task.item), turn.stage.names) is not None)


def _mistake_due(turn: Turn) -> bool:
    state = turn.state(NAME)
    return bool(state.get("wrong", 0) < turn.settings(Settings).wrong_share * (state.get("checks", 0) + 1))


def _prediction(turn: Turn, record: Record) -> Record | None:
    digest = live.digest(turn.tx, record)
    return live.predictions(turn.tx, [digest]).get(digest)


def _answers(turn: Turn, prediction: Record, options: Sequence[str]) -> Iterator[Answer]:
    """Give the answers that the stage allows, likeliest first: the model's, then that with one relation changed."""
    chances = prediction.get("probabilities") or {}
    best = sorted(set(prediction["relations"]).intersection(options), key=lambda name: -chances.get(name, 0))
    if prediction["relations"] and not best:  # the model's answer belongs to another stage
        return
    changes = sorted(options, key=lambda name: abs(chances.get(name, 0.9 * (name in best)) - 0.5))
    for names in (best, *([best[:1]] if len(best) > 1 else []), *(set(best) ^ {name} for name in changes)):
        with contextlib.suppress(AnswerError):
            yield turn.stage.shape.clean(names, options, {})
