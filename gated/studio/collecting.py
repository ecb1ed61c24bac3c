"""Makes the manager's annotations in Label Studio the labels of their items.

The Community edition has no control for marking ground truth, though its API has the flag. So an annotation is the
manager's if it has that flag, if an account that is no worker's made it, or if it is a worker's and was changed.
Nothing rests on webhooks: each run lists the tasks that changed, and reading one twice does no harm.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Final

from label_studio_sdk import LabelStudio

from gated.engine.history import quoted
from gated.engine.transaction import Transaction
from gated.errors import AnswerError, StudioError
from gated.models import Record, Task
from gated.plugins.state import StateMap
from gated.project import Project
from gated.services import studio_answers
from gated.services.actors import Actor
from gated.services.studio_answers import StudioAnswer
from gated.store.mirror import MirrorQueries
from gated.studio.address import Studio
from gated.studio.mirror import TASK_KEY
from gated.studio.sdk import Condition, connected, task_page, tasks_where
from gated.studio.targets import studio_projects

CURSORS: Final = StateMap("verdicts/cursors", tuple[str, str])
"""For each project there, the time from which the next run reads, and that of the newest change seen."""
START: Final = "2000-01-01T00:00:00.000000Z"
IN_STUDIO: Final = Actor("(Label Studio)", "manager")
SAME_SAVE_SECONDS: Final = 0.01
MIRRORED_USER: Final = re.compile(r" worker-(\d+)(?:\.\d+){1,2}@example\.invalid, \d+$")


def collect(project: Project, studio: Studio) -> None:
    """Take in what the manager has done. Raise StudioError, in the end, while an annotation cannot be used."""
    with project.read() as tx:
        targets, cursors = set(studio_projects(tx).values()), CURSORS.all(tx)
    with connected(studio) as client:
        for target in targets:
            key = f"{studio.url}/{target}"
            since, seen = cursors.get(key, (START, START))
            newest = _newest(client, target, since)
            if since != newest:
                for page in tasks_where(client, target, _changed(since), fields="all"):
                    _take(project, page)
                # The cursor lags by a run, as a save may commit after a later one.
                with project.write(keeps_labels=True) as tx:
                    CURSORS.set(tx, key, (seen, newest))
    studio_answers.settle_waiting(project)
    with project.read() as tx:
        refused = studio_answers.refused(tx)
    if problems := [f"Item {key}: {why}" for key, why in refused.items() if why != studio_answers.WAITING]:
        raise StudioError(f"Mend or delete these annotations in Label Studio. {' '.join(problems[:5])}")


def _newest(client: LabelStudio, target: int, since: str) -> str:
    tasks = task_page(client, target, _changed(since), "-tasks:updated_at", page_size=1, include="id,updated_at")
    return tasks[0].updated_at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ") if tasks else since


def _changed(since: str) -> list[Condition]:
    """Pick the tasks that were saved since a time. Only one that has had an annotation has `updated_by`."""
    return [("updated_by", "empty", "List", False), ("updated_at", "greater", "Datetime", since)]


def _take(project: Project, page: Sequence[Any]) -> None:
    """Compare tasks with what we know of them, and write only where the manager's answer has changed."""
    changes = []
    with project.read() as tx:
        for theirs in page:
            ours = theirs.data.get(TASK_KEY)
            if isinstance(ours, int) and MirrorQueries(tx).is_copy(ours, theirs.id):
                task, copy = tx.tasks.get(ours), str(theirs.created_at)
                known = studio_answers.answers_on(tx, task.item).get(task.id)
                given = _managers_answer(tx, task, copy, theirs.annotations)
                # A task that was mirrored anew has lost the manager's annotation, though nobody deleted it.
                if given != known and (given or (known and known.copy == copy)):
                    changes.append((task, given))
    for task, given in changes:
        with project.write() as tx:
            answers = studio_answers.answers_on(tx, task.item) | {task.id: given}
            studio_answers.settle(tx, task.item, {number: answer for number, answer in answers.items() if answer})
            text = (
                f"{'Annotated' if given else 'Deleted the annotation of'} {quoted(tx.items.record(task.item)['id'])}."
            )
            tx.history.record(IN_STUDIO, "adjudication", text, f"item/{task.item}")


def _managers_answer(tx: Transaction, task: Task, copy: str, annotations: Sequence[Record]) -> StudioAnswer | None:
    """Read the manager's answer on a task: the flagged one, or else the latest."""
    for annotation in sorted(annotations, key=lambda one: (one["ground_truth"], one["updated_at"]), reverse=True):
        made, saved = (datetime.fromisoformat(annotation[name]) for name in ("created_at", "updated_at"))
        worker = None if annotation["ground_truth"] else MIRRORED_USER.search(annotation["created_username"])
        if annotation["was_cancelled"] or (worker and (saved - made).total_seconds() < SAME_SAVE_SECONDS):
            continue
        given = _read(tx, task, copy, annotation["result"])
        if not worker or given != StudioAnswer(copy, MirrorQueries(tx).sent_answer(task.id, int(worker[1]))):
            return given
    return None


def _read(tx: Transaction, task: Task, copy: str, result: Any) -> StudioAnswer:
    stage = tx.config.stages[task.stage]
    if not stage.shape.has_right_answer:
        return StudioAnswer(copy, problem="A written answer has no ground truth.")
    view = tx.config.template.view(tx.items.record(task.item), stage)
    try:
        return StudioAnswer(copy, stage.shape.clean(stage.shape.from_result(result), stage.names, view))
    except AnswerError as error:
        return StudioAnswer(copy, problem=str(error))
    except (KeyError, TypeError, IndexError, AttributeError, ValueError):
        return StudioAnswer(copy, problem="Its result does not fit the labelling config.")
