"""Copies tasks and answers into Label Studio, exactly once, so that managers keep its Data Manager.

The store is its own outbox: ids rise in the order of commit, so a cursor over tasks and one over votes say
what is left. An annotation carries a UUID, which Label Studio refuses to take twice. It has no such guard
for tasks, so an import is noted before it is sent, and one that was cut short is reconciled. It may land even
after its repeat has, so second copies are looked for at doubling intervals, for longer than a request can last.

Only votes that count are annotations there, so that Label Studio's own export agrees with ours.
"""

from __future__ import annotations

import itertools
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Final, TypeVar

import httpx
from label_studio_sdk import LabelStudio

from gated.errors import AnswerError, StudioError
from gated.models import Answer, Record
from gated.plugins.state import StateValue
from gated.project import Project
from gated.services.links import base_url
from gated.services.media import for_managers
from gated.store import mirror as state
from gated.store.mirror import Deletion, DuplicateSearch, Kind, MirrorQueries, TaskToSend, VoteToSend
from gated.studio.address import Studio
from gated.studio.sdk import ONCE, REQUEST_SECONDS, connected, tasks_where, unless
from gated.studio.targets import find_targets
from gated.template import Stage

T = TypeVar("T")

TASK_KEY: Final = "gated_task"
TASKS_PER_CALL: Final = 1_000
ANSWERS_PER_ROUND: Final = 50
SECONDS_PER_RUN: Final = 60
ACCOUNT_TRIES: Final = 10


def mirror(project: Project, studio: Studio) -> None:
    """Send what Label Studio lacks, for up to a minute. Only one mirror may run for a project at a time."""
    with project.read() as tx:
        queries, search = MirrorQueries(tx), state.DUPLICATE_SEARCH.get(tx)
        idle = not (
            queries.tasks_after(state.LAST_TASK.get(tx), limit=1)
            or queries.votes_after(state.LAST_ANSWER.get(tx), limit=1)
            or queries.erased_workers()
            or state.REMOVALS_SEEN.get(tx) != tx.tasks.removals()
            or state.VOTE_CHANGES_SEEN.get(tx) != tx.votes.version()[1]
            or state.URL.get(tx) != studio.url
            or (search and search.due <= tx.now)
        )
    if not idle:
        with connected(studio) as client:
            Mirror(project, client).catch_up(studio.url)


class Mirror:
    """One run of the mirror. Stages that share a labelling config share a project in Label Studio."""

    def __init__(self, project: Project, client: LabelStudio) -> None:
        self.project, self.client, self.config = project, client, project.config
        self.targets: dict[str, int] = {}
        self.gateway = base_url(project)

    def catch_up(self, url: str) -> None:
        """Send tasks and answers in turn, so that a large import does not hold answers back for long."""
        self.targets = find_targets(self.project, self.config, self.client, url)
        self._send_deletions()
        deadline = time.monotonic() + SECONDS_PER_RUN
        while self._send_tasks() + self._send_answers() + self._send_changes() and time.monotonic() < deadline:
            pass
        self._delete_duplicates()

    def _send_deletions(self) -> None:
        """Take the names of erased workers, and the tasks of removed items, out of Label Studio."""
        with self.project.read() as tx:
            erased, removals = MirrorQueries(tx).erased_workers(), tx.tasks.removals()
            removed = MirrorQueries(tx).removed_tasks() if removals != state.REMOVALS_SEEN.get(tx) else {}
        for ours, theirs in erased.items():
            self.client.users.update(theirs, first_name=f"erased-{ours}", request_options=ONCE)
            self._link("erased", [(ours, theirs)])
        for ours, theirs in removed.items():
            with unless(httpx.codes.NOT_FOUND):
                self.client.tasks.delete(str(theirs), request_options=ONCE)
            with self.project.write(keeps_labels=True) as tx:
                MirrorQueries(tx).unlink("task", [ours])
        self._save(state.REMOVALS_SEEN, removals)

    def _send_tasks(self) -> int:
        with self.project.read() as tx:
            tasks = MirrorQueries(tx).tasks_after(state.LAST_TASK.get(tx), TASKS_PER_CALL)
            unsure_from, newest = state.UNSURE_FROM.get(tx), state.NEWEST_THERE.get(tx)
            changed = tx.config.stages.keys() != self.targets.keys()
        if changed or not tasks:  # the next run finds projects for the new stages
            return 0
        if unsure_from is None:
            self._save(state.UNSURE_FROM, newest)
        else:
            self._reconcile(unsure_from, tasks[-1].id)
        known = self._theirs("task", [task.id for task in tasks])
        for target in set(self.targets.values()):
            if due := [task for task in tasks if self.targets.get(task.stage) == target and task.id not in known]:
                request: list[Any] = [{"data": self._task_data(task)} for task in due]
                reply = self.client.projects.import_tasks(
                    target, request=request, return_task_ids=True, request_options=ONCE
                )
                numbers = sorted(getattr(reply, "task_ids"))  # noqa: B009 - the SDK's model leaves it out
                self._link("task", list(zip((task.id for task in due), numbers, strict=True)))
                newest = max(newest, numbers[-1])
        with self.project.write(keeps_labels=True) as tx:
            if unsure_from is not None:
                after = earlier.after if (earlier := state.DUPLICATE_SEARCH.get(tx)) else unsure_from
                state.DUPLICATE_SEARCH.set(tx, DuplicateSearch(after, tasks[-1].id, since=tx.now, due=tx.now))
            state.LAST_TASK.set(tx, tasks[-1].id)
            state.NEWEST_THERE.set(tx, newest)
            state.UNSURE_FROM.set(tx, None)
        return len(tasks)

    def _task_data(self, task: TaskToSend) -> dict[str, Any]:
        stage = self.config.stages[task.stage]
        view = self.config.template.view(task.record, stage)
        columns = {"item": task.key, "text": view.get("text", ""), "stage": task.stage}  # for the Data Manager
        variables = stage.shape.task_data(view, stage.options)
        if self.config.template.media:
            variables = for_managers(self.project, variables, self.gateway)
        return columns | variables | {TASK_KEY: task.id}

    def _delete_duplicates(self) -> None:
        with self.project.read() as tx:
            search, now = state.DUPLICATE_SEARCH.get(tx), tx.now
        if search and search.due <= now:
            self._reconcile(search.after, search.last)
            age = now - search.since
            again = replace(search, due=now + max(1, age)) if age < 2 * REQUEST_SECONDS else None
            self._save(state.DUPLICATE_SEARCH, again)

    def _reconcile(self, after: int, last: int) -> None:
        """Adopt copies of our tasks up to `last` that have ids there above `after`, and delete second copies."""
        where = [(f"data.{TASK_KEY}", "less_or_equal", "Number", last)]
        for target in set(self.targets.values()):
            found = [
                (task.data[TASK_KEY], task.id)
                for page in tasks_where(self.client, target, where, after, fields="task_only")
                for task in page
                if isinstance(task.data.get(TASK_KEY), int)
            ]
            self._link("task", found)
            kept = self._theirs("task", [ours for ours, _ in found])
            for ours, theirs in found:
                if kept[ours] != theirs:
                    self.client.tasks.delete(str(theirs), request_options=ONCE)

    def _send_answers(self) -> int:
        with self.project.read() as tx:
            votes = MirrorQueries(tx).votes_after(state.LAST_ANSWER.get(tx), ANSWERS_PER_ROUND)
            last_task = state.LAST_TASK.get(tx)
        if votes := list(itertools.takewhile(lambda vote: vote.task <= last_task, votes)):
            self._annotate(votes)
            self._save(state.LAST_ANSWER, votes[-1].answer)
        return len(votes)

    def _send_changes(self) -> int:
        """Follow the votes that were withdrawn or restored after they were sent."""
        with self.project.read() as tx:
            if (changes := tx.votes.version()[1]) == state.VOTE_CHANGES_SEEN.get(tx):
                return 0
            votes = MirrorQueries(tx).changed_votes(state.LAST_ANSWER.get(tx), ANSWERS_PER_ROUND)
        if votes:
            self._annotate(votes)
        else:
            self._save(state.VOTE_CHANGES_SEEN, changes)
        return len(votes)

    def _annotate(self, votes: Sequence[VoteToSend]) -> None:
        """Make an annotation for each of these votes that counts, and delete those of the others."""
        tasks = self._theirs("task", [vote.task for vote in votes])
        users = self._theirs("worker", [vote.worker for vote in votes])
        marked = self._theirs("uncounted", [vote.answer for vote in votes])
        uncounted = {vote.answer for vote in votes if not vote.counted}
        self._mark_deletions(dict.fromkeys({*uncounted, *marked}, Deletion.UNSURE))
        for answer, task, worker, name, record, value, seconds, counted in votes:
            if task not in tasks or name not in self.config.stages:
                continue
            if worker not in users:
                users[worker] = self._add_user(worker)
            stage = self.config.stages[name]
            view = self.config.template.view(record, stage)
            with unless(httpx.codes.CONFLICT, httpx.codes.NOT_FOUND):  # sent before, or the manager deleted the task
                if not counted:
                    for found in self.client.annotations.list(tasks[task], request_options=ONCE):
                        if found.completed_by == users[worker] and _untouched(found, stage, view, value):
                            self.client.annotations.delete(found.id, request_options=ONCE)
                    continue
                self.client.annotations.create(
                    tasks[task],
                    result=stage.shape.to_result(value, view),
                    completed_by=users[worker],
                    ground_truth=False,
                    lead_time=seconds,
                    unique_id=str(uuid.uuid5(uuid.NAMESPACE_URL, f"gated:{self.project.id}/{tasks[task]}/{answer}")),
                    request_options=ONCE,
                )
        self._mark_deletions(dict.fromkeys(marked) | dict.fromkeys(uncounted, Deletion.DONE))

    def _mark_deletions(self, deletions: Mapping[int, Deletion | None]) -> None:
        """Note what became of these answers' annotations, so that a crash half-way is made good. None: it is there."""
        if deletions:
            with self.project.write(keeps_labels=True) as tx:
                queries = MirrorQueries(tx)
                queries.unlink("uncounted", deletions)
                queries.link("uncounted", [(answer, how) for answer, how in deletions.items() if how is not None])

    def _add_user(self, worker: int) -> int:
        with self.project.read() as tx:
            name = found.shown_name if (found := tx.workers.get(worker)) else f"erased-{worker}"
        number = self._account(f"worker-{worker}.{self.project.id}")
        self.client.users.update(number, first_name=name, request_options=ONCE)
        self._link("worker", [(worker, number)])
        return number

    def _account(self, handle: str) -> int:
        """Make or find an account with no name in it, since erasure can reach neither its handle nor a lost account.

        Label Studio saves an account and then its membership. A crash between the two loses the account for good.
        """
        for spare in (handle, *(f"{handle}.{number}" for number in range(1, ACCOUNT_TRIES))):
            email = f"{spare}@example.invalid"
            with unless(httpx.codes.BAD_REQUEST):  # added before
                return int(self.client.users.create(email=email, username=spare, request_options=ONCE).id)
            if found := [user.id for user in self.client.users.list() if user.email == email]:
                return int(found[0])
        raise StudioError(f"Label Studio refuses to make the account {handle}. See its log.")

    def _theirs(self, kind: Kind, ours: Sequence[int]) -> dict[int, int]:
        with self.project.read() as tx:
            return MirrorQueries(tx).theirs(kind, ours)

    def _link(self, kind: Kind, pairs: Sequence[tuple[int, int]]) -> None:
        with self.project.write(keeps_labels=True) as tx:
            MirrorQueries(tx).link(kind, pairs)

    def _save(self, place: StateValue[T], value: T) -> None:
        with self.project.write(keeps_labels=True) as tx:
            place.set(tx, value)


def _untouched(annotation: Any, stage: Stage, view: Record, answer: Answer) -> bool:
    """Say whether an annotation is still the worker's answer. One that the manager changed or flagged is theirs."""
    if annotation.ground_truth:
        return False
    try:
        read = stage.shape.from_result
        return read(annotation.result) == read(stage.shape.to_result(answer, view))
    except (AnswerError, LookupError, TypeError, AttributeError, ValueError):
        return False
