"""Makes the manager's annotations in Label Studio the labels of their items.

The Community edition has no control for marking ground truth, though its API has the flag. So an annotation is the
manager's word if it has that flag, if an account that is no worker's made it, or if it is a worker's and was changed.
Nothing rests on webhooks: each run lists the tasks that changed, and reading one twice does no harm.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Final

from label_studio_sdk import LabelStudio

from gated.engine.transaction import Transaction
from gated.errors import AnswerError, StudioError
from gated.models import Record, Task
from gated.project import Project
from gated.store.database import parse
from gated.studio.address import Studio
from gated.studio.mirror import TASK_KEY
from gated.studio.rulings import WAITING, refused, rulings_on, settle, settle_waiting
from gated.studio.sdk import Condition, connected, task_page, tasks_where
from gated.studio.targets import studio_projects

CURSORS: Final = "verdicts/cursors"
START: Final = "2000-01-01T00:00:00.000000Z"
SAME_SAVE_SECONDS: Final = 0.01
MIRRORED_USER: Final = re.compile(r" worker-(\d+)(?:\.\d+){1,2}@example\.invalid, \d+$")


def collect(project: Project, studio: Studio) -> None:
    """Take in what the manager has done. Raise StudioError, in the end, while an annotation cannot be used."""
    with project.read() as tx:
        targets, cursors = set(studio_projects(tx).values()), tx.notes.all(CURSORS)
    with connected(studio) as client:
        for target in targets:
            key = f"{studio.url}/{target}"
            since, seen = cursors.get(key, (START, START))
            newest = _newest(client, target, since)
            if since != newest:
                for page in tasks_where(client, target, _changed(since), fields="all"):
                    _take(project, page)
                with project.write() as tx:  # the cursor lags by a run, as a save may commit after a later one
                    tx.notes.set(CURSORS, key, (seen, newest))
    settle_waiting(project)
    with project.read() as tx:
        if problems := [f"Item {key}: {why}" for key, why in refused(tx).items() if why != WAITING]:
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
            mirrored = (
                "SELECT 1 FROM mirror JOIN tasks ON id = ours WHERE kind = 'task' AND ours = :ours AND theirs = :id"
            )
            if isinstance(ours, int) and tx.db.value(mirrored, ours=ours, id=theirs.id):
                task = tx.tasks.get(ours)
                known, copy = rulings_on(tx, task.item).get(str(task.id)), str(theirs.created_at)
                if ruling := _ruling(tx, task, theirs.annotations):
                    ruling["copy"] = copy
                # A task that was mirrored anew has lost the manager's annotation, though nobody deleted it.
                if ruling != known and (ruling or (known and known["copy"] == copy)):
                    changes.append((task, ruling))
    for task, ruling in changes:
        with project.write() as tx:
            rulings = rulings_on(tx, task.item) | {str(task.id): ruling}
            settle(tx, task.item, {number: ruling for number, ruling in rulings.items() if ruling})


def _ruling(tx: Transaction, task: Task, annotations: Sequence[Record]) -> Record | None:
    """Read the manager's answer on a task: the flagged one, or else the latest."""
    for annotation in sorted(annotations, key=lambda one: (one["ground_truth"], one["updated_at"]), reverse=True):
        made, saved = (datetime.fromisoformat(annotation[name]) for name in ("created_at", "updated_at"))
        worker = None if annotation["ground_truth"] else MIRRORED_USER.search(annotation["created_username"])
        if annotation["was_cancelled"] or (worker and (saved - made).total_seconds() < SAME_SAVE_SECONDS):
            continue
        ruling = _read(tx, task, annotation["result"])
        vote = "SELECT value FROM votes JOIN answers ON id = answer WHERE task = :task AND votes.worker = :worker"
        if not worker or ruling != {"answer": parse(tx.db.value(vote, task=task.id, worker=int(worker[1])))}:
            return ruling
    return None


def _read(tx: Transaction, task: Task, result: Any) -> Record:
    stage = tx.config.stages[task.stage]
    if stage.shape.kind == "text":
        return {"problem": "A written answer has no ground truth."}
    view = tx.config.template.view(tx.items.record(task.item), stage)
    try:
        return {"answer": stage.shape.clean(stage.shape.from_result(result), stage.names, view)}
    except AnswerError as error:
        return {"problem": str(error)}
    except (KeyError, TypeError, IndexError, AttributeError, ValueError):
        return {"problem": "Its result does not fit the labelling config."}
