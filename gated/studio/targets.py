"""Finds or makes the Label Studio projects that the mirror writes to, one for each labelling config.

A project is known by its id and the time it was made, since a manager may edit all the rest and another Label Studio
gives out the same ids. The mark in its description finds one whose id we never learned.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, Final

import httpx
from label_studio_sdk import LabelStudio

from gated.config.version import Config
from gated.engine.items import fingerprint
from gated.engine.transaction import Transaction
from gated.project import Project
from gated.studio.sdk import ONCE, unless
from gated.template import Stage

OWNER: Final = "mirror"
TITLE_CHARACTERS: Final = 50


def studio_projects(tx: Transaction) -> dict[str, int]:
    """Map each stage that is mirrored to the id of its project in Label Studio."""
    known = tx.notes.get(OWNER, "projects", {})
    marks = {name: _mark(tx.db.value("SELECT id FROM project"), stage) for name, stage in tx.config.stages.items()}
    return {name: known[mark] for name, mark in marks.items() if mark in known}


def find_targets(project: Project, config: Config, client: LabelStudio, url: str) -> dict[str, int]:
    """Map each stage to its project in Label Studio. If these are not the ones of last time, start the mirror over."""
    with project.read() as tx:
        state = tx.notes.all(OWNER)
    listed, found = _listed(client), dict[str, Any]()
    marks = {name: _mark(project.id, stage) for name, stage in config.stages.items()}
    for name, mark in marks.items():
        if mark in found:
            continue
        if not (candidates := _remembered(listed, state, mark, url) or _marked(listed, mark)):
            with project.write() as tx:  # the new project may get the old one's id
                tx.notes.set(OWNER, "projects", tx.notes.get(OWNER, "projects", {}) | {mark: None})
            _create(client, config, config.stages[name], mark)
            candidates = _marked(listed := _listed(client), mark)  # it makes two if its database was locked
        found[mark] = max(candidates, key=lambda one: (one.task_number or 0, one.id))
    ids = {mark: one.id for mark, one in found.items()}
    with project.write() as tx:
        if tx.notes.get(OWNER, "projects") != ids or not all(_same_age(state, one) for one in found.values()):
            tx.db.run("DELETE FROM mirror")
            tx.db.run("DELETE FROM notes WHERE owner = :owner", owner=OWNER)
            tx.notes.set(OWNER, "projects", ids)
            tx.notes.set(OWNER, "unsure_from", 0)
        elif "url" not in state:  # restored from a backup, whose votes may have been withdrawn there since
            tx.notes.set(OWNER, "answer", None)
        tx.notes.set(OWNER, "made", {str(one.id): one.created_at.timestamp() for one in found.values()})
        tx.notes.set(OWNER, "url", url)
    for other in listed:
        if other.id not in ids.values() and (other.description or "").startswith(_prefix(project.id)):
            _retire(client, other)
    return {name: ids[mark] for name, mark in marks.items()}


def _listed(client: LabelStudio) -> list[Any]:
    pager: Any = client.projects.list(include="id,title,description,created_at,task_number", request_options=ONCE)
    return list(itertools.islice(pager, pager.response.count))  # past the end, Label Studio logs a traceback


def _remembered(listed: Sequence[Any], state: dict[str, Any], mark: str, url: str) -> list[Any]:
    """Find the project of last time. Where its time was never noted, the same address or the mark vouches for it."""
    return [
        one
        for one in listed
        if one.id == state.get("projects", {}).get(mark)
        and (_same_age(state, one) if "made" in state else state.get("url") == url or one.description == mark)
    ]


def _same_age(state: dict[str, Any], found: Any) -> bool:
    return "made" not in state or state["made"].get(str(found.id)) == found.created_at.timestamp()


def _marked(listed: Sequence[Any], mark: str) -> list[Any]:
    return [one for one in listed if mark in (one.description or "")]


def _create(client: LabelStudio, config: Config, stage: Stage, mark: str) -> None:
    several = len({other.shape.labelling_config for other in config.stages.values()}) > 1
    title = f"{config.project.title}: {stage.title}" if several else config.project.title
    client.projects.create(
        title=title[:TITLE_CHARACTERS].ljust(3, "_"),
        description=mark,
        label_config=stage.shape.labelling_config,
        request_options=ONCE,
    )


def _retire(client: LabelStudio, other: Any) -> None:
    """Delete an empty second copy. One with tasks may hold the manager's work, so it is only renamed."""
    with unless(httpx.codes.NOT_FOUND):
        if other.task_number == 0:
            client.projects.delete(other.id, request_options=ONCE)
        else:
            client.projects.update(
                other.id,
                title=f"Not in use: {other.title}"[:TITLE_CHARACTERS],
                description="An old copy. gated no longer writes to it, and does not read annotations made here.",
                request_options=ONCE,
            )


def _prefix(project: int) -> str:
    return f"Mirrored from gated project {project},"


def _mark(project: int, stage: Stage) -> str:
    return f"{_prefix(project)} form {fingerprint(stage.shape.labelling_config) % 2**32:08x}."
