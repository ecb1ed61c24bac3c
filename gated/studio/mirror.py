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
from typing import Any, Final

import httpx
from label_studio_sdk import LabelStudio

from gated.errors import AnswerError, StudioError
from gated.models import Answer, Record
from gated.project import Project
from gated.store.database import parse
from gated.studio.address import Studio
from gated.studio.sdk import ONCE, REQUEST_SECONDS, connected, tasks_where, unless
from gated.studio.targets import OWNER, find_targets
from gated.template import Stage

TASK_KEY: Final = "gated_task"
TASKS_PER_CALL: Final = 1_000
ANSWERS_PER_ROUND: Final = 50
SECONDS_PER_RUN: Final = 60
ACCOUNT_TRIES: Final = 10

NEW_TASKS: Final = """
    SELECT tasks.id, stage, items.key, data FROM tasks JOIN items ON items.id = tasks.item
    WHERE tasks.id > :after ORDER BY tasks.id LIMIT :limit"""
ANSWERS: Final = """
    SELECT votes.answer, votes.task, votes.worker, stage, data, value, seconds, votes.status = 'counted'
    FROM votes JOIN answers ON answers.id = votes.answer
    JOIN tasks ON tasks.id = votes.task JOIN items ON items.id = tasks.item"""
NEW_ANSWERS: Final = f"{ANSWERS} WHERE votes.answer > :after ORDER BY votes.answer LIMIT :limit"
UNSURE, GONE = 0, 1
"""What the mirror's table says of an `uncounted` vote's annotation. A vote that counts there has no such row."""
CHANGED_ANSWERS: Final = f"""
    {ANSWERS} LEFT JOIN mirror ON mirror.kind = 'uncounted' AND ours = votes.answer
    WHERE votes.answer <= :last
    AND CASE WHEN votes.status = 'counted' THEN theirs IS NOT NULL ELSE COALESCE(theirs, {UNSURE}) = {UNSURE} END
    ORDER BY votes.answer LIMIT :limit"""
ERASED: Final = """
    SELECT ours, theirs FROM mirror JOIN workers ON workers.id = ours WHERE kind = 'worker' AND name IS NULL
    AND ours NOT IN (SELECT ours FROM mirror WHERE kind = 'erased')"""
REMOVED: Final = """
    SELECT ours, theirs FROM mirror WHERE kind = 'task' AND NOT EXISTS (SELECT 1 FROM tasks WHERE id = ours)"""


def mirror(project: Project, studio: Studio) -> None:
    """Send what Label Studio lacks, for up to a minute. Only one mirror may run for a project at a time."""
    with project.read() as tx:
        state = tx.notes.all(OWNER)
        idle = not (
            tx.db.all(NEW_TASKS, after=state.get("task", 0), limit=1)
            or tx.db.all(NEW_ANSWERS, after=state.get("answer", 0), limit=1)
            or tx.db.all(ERASED)
            or state.get("removals", 0) != tx.notes.get("tasks", "removals", 0)
            or state.get("changes") != tx.votes.version()[1]
            or state.get("url") != studio.url
            or ("strays" in state and state["strays"]["due"] <= tx.now)
        )
    if not idle:
        with connected(studio) as client:
            Mirror(project, client).catch_up(studio.url)


class Mirror:
    """One run of the mirror. Stages that share a labelling config share a project in Label Studio."""

    def __init__(self, project: Project, client: LabelStudio) -> None:
        self.project, self.client, self.config = project, client, project.config
        self.targets: dict[str, int] = {}

    def catch_up(self, url: str) -> None:
        """Send tasks and answers in turn, so that a large import does not hold answers back for long."""
        self.targets = find_targets(self.project, self.config, self.client, url)
        self._forget()
        deadline = time.monotonic() + SECONDS_PER_RUN
        while self._send_tasks() + self._send_answers() + self._send_changes() and time.monotonic() < deadline:
            pass
        self._sweep()

    def _forget(self) -> None:
        with self.project.read() as tx:
            erased, removals = tx.db.all(ERASED), tx.notes.get("tasks", "removals", 0)
            removed = tx.db.all(REMOVED) if removals != tx.notes.get(OWNER, "removals", 0) else []
        for ours, theirs in erased:
            self.client.users.update(theirs, first_name=f"erased-{ours}", request_options=ONCE)
            self._record("erased", [(ours, theirs)])
        for ours, theirs in removed:
            with unless(httpx.codes.NOT_FOUND):
                self.client.tasks.delete(str(theirs), request_options=ONCE)
            with self.project.write() as tx:
                tx.db.run("DELETE FROM mirror WHERE kind = 'task' AND ours = :ours", ours=ours)
        self._note("removals", removals)

    def _send_tasks(self) -> int:
        with self.project.read() as tx:
            rows = tx.db.all(NEW_TASKS, after=tx.notes.get(OWNER, "task", 0), limit=TASKS_PER_CALL)
            unsure_from = tx.notes.get(OWNER, "unsure_from")
            newest = tx.notes.get(OWNER, "newest", 0)
            changed = tx.config.stages.keys() != self.targets.keys()
        if changed or not rows:  # the next run finds projects for the new stages
            return 0
        if unsure_from is None:
            self._note("unsure_from", newest)
        else:
            self._reconcile(unsure_from, rows[-1][0])
        known = self._theirs("task", [row[0] for row in rows])
        for target in set(self.targets.values()):
            if due := [row for row in rows if self.targets.get(row[1]) == target and row[0] not in known]:
                tasks: list[Any] = [{"data": self._task_data(*row)} for row in due]
                reply = self.client.projects.import_tasks(
                    target, request=tasks, return_task_ids=True, request_options=ONCE
                )
                numbers = sorted(getattr(reply, "task_ids"))  # noqa: B009 - the SDK's model leaves it out
                self._record("task", list(zip((row[0] for row in due), numbers, strict=True)))
                newest = max(newest, numbers[-1])
        with self.project.write() as tx:
            if unsure_from is not None:
                after = tx.notes.get(OWNER, "strays", {}).get("after", unsure_from)
                tx.notes.set(OWNER, "strays", {"after": after, "last": rows[-1][0], "since": tx.now, "due": tx.now})
            tx.notes.set(OWNER, "task", rows[-1][0])
            tx.notes.set(OWNER, "newest", newest)
            tx.notes.set(OWNER, "unsure_from", None)
        return len(rows)

    def _task_data(self, task: int, name: str, key: str, data: str) -> dict[str, Any]:
        stage = self.config.stages[name]
        view = self.config.template.view(parse(data), stage)
        columns = {"item": key, "text": view["text"], "stage": name}  # for the Data Manager to show and search
        return columns | stage.shape.task_data(view, stage.options) | {TASK_KEY: task}

    def _sweep(self) -> None:
        with self.project.read() as tx:
            strays, now = tx.notes.get(OWNER, "strays"), tx.now
        if strays and strays["due"] <= now:
            self._reconcile(strays["after"], strays["last"])
            age = now - strays["since"]
            self._note("strays", strays | {"due": now + max(1, age)} if age < 2 * REQUEST_SECONDS else None)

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
            self._record("task", found)
            kept = self._theirs("task", [ours for ours, _ in found])
            for ours, theirs in found:
                if kept[ours] != theirs:
                    self.client.tasks.delete(str(theirs), request_options=ONCE)

    def _send_answers(self) -> int:
        with self.project.read() as tx:
            rows = tx.db.all(NEW_ANSWERS, after=tx.notes.get(OWNER, "answer", 0), limit=ANSWERS_PER_ROUND)
            last_task = tx.notes.get(OWNER, "task", 0)
        if rows := list(itertools.takewhile(lambda row: row[1] <= last_task, rows)):
            self._annotate(rows)
            self._note("answer", rows[-1][0])
        return len(rows)

    def _send_changes(self) -> int:
        """Follow the votes that were withdrawn or restored after they were sent."""
        with self.project.read() as tx:
            if (changes := tx.votes.version()[1]) == tx.notes.get(OWNER, "changes"):
                return 0
            rows = tx.db.all(CHANGED_ANSWERS, last=tx.notes.get(OWNER, "answer", 0), limit=ANSWERS_PER_ROUND)
        if rows:
            self._annotate(rows)
        else:
            self._note("changes", changes)
        return len(rows)

    def _annotate(self, rows: Sequence[Any]) -> None:
        """Make an annotation for each of these answers that counts, and delete those of the others."""
        tasks, users = self._theirs("task", [row[1] for row in rows]), self._theirs("worker", [row[2] for row in rows])
        uncounted, marked = {row[0] for row in rows if not row[-1]}, self._theirs("uncounted", [row[0] for row in rows])
        self._mark_uncounted(dict.fromkeys({*uncounted, *marked}, UNSURE))
        for answer, task, worker, name, data, value, seconds, counted in rows:
            if task not in tasks or name not in self.config.stages:
                continue
            if worker not in users:
                users[worker] = self._add_user(worker)
            stage = self.config.stages[name]
            view = self.config.template.view(parse(data), stage)
            with unless(httpx.codes.CONFLICT, httpx.codes.NOT_FOUND):  # sent before, or the manager deleted the task
                if not counted:
                    for found in self.client.annotations.list(tasks[task], request_options=ONCE):
                        if found.completed_by == users[worker] and _untouched(found, stage, view, parse(value)):
                            self.client.annotations.delete(found.id, request_options=ONCE)
                    continue
                self.client.annotations.create(
                    tasks[task],
                    result=stage.shape.to_result(parse(value), view),
                    completed_by=users[worker],
                    ground_truth=False,
                    lead_time=seconds,
                    unique_id=str(uuid.uuid5(uuid.NAMESPACE_URL, f"gated:{self.project.id}/{tasks[task]}/{answer}")),
                    request_options=ONCE,
                )
        self._mark_uncounted(dict.fromkeys(marked) | dict.fromkeys(uncounted, GONE))

    def _mark_uncounted(self, states: Mapping[int, int | None]) -> None:
        """Note what became of these answers' annotations, so that a crash half-way is made good. None is: it counts."""
        if states:
            with self.project.write() as tx:
                for answer, state in states.items():
                    tx.db.run("DELETE FROM mirror WHERE kind = 'uncounted' AND ours = :ours", ours=answer)
                    if state is not None:
                        tx.db.run("INSERT INTO mirror VALUES ('uncounted', :ours, :state)", ours=answer, state=state)

    def _add_user(self, worker: int) -> int:
        with self.project.read() as tx:
            name = tx.db.value("SELECT name FROM workers WHERE id = :worker", worker=worker) or f"erased-{worker}"
        number = self._account(f"worker-{worker}.{self.project.id}")
        self.client.users.update(number, first_name=name, request_options=ONCE)
        self._record("worker", [(worker, number)])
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

    def _theirs(self, kind: str, ours: Sequence[int]) -> dict[int, int]:
        with self.project.read() as tx:
            sql = "SELECT ours, theirs FROM mirror WHERE kind = :kind AND ours IN (:values)"
            return dict(tx.db.among(sql, ours, kind=kind))

    def _record(self, kind: str, pairs: Sequence[tuple[int, int]]) -> None:
        with self.project.write() as tx:
            tx.db.many(
                "INSERT INTO mirror VALUES (:kind, :ours, :theirs) ON CONFLICT (kind, ours) DO NOTHING",
                ({"kind": kind, "ours": ours, "theirs": theirs} for ours, theirs in pairs),
            )

    def _note(self, key: str, value: object) -> None:
        with self.project.write() as tx:
            tx.notes.set(OWNER, key, value)


def _untouched(annotation: Any, stage: Stage, view: Record, answer: Answer) -> bool:
    """Say whether an annotation is still the worker's answer. One that the manager changed or flagged is theirs."""
    if annotation.ground_truth:
        return False
    try:
        read = stage.shape.from_result
        return read(annotation.result) == read(stage.shape.to_result(answer, view))
    except (AnswerError, LookupError, TypeError, AttributeError, ValueError):
        return False
