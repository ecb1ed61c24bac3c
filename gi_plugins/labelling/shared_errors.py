"""Counts voters who share wrong answers far beyond chance as one, and tells the manager. It stops nobody.

Gold that a model fails tells a worker who copies it from one who does not, so that gold is asked more often.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Final, NamedTuple

from gated import (
    Assignment,
    Gold,
    Job,
    Panel,
    PluginSettings,
    Project,
    Stage,
    StateMap,
    StateValue,
    Transaction,
    Turn,
    Worker,
    hookimpl,
    setting,
)
from gi_plugins._chunks import write_each
from gi_plugins.hooks import quality as hooks
from gi_plugins.hooks.models import MODELS_GROUP
from gi_plugins.labelling._refitting import Schedule
from gi_plugins.quality.records import is_adaptive, votes_by_task
from gi_plugins.voters.casting import MODELS
from gi_plugins.voters.groups import Group

BEFORE = ("adaptive_votes", "aggregation")
AFTER = ("suggestions",)
HOOKSPECS = (hooks,)
NAME: Final = "shared_errors"
SCHEDULE: Final = Schedule(NAME)
GROUPS: Final = StateMap(f"{NAME}.groups", list[Group])
FAILED: Final = StateMap(f"{NAME}.failed", list[int])
"""For each stage, the gold that a model got wrong."""

FIRST_SEARCH: Final = 200
DUE: Final = StateValue(NAME, "due", int, FIRST_SEARCH)
"""The id of the answer at which a script, which has no job behind it, brings the next search."""


class Settings(PluginSettings):
    failed_share: float = setting(
        0.5, "The share of hidden gold that is drawn from what a model got wrong, while there is any.", ge=0, le=1
    )


class Finding(NamedTuple):
    """The result of searching a stage, and the tasks to decide again because their voters' groups have changed."""

    stage: str
    groups: list[Group]
    failed: list[int]
    tasks: list[int]


@hookimpl
def voter_groups(tx: Transaction, stage: Stage) -> Mapping[int, int]:
    return _numbered(tx, GROUPS.get(tx, stage.name) or ())


@hookimpl
def voters_needing_support(tx: Transaction, stage: Stage) -> list[int]:
    """Name those who copy a model, since their vote is no second opinion on its answer."""
    return [voter for voter, group in voter_groups(tx, stage).items() if group == MODELS_GROUP]


@hookimpl
def prefer_gold(turn: Turn, gold: Sequence[Gold]) -> Sequence[Gold] | None:
    """Screening is left alone, since harder gold there would turn honest workers away."""
    failed = set(FAILED.get(turn.tx, turn.stage.name) or ())
    if failed and turn.worker.answered and turn.tx.rng.random() < turn.settings(Settings).failed_share:
        return [one for one in gold if one.id in failed]
    return None


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    if turn.browser is None and step.task and (step.answer or 0) >= DUE.get(turn.tx):
        for finding in _search(turn.tx):
            _store(turn.tx, finding)
            for task in finding.tasks:
                _decide(turn.tx, task)
        DUE.set(turn.tx, (step.answer or 0) * 3 // 2)


@hookimpl
def refresh_labels(project: Project) -> None:
    _refresh(project)


@hookimpl
def votes_imported(project: Project) -> None:
    _refresh(project)


@hookimpl
def jobs() -> Iterator[Job]:
    yield SCHEDULE.job(_refresh)


@hookimpl
def notices(tx: Transaction) -> Iterator[str]:
    for groups in GROUPS.all(tx).values():
        yield from (_words(tx, group) for group in groups)


@hookimpl
def worker_panels(tx: Transaction, worker: Worker) -> Iterator[Panel]:
    if found := [group for groups in GROUPS.all(tx).values() for group in groups if worker.id in group.voters]:
        yield Panel("Shared mistakes", [_words(tx, group) for group in found])


def _refresh(project: Project, _drift: float = 0) -> bool:
    with project.read() as tx:
        version = [*tx.votes.version(), tx.versions["config"], tx.versions["gold"], tx.assignments.last_id()]
        if SCHEDULE.is_done(tx, version, 0):
            return False
        findings = _search(tx)
    with project.write() as tx:
        for finding in findings:
            _store(tx, finding)
    write_each(project, [task for finding in findings for task in finding.tasks], _decide)
    with project.write() as tx:
        SCHEDULE.set_done(tx, version)
    return True


def _search(tx: Transaction) -> list[Finding]:
    from gi_plugins.voters.evidence import answered, failed_gold
    from gi_plugins.voters.sharing import find_groups

    findings, models = [], set(MODELS.get(tx))
    for stage in tx.config.stages.values():
        if stage.shape.has_right_answer:
            by_task = votes_by_task(tx, stage)
            groups = [one for one in find_groups(answered(tx, stage, by_task)) if not models.issuperset(one.voters)]
            moved = {voter for voter, _ in _numbered(tx, groups).items() ^ voter_groups(tx, stage).items()} - models
            fixed = moved and not is_adaptive(tx.config, stage)  # adaptive votes follow at their next fit
            tasks = [task for task, votes in by_task.items() if fixed and any(vote.worker in moved for vote in votes)]
            findings.append(Finding(stage.name, groups, failed_gold(tx, stage), tasks))
    return findings


def _store(tx: Transaction, finding: Finding) -> None:
    GROUPS.set(tx, finding.stage, finding.groups or None)
    FAILED.set(tx, finding.stage, finding.failed or None)
    if finding.tasks:
        tx.hook.tasks_redecided(tx=tx)


def _decide(tx: Transaction, task: int) -> None:
    tx.tasks.decide(tx.tasks.get(task))


def _numbered(tx: Transaction, groups: Sequence[Group]) -> dict[int, int]:
    models = set(MODELS.get(tx) if groups else ())
    return {
        voter: min(group.voters) if models.isdisjoint(group.voters) else MODELS_GROUP
        for group in groups
        for voter in group.voters
    }


def _words(tx: Transaction, group: Group) -> str:
    voters = filter(None, map(tx.workers.get, group.voters))
    names = [f"the model {one.shown_name}" if one.role == "model" else one.shown_name for one in voters]
    return f"{group.describe(names)} Their like answers count as one vote. Nobody is stopped for this."
