"""`votes = "adaptive"`: buys another vote only while the label's confidence is under a target.

A vote weighs what its worker's skill is: the crowd's on this work, scaled by the gate's belief about them, and
corrected by their own record against other workers. A tie is never settled, and at the cap the manager decides.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Final

from gated import (
    Config,
    InputError,
    Job,
    Outcome,
    PluginSettings,
    Project,
    Stage,
    Transaction,
    Vote,
    dump,
    hookimpl,
    setting,
)
from gi_plugins._chunks import write_each
from gi_plugins.checking import belief_gate
from gi_plugins.checking._norms import Norms, norms, recent_votes
from gi_plugins.labelling._confidence import MOST_SKILL, PRIOR_ANSWERS, Voice, weigh

ORDER = 48
NAME: Final = "adaptive_votes"
CROWD: Final = "crowd"
TYPICAL_ON_GOLD: Final = 0.85
RECENT_VOTES: Final = 200_000


class Settings(PluginSettings):
    confidence: float = setting(0.84, "An item is settled once its label is this likely to be right.", gt=0.5, lt=1)
    min_votes: int = setting(1, "The fewest independent votes that can settle an item.", ge=1, le=100)
    max_votes: int = setting(7, "An item that is still in doubt after this many votes goes to you.", ge=1, le=100)


@hookimpl
def decide_task(tx: Transaction, stage: Stage, votes: Sequence[Vote]) -> Outcome | None:
    if not _applies(tx.config, stage):
        return None
    settings, count = tx.config.settings(Settings), len(votes)
    more = count < settings.max_votes
    unsure = Outcome("open", max(settings.min_votes, count + 1)) if more else Outcome("unresolved", count)
    if not (voices := votes and _voices(tx, stage, votes, usual := norms(tx, stage))):
        return unsure
    label, confidence, tie = weigh(stage, voices, usual.frequency)
    if confidence >= settings.confidence and not tie and len(voices) >= settings.min_votes:
        return Outcome("settled", count, label, confidence)
    agreed = stage.shape.consensus([voice.value for voice in voices], len(voices) // 2 + 1)
    detail = {
        "agreed": stage.shape.restrict(agreed.label, stage.names),
        "open": agreed.open,
        "tie": tie,
        "likeliest": label,
        "likelihood": round(confidence, 4),
    }
    return dataclasses.replace(unsure, detail=detail)


@hookimpl
def refresh_labels(project: Project) -> None:
    """Bring workers' records up to date, and settle the open items that they make sure enough."""
    config = project.config
    for stage in config.stages.values():
        if _applies(config, stage):
            _refresh(project, stage)


@hookimpl
def jobs() -> Iterator[Job]:
    yield Job(NAME, refresh_labels, 30)


@hookimpl
def check_config(config: Config) -> None:
    settings = config.settings(Settings)
    if settings.min_votes > settings.max_votes:
        raise InputError("adaptive_votes.min_votes is above adaptive_votes.max_votes, so nothing could be settled.")
    best = [Voice([], MOST_SKILL)] * settings.max_votes
    if settings.confidence > (most := weigh(config.template.stages[0], best, lambda _: 0.5).confidence):
        raise InputError(
            f"adaptive_votes.confidence can never be reached: {settings.max_votes} of the best workers in agreement "
            f"give {most:.4f}. Lower it, or raise adaptive_votes.max_votes."
        )


def _applies(config: Config, stage: Stage) -> bool:
    return config.project.votes == "adaptive" and not stage.votes


def _voices(tx: Transaction, stage: Stage, votes: Sequence[Vote], usual: Norms) -> list[Voice]:
    """Weigh the votes. Those that kept one suggestion speak with one voice, and those that abstain with none."""
    owner = f"{NAME}/{stage.name}"
    crowd = tx.notes.get(owner, CROWD, usual.skill)  # the rougher figure serves until the job has run
    voices: dict[object, Voice] = {}
    for vote in votes:
        if not stage.abstains(vote.value):
            known, compared = tx.notes.get(owner, str(vote.worker), (0, 0))
            skill = (known + PRIOR_ANSWERS * crowd * _standing(tx, vote.worker)) / (compared + PRIOR_ANSWERS)
            source = dump(vote.value) if vote.value == vote.suggestion else vote.worker
            if source not in voices or voices[source].skill < skill:
                voices[source] = Voice(vote.value, min(skill, MOST_SKILL))
    return list(voices.values())


def _standing(tx: Transaction, worker: int) -> float:
    on_gold: float = belief_gate.latest(tx, worker).get("skill", TYPICAL_ON_GOLD)
    return on_gold / TYPICAL_ON_GOLD


def _refresh(project: Project, stage: Stage) -> None:
    with project.read() as tx:
        version = [*tx.votes.version(), tx.versions["config"], tx.versions["gold"]]
        if tx.notes.get(NAME, stage.name) == version or not (votes := recent_votes(tx, stage, RECENT_VOTES)):
            return
        from gi_plugins.labelling._track_records import fit

        crowd, records = fit(votes, norms(tx, stage).frequency, functools.partial(_standing, tx))
    notes = [(CROWD, crowd), *((str(worker), record) for worker, record in records.items())]
    write_each(project, notes, lambda tx, note: tx.notes.set(f"{NAME}/{stage.name}", *note))
    with project.read() as tx:
        waiting = tx.db.all(
            "SELECT id FROM tasks WHERE stage = :stage AND room > 0 AND reopened IS NOT NULL AND votes > 0",
            stage=stage.name,
        )
        outcomes = {task: tx.hook.decide_task(tx=tx, stage=stage, votes=tx.votes.of_task(task)) for (task,) in waiting}
    write_each(project, [task for task, outcome in outcomes.items() if outcome.state != "open"], _settle)
    with project.write() as tx:
        tx.notes.set(NAME, stage.name, version)


def _settle(tx: Transaction, number: int) -> None:
    task = tx.tasks.get(number)
    if task.state == "open" and not task.leases:  # a vote that is on its way has been paid for
        tx.tasks.decide(task)
