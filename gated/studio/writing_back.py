"""`gated write-back`: adds each settled label to its task in the Label Studio project that was adopted."""

from __future__ import annotations

import uuid
from collections import Counter
from typing import Any, Final

import httpx

from gated.errors import InputError
from gated.models import Record
from gated.plugins.state import StateMap
from gated.project import Project
from gated.services import history
from gated.services.actors import MANAGER, Actor
from gated.services.exporting import exporters
from gated.services.previewing import preview
from gated.store.database import fingerprint
from gated.studio.address import Studio
from gated.studio.adopting import CHECK_ADDRESS, SOURCE, TASK_FIELD, require_studio, their_project
from gated.studio.sdk import ONCE, connected, tasks_where, unless

WRITTEN: Final = StateMap("adopted/written", tuple[int, int])
"""For each task there, the id of our annotation and the fingerprint of the result that we gave it."""


def write_back(project: Project, studio: Studio | None, *, actor: Actor = MANAGER) -> str:
    """Keep one annotation of ours on each settled item's task, and say what that took. Nobody else's is touched."""
    actor.require()
    with project.read() as tx:
        source, written = SOURCE.get(tx), WRITTEN.all(tx)
    if not source[0]:
        raise InputError("This project was not made with --from-studio. Use gated export --format label-studio.")
    with preview(project) as view:
        labels = {one[TASK_FIELD]: one["result"] for one in exporters(view)["labels"](view) if TASK_FIELD in one}
    counts = Counter[str]()
    with connected(require_studio(studio), CHECK_ADDRESS) as client:
        if their_project(client, source[0]).created_at.timestamp() != source[1]:
            raise InputError(f"Project {source[0]} in this Label Studio is not the one that was adopted.")
        for task in (task for page in tasks_where(client, source[0], fields="all") for task in page):
            outcome = _write(project, client, task, labels.pop(task.id, None), written.get(str(task.id)))
            counts.update([outcome] if outcome else [])
    counts["have no task there any more"] = len(labels)
    rest = (f"{count:,} {what}" for what, count in counts.items() if count and what != "added")
    summary = "; ".join([f"Added {counts['added']:,} labels to project {source[0]} as annotations", *rest]) + "."
    history.note(project, actor, "export", f"Wrote labels back to Label Studio. {summary}")
    return summary


def _write(project: Project, client: Any, task: Any, result: list[Record] | None, last: tuple[int, int] | None) -> str:
    ours = next((one for one in task.annotations or () if last and one["id"] == last[0]), None)
    if ours and last and fingerprint(ours["result"]) != last[1]:
        return "were edited there, and are left as they are"
    if result is None:
        if ours:
            client.annotations.delete(ours["id"], request_options=ONCE)
        return "were deleted, since their items are no longer settled" if ours else ""
    if ours and ours["result"] == result:
        return "were there already"
    saved = None
    if ours:
        saved = client.annotations.update(ours["id"], result=result, request_options=ONCE)
    else:
        with unless(httpx.codes.CONFLICT):  # sent by a run that was cut short
            key = uuid.uuid5(uuid.NAMESPACE_URL, f"gated:{project.id}/label/{task.id}")
            saved = client.annotations.create(task.id, result=result, unique_id=str(key), request_options=ONCE)
    if saved is None:
        return "were there already"
    with project.write() as tx:
        WRITTEN.set(tx, str(task.id), (saved.id, fingerprint(saved.result)))
    return "were brought up to date" if ours else "added"
