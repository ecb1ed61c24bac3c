"""Finds or makes the Label Studio projects that the mirror writes to, one for each labelling config.

A project is known by its id and the time it was made, since a manager may edit all the rest and another Label Studio
gives out the same ids. The mark in its description finds one whose id we never learned.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, Final, NamedTuple

import httpx
from label_studio_sdk import LabelStudio

from gated.config.version import Config
from gated.engine.transaction import Transaction
from gated.project import Project
from gated.store import mirror as state
from gated.store.database import fingerprint
from gated.store.label_history import LabelHistory
from gated.store.mirror import MirrorQueries
from gated.studio.sdk import ONCE, unless
from gated.template import Stage

TITLE_CHARACTERS: Final = 50


class _LastRun(NamedTuple):
    """Where the mirror wrote last time: the address, the projects' ids by mark, and when each was made."""

    url: str | None
    projects: Mapping[str, int | None]
    creation_times: Mapping[int, float] | None

    def finds(self, candidate: Any, mark: str, url: str) -> bool:
        """Tell the project of last time. If its time was never noted, the same address or the mark vouches for it."""
        is_vouched = self.creation_times is not None or self.url == url or candidate.description == mark
        return candidate.id == self.projects.get(mark) and self.same_age(candidate) and is_vouched

    def same_age(self, candidate: Any) -> bool:
        times = self.creation_times
        return times is None or times.get(candidate.id) == candidate.created_at.timestamp()


def studio_projects(tx: Transaction) -> dict[str, int]:
    """Map each stage that is mirrored to the id of its project in Label Studio."""
    known = state.PROJECTS.get(tx)
    return {name: found for name, mark in _marks(tx, tx.config).items() if (found := known.get(mark))}


def find_targets(project: Project, config: Config, client: LabelStudio, url: str) -> dict[str, int]:
    """Map each stage to its project in Label Studio. If these are not the ones of last time, start the mirror over."""
    with project.read() as tx:
        last = _LastRun(state.URL.get(tx), state.PROJECTS.get(tx), state.CREATION_TIMES.get(tx))
        marks = _marks(tx, config)
    listed, found = _listed(client), dict[str, Any]()
    for name, mark in marks.items():
        if mark in found:
            continue
        if not (candidates := [one for one in listed if last.finds(one, mark, url)] or _marked(listed, mark)):
            with project.write() as tx:  # the new project may get the old one's id
                state.PROJECTS.set(tx, {**state.PROJECTS.get(tx), mark: None})
            _create(client, config, config.stages[name], mark)
            candidates = _marked(listed := _listed(client), mark)  # it makes two if its database was locked
        found[mark] = max(candidates, key=lambda one: (one.task_number or 0, one.id))
    ids = {mark: one.id for mark, one in found.items()}
    with project.write() as tx:
        if state.PROJECTS.get(tx) != ids or not all(map(last.same_age, found.values())):
            MirrorQueries(tx).start_over()
            state.PROJECTS.set(tx, ids)
            state.UNSURE_FROM.set(tx, 0)
        elif last.url is None:  # restored from a backup, whose votes may have been withdrawn there since
            state.LAST_ANSWER.set(tx, None)
        state.CREATION_TIMES.set(tx, {one.id: one.created_at.timestamp() for one in found.values()})
        state.URL.set(tx, url)
    for other in listed:
        if other.id not in ids.values() and (other.description or "").startswith(_prefix(project.id)):
            _retire(client, other)
    return {name: ids[mark] for name, mark in marks.items()}


def _listed(client: LabelStudio) -> list[Any]:
    pager: Any = client.projects.list(include="id,title,description,created_at,task_number", request_options=ONCE)
    return list(itertools.islice(pager, pager.response.count))  # past the end, Label Studio logs a traceback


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


def _marks(tx: Transaction, config: Config) -> dict[str, str]:
    """Give each stage's mark. A change of labels brings new projects, since the old have the old names throughout."""
    prefix, changes = _prefix(MirrorQueries(tx).project_id()), len(LabelHistory(tx).changes())
    labels = f", labels {changes + 1}" if changes else ""
    forms = {name: fingerprint(stage.shape.labelling_config) % 2**32 for name, stage in config.stages.items()}
    return {name: f"{prefix} form {form:08x}{labels}." for name, form in forms.items()}
