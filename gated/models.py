"""The values that pass between callers, the engine and plugins."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from gated.project import Project

Record: TypeAlias = dict[str, Any]
"""An item, a gold or an exported row, as JSON."""

Answer: TypeAlias = Any
"""A list of label names, a list of spans or a string, as the stage's shape has it."""

TaskState: TypeAlias = Literal["open", "settled", "unresolved", "closed"]

Meaning: TypeAlias = Literal["completed", "no_work", "screened_out", "stopped", "opted_out"]
"""What an exit amounts to. Completion codes and a platform's rewards go by this, and not by the exit's reason."""

VoterRole: TypeAlias = Literal["worker", "expert", "model"]
"""Only workers are taught, gated, paid and counted. An expert's answers are taken as right. A model takes no steps."""

_WORK_ROLES = ("work", "gold")


class WorkerKey(int):
    """A worker's surrogate key, which links and cookies carry in place of their name.

    One that came from a link or a cookie has its `nonce`, and is refused once that is revoked.
    """

    nonce: str | None = None


@dataclass(slots=True)
class Step:
    """What a worker is shown now. Nothing in it tells gold from work. An exit has a `meaning`."""

    kind: Literal["page", "question", "wait", "finished", "stopped"]
    id: int | None = None
    text: str = ""
    options: list[str] = field(default_factory=list)
    stage: str | None = None
    data: Record = field(default_factory=dict)
    suggestion: Answer = None
    progress: str = ""
    meaning: Meaning | None = None


@dataclass(frozen=True, slots=True)
class Reply:
    """What a worker hears about an answer, a skip or a report.

    `stale` is true when the step was over already, so the worker should ask for the next one.
    """

    accepted: bool
    explanation: str | None = None
    expected: Answer = None
    stale: bool = False


@dataclass(slots=True)
class Offer:
    """A step that a plugin wants shown.

    A page has a `title` and a Markdown `text`. A question has a `record`, or else `gold` or `task`.
    Answers to the roles `work` and `gold` are the ones that fill batches. Any other role is the
    plugin's own. `note` is kept with the step for that plugin, and never shown. A page's `data` is
    added to the step's, for `page_widget`.
    """

    role: str
    title: str = ""
    text: str = ""
    record: Record | None = None
    gold: Gold | None = None
    task: Task | None = None
    options: Sequence[str] | None = None
    note: Record = field(default_factory=dict)
    data: Record = field(default_factory=dict)

    @property
    def is_work(self) -> bool:
        """Whether it is work or hidden gold."""
        return self.role in _WORK_ROLES


@dataclass(slots=True)
class End:
    """No step for now. `reason` is a short code, such as `no_work`; `text` is Markdown for the worker.

    With `stage_only`, other stages are tried first. `meaning` chooses the completion code. By default it is
    `stopped` for an end of that kind, and `no_work` for any other.
    """

    kind: Literal["wait", "finished", "stopped"]
    reason: str
    text: str
    stage_only: bool = False
    meaning: Meaning = "no_work"

    def __post_init__(self) -> None:
        if self.kind == "stopped" and self.meaning == "no_work":
            self.meaning = "stopped"


@dataclass(slots=True)
class Assignment:
    """A step as it was issued to one worker. `answer` is the id of the answer that is scored, once there is one."""

    id: int
    token: int
    worker: int
    stage: str | None
    role: str
    task: int | None
    gold: int | None
    state: Literal["open", "expired", "answered", "skipped", "reported"]
    issued: float
    attempts: int
    answer: int | None
    options: list[str] | None
    suggestion: Answer
    detail: Record

    @property
    def is_page(self) -> bool:
        return self.options is None

    @property
    def is_work(self) -> bool:
        """Whether it is work or hidden gold, which a worker cannot tell apart."""
        return self.role in _WORK_ROLES

    @property
    def note(self) -> Record:
        note: Record = self.detail.get("note", {})
        return note


@dataclass(frozen=True, slots=True)
class Review:
    """A plugin's decision on an answer.

    The first answer with `scored` true is the one that gates judge. An answer with `kept` false is
    turned away unread, like a malformed one: it is not stored and uses up no try.
    """

    reply: Reply
    scored: bool = True
    kept: bool = True


@dataclass(frozen=True, slots=True)
class Stop:
    """A gate's decision to stop a worker, with a `reason` that the manager can read.

    `withdraw_from` is the id of the first answer that stops counting: 0 for all, None for none.
    With `stage_only`, the worker may go on in other stages, and their votes there still count.
    """

    by: str
    reason: str
    kind: Literal["stopped", "screened_out"] = "stopped"
    withdraw_from: int | None = None
    stage_only: bool = False


@dataclass(slots=True)
class Worker:
    """A worker, or a voter of another `role`, under their surrogate key.

    `answered` counts their accepted work and hidden gold. `seconds` is their time on steps, without long breaks.
    `ending` is the reason of the exit at which they stand; `gated.engine.endings` has its rules.
    """

    id: int
    name: str | None
    status: Literal["active", "stopped", "screened_out"]
    stage: str | None
    step: int | None
    answered: int
    ending: str | None
    created: float
    seen: float
    seconds: float
    state: dict[str, Any]
    role: VoterRole = "worker"

    @property
    def barred(self) -> list[str]:
        """The stages that the worker failed."""
        barred: list[str] = self.state.get("barred", [])
        return barred

    @property
    def shown_name(self) -> str:
        return self.name or f"erased-{self.id}"

    @property
    def own_end(self) -> End | None:
        """The exit at which they stand, if it comes from what they did and not from a wait, a stop or a closing."""
        if not (self.ending and (stored := self.state.get("own_end"))):
            return None
        return End(stored["kind"], self.ending, stored["text"], meaning=stored["meaning"])

    @own_end.setter
    def own_end(self, end: End | None) -> None:
        self.state.pop("own_end", None)
        if end:
            self.state["own_end"] = {"kind": end.kind, "text": end.text, "meaning": end.meaning}

    @property
    def standing(self) -> str:
        """The status, with `invited`, `turned_away` and `finished` told apart from `active`."""
        if self.status != "active":
            return self.status
        if self.ending and not self.stage:
            return "turned_away"
        if end := self.own_end:
            return "finished" if end.kind == "finished" else "turned_away"
        if self.ending == "closed":
            return "finished"
        return "active" if self.stage or self.step or self.ending else "invited"


@dataclass(slots=True)
class Task:
    """An item in a stage: how many votes it wants and has, and what they come to."""

    id: int
    item: int
    stage: str
    state: TaskState
    wanted: int
    votes: int
    leases: int
    room: int
    label: Answer
    confidence: float | None
    detail: Record


@dataclass(frozen=True, slots=True)
class Vote:
    """An answer that counts. `suggestion` is what was filled in for the worker, if anything."""

    answer: int
    task: int
    worker: int
    value: Answer
    suggestion: Answer = None


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a task's votes come to. An open task takes votes until it has `wanted`.

    `detail` is exported with the item: open labels, soft labels and the like.
    """

    state: Literal["open", "settled", "unresolved"]
    wanted: int
    label: Answer = None
    confidence: float | None = None
    detail: Record = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Gold:
    """A gold as one stage asks it. `item` is the corpus item with the same content, if there is one."""

    id: int
    record: Record
    origin: Literal["starter", "file", "promoted"]
    item: int | None
    expected: Answer
    labels: frozenset[str]


@dataclass(frozen=True, slots=True)
class Mark:
    """A worker's answer to a gold, scored against the gold as it is now.

    `scores` grades each part of the answer from 0 to 1, and `labels` says whether that part passed. `number` is the
    answer's place among the worker's work and hidden gold, from 1, and None in screening.
    """

    gold: Gold
    answer: int
    stage: str
    role: str
    number: int | None
    value: Answer
    labels: Mapping[str, bool]
    seconds: float
    created: float
    scores: Mapping[str, float] = field(default_factory=dict)

    @property
    def right(self) -> bool:
        return all(self.labels.values())


@dataclass(frozen=True, slots=True)
class Problem:
    """A finding of `gated check`. A fatal one keeps the project from being served."""

    message: str
    fatal: bool = True


@dataclass(frozen=True, slots=True)
class Job:
    """Background work.

    With `every`, `run(project)` is called about that many seconds apart, and must be safe to repeat. Without it,
    `run(project, actor=..., **arguments)` is called on request, in a process of its own, and returns JSON.
    """

    name: str
    run: Callable[..., object]
    every: float | None = None


@dataclass(frozen=True, slots=True)
class Service:
    """A process that `gated serve` keeps running."""

    name: str
    command: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ImportRequest:
    """The arguments of `gated import`. `columns` maps a field to the column that holds it.

    `voter` names the model whose predictions the files hold.
    """

    paths: Sequence[Path]
    replace: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    voter: str | None = None


Importer: TypeAlias = "Callable[[Project, ImportRequest], str]"
"""Imports files and returns a sentence that says what it did."""

Exporter: TypeAlias = "Callable[[Project], Iterable[Record]]"
"""Gives the rows of a table for `gated export`."""
