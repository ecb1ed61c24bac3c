"""Fills in the model's answer, for the worker to keep or change.

One worker at most sees an item's suggestion, so its other votes are independent of the model. Hidden gold has a
suggestion as often as the worker's recent work had, and a set share of those are wrong: the model's own mistakes
where it makes any, and otherwise its next best answer. So accepting everything fails the gate.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Final

from gated import (
    Answer,
    AnswerError,
    Config,
    Gold,
    History,
    InputError,
    Offer,
    PluginSettings,
    Record,
    Task,
    Turn,
    WorkerState,
    hookimpl,
    setting,
)
from ml_backend import hooks
from ml_backend.bindings import Binding, SpanBinding, binding_of
from ml_backend.examples import Part
from ml_backend.hooks import Prediction

HOOKSPECS = (hooks,)

RECENT: Final = 10
GOLD_TRIED: Final = 100


class Settings(PluginSettings):
    wrong_share: float = setting(
        0.5,
        "The least share of suggestions on hidden gold that are wrong, to catch those who keep all.",
        gt=0,
        le=1,
    )


@dataclass
class Shown(WorkerState, name="suggestions"):
    """Which of a worker's `recent` work had a suggestion, how many `checks` had one, and how many were `wrong`."""

    recent: list[bool] = field(default_factory=list)
    checks: int = 0
    wrong: int = 0


@hookimpl
def suggest_answer(turn: Turn, offer: Offer) -> Answer:
    if not offer.is_work or not offer.record or not (binding := _binding(turn)).covers(offer.record):
        return None
    options, shown = offer.options or turn.stage.names, Shown.of(turn.worker)
    if offer.task:
        suggestion = _for_work(turn, offer.task, offer.record, options)
        shown.recent = [*shown.recent[1 - RECENT :], suggestion is not None]
        return suggestion
    if not _suggested_lately(turn):
        return None

    # A settled item that is asked again as a check is like gold. One that came after the model has no prediction.
    expected = offer.gold.expected if offer.gold else offer.note["expected"]
    prediction = _prediction(turn, offer.record) or Prediction(list(binding.parts(expected)), {}, 1)
    due = _mistake_due(turn)
    for answer in _answers(turn, prediction, options, offer.record):
        is_wrong = not binding.is_right(answer, expected, turn.stage, options)
        if is_wrong or not due:
            shown.checks += 1
            shown.wrong += is_wrong
            return answer
    return None


@hookimpl
def prefer_gold(turn: Turn, gold: Sequence[Gold]) -> Sequence[Gold] | None:
    if not any(Shown.of(turn.worker).recent):
        return None
    binding, names = _binding(turn), turn.stage.names
    tried, due = turn.tx.rng.sample(gold, min(len(gold), GOLD_TRIED)), _mistake_due(turn)
    predictions = turn.tx.hook.model_predictions(tx=turn.tx, records=[one.record for one in tried])
    return [
        one
        for one, prediction in zip(tried, predictions, strict=True)
        if prediction and (set(binding.offered(prediction.answer, names)) != set(binding.parts(one.expected))) == due
    ]


@hookimpl
def check_config(config: Config) -> None:
    if not config.hook.model_predictions.get_hookimpls():
        raise InputError("suggestions need a model. Set model.enabled = true, or suggestions.enabled = false.")
    binding_of(config)


def _for_work(turn: Turn, task: Task, record: Record, options: Sequence[str]) -> Answer:
    if turn.tx.hook.is_held_out(tx=turn.tx, record=record) or not (prediction := _prediction(turn, record)):
        return None
    return None if History(turn.tx).was_suggested(task.id) else next(_answers(turn, prediction, options, record), None)


def _suggested_lately(turn: Turn) -> bool:
    """Draw whether a check has a suggestion, from the worker's recent work or else from the work that is next."""
    if recent := Shown.of(turn.worker).recent:
        return bool(turn.tx.rng.choice(recent))
    task = turn.peek(turn.stage)
    return bool(task and _for_work(turn, task, turn.tx.items.record(task.item), turn.stage.names) is not None)


def _mistake_due(turn: Turn) -> bool:
    shown = Shown.of(turn.worker)
    return shown.wrong < turn.settings(Settings).wrong_share * (shown.checks + 1)


def _prediction(turn: Turn, record: Record) -> Prediction | None:
    found: Prediction | None = turn.tx.hook.model_predictions(tx=turn.tx, records=[record])[0]
    return found


def _binding(turn: Turn) -> Binding:
    return binding_of(turn.tx.config)


def _answers(turn: Turn, prediction: Prediction, options: Sequence[str], record: Record) -> Iterator[Answer]:
    """Give the answers that the stage allows, likeliest first."""
    binding = _binding(turn)
    for place, parts in enumerate(_near(binding, prediction, options, record)):
        try:
            yield binding.answer(parts, turn.stage, options, record)
        except AnswerError:
            if not place and isinstance(binding, SpanBinding):  # each span needs more than a label, so none would do
                return


def _near(binding: Binding, prediction: Prediction, options: Sequence[str], record: Record) -> Iterator[list[Part]]:
    """Give the model's answer, then that with one part left out, put in another's place or added, and at last none."""
    chances = prediction.probabilities
    best = sorted(binding.offered(prediction.answer, options), key=lambda part: -chances.get(part, 0))
    if prediction.answer and not best and not isinstance(binding, SpanBinding):  # it belongs to another stage
        return
    yield best
    if len(best) > 1 and not isinstance(binding, SpanBinding):
        yield best[:1]
    parts = dict.fromkeys([*best, *binding.offered(chances, options), *binding.other_parts(best, options, record)])
    # Where the model always answers exactly one of some labels, leaving it out or adding another would stand out.
    named = () if isinstance(binding, SpanBinding) else best
    alone = [one for one in named if abs(sum(p for part, p in chances.items() if binding.clash(one, part)) - 1) < 0.01]
    for part in sorted(parts, key=lambda part: (part in alone, abs(chances.get(part, 0.9 * (part in best)) - 0.5))):
        rest = [other for other in best if other != part and (part in best or not binding.clash(part, other))]
        if part not in best and not alone:
            yield [part, *best]
        yield rest if part in best else [part, *rest]
    yield []
