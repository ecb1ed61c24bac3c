"""An answer to a question that was on screen when the labels changed.

Work is taken in the labels that it showed, and paid. It is a vote unless the change would have outdated it.
"""

from __future__ import annotations

from gated.config.version import Config
from gated.engine.transaction import Transaction
from gated.models import Answer, Assignment
from gated.store import configs
from gated.store.label_history import LabelHistory
from gated.store.relabelling import RelabellingQueries
from gated.template import Stage


def earlier_version(tx: Transaction, step: Assignment) -> int | None:
    """Give the version of the files that a question showed, if the labels have changed since."""
    labels = LabelHistory(tx)
    if step.is_page or not labels.changes():
        return None
    version = RelabellingQueries(tx).version_of(step.id)
    return version if labels.changes(version) else None


def is_over(tx: Transaction, step: Assignment) -> bool:
    """Say whether an unanswered question has old labels, and is unpaid or has been asked of its worker anew."""
    if step.state == "answered" or earlier_version(tx, step) is None:
        return False
    return not step.is_work or bool(step.task and tx.assignments.exists(step.worker, step.task))


def stage_shown(tx: Transaction, step: Assignment, stage: Stage) -> Stage:
    """Give a stage as it was when a step showed it."""
    if (version := earlier_version(tx, step)) is None:
        return stage
    if (then := tx.cache.get((Config, version))) is None:
        then = tx.cache[Config, version] = Config(configs.files(tx._db, version) or {})
    shown: Stage = then.stages.get(stage.name, stage)
    return shown


def today(tx: Transaction, step: Assignment, value: Answer) -> Answer:
    """Give an answer to a step under the labels in force."""
    version = earlier_version(tx, step)
    return value if version is None else LabelHistory(tx).read(version, step.stage or "", value)


def take_vote(tx: Transaction, step: Assignment, value: Answer) -> bool:
    """Say whether an answer to a task still says something. If so, it is its worker's one turn at that task."""
    if (version := earlier_version(tx, step)) is None:
        return True
    stage = tx.config.stages[step.stage or ""]
    if LabelHistory(tx).carried(version, stage, value) is None or tx.assignments.exists(step.worker, step.task or 0):
        return False
    RelabellingQueries(tx).revive(step.id)
    return True
