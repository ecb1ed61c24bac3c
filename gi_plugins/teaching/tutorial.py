"""Phase I of Liu et al. 2016: definitions in small pages, and practice that must be corrected.

Those who have finished come back only for new practice on a page that is marked `catch_up`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from gated import (
    Answer,
    Assignment,
    Config,
    Offer,
    PluginSettings,
    Problem,
    Record,
    Review,
    SettingsCard,
    Stage,
    Transaction,
    Turn,
    Worker,
    WorkerState,
    advice,
    gettext,
    hookimpl,
    setting,
)
from gi_plugins.hooks import prerequisites
from gi_plugins.teaching._feedback import review_practice
from gi_plugins.teaching._lessons import Lesson, lessons

PHASE = "teaching"
OFF_IN = ("shortcut",)
HOOKSPECS = (prerequisites,)
SETTINGS_CARD = SettingsCard(page="tutorial")
ROLE = "tutorial"
CATCH_UP = "catch_up"
"""The role of steps after the tutorial is finished. They are no part of the training that is paid for."""

ROLES = (ROLE, CATCH_UP)


class Settings(PluginSettings):
    practice: bool = setting(True, "Ask the practice questions. Without them, workers only read the pages.")


@dataclass
class Progress(WorkerState, name="tutorial"):
    """The stages whose tutorial a worker has `finished`, and the keys of the lessons `done`, with spaces between."""

    finished: list[str] = field(default_factory=list)
    done: str = ""


@hookimpl
def next_step(turn: Turn) -> Offer | None:
    progress = Progress.of(turn.worker)
    practice, done = turn.settings(Settings).practice, progress.done.split()
    course = [lesson for lesson in turn.config.derived(lessons)[turn.stage.name] if practice or not lesson.record]
    if turn.stage.name in progress.finished:
        return _catch_up(course, done)
    left = [lesson for lesson in course if lesson.key not in done]
    if not left:
        progress.finished.append(turn.stage.name)
        return None
    lesson = left[0]
    note = {"key": lesson.key, "number": len(course) - len(left) + 1, "of": len(course)}
    return Offer(ROLE, lesson.title, lesson.text, lesson.record, options=lesson.options, note=note)


@hookimpl
def describe_progress(step: Assignment) -> str | None:
    if step.role not in ROLES:
        return None
    return gettext("Tutorial · step {step} of {steps}", step=step.note["number"], steps=step.note["of"])


@hookimpl
def review_answer(turn: Turn, step: Assignment, value: Answer) -> Review | None:
    return review_practice(turn, step, value, step.role) if step.role in ROLES else None


@hookimpl
def refuse_skip(step: Assignment) -> str | None:
    if step.role not in ROLES:
        return None
    return gettext("Practice questions cannot be skipped. A wrong answer costs you nothing.")


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    if step.role in ROLES:
        Progress.of(turn.worker).done += f" {step.note['key']}"


@hookimpl
def prerequisite(worker: Worker | None, stage: Stage) -> prerequisites.Prerequisite | None:
    return None if worker and stage.name in Progress.of(worker).finished else "training"


@hookimpl
def training_progress(step: Assignment) -> tuple[int, int] | None:
    return (step.note["number"], step.note["of"]) if step.role == ROLE else None


@hookimpl
def check_config(config: Config) -> None:
    config.derived(lessons)


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    courses = tx.config.derived(lessons)
    checked = [stage.name for stage in tx.config.stages.values() if stage.checked]
    if bare := [name for name in checked if not any(lesson.record for lesson in courses[name])]:
        where = f" in the stages {', '.join(bare)}" if bare != checked else ""
        mend = advice(
            command="A pilot makes some (`gated pilot show DIR`), or write some in tutorial.toml.",
            console="The pilot makes some, or write some on the Teaching page.",
        )
        yield Problem(f"The tutorial has no practice{where}, so workers are checked untaught. {mend}", fatal=False)


@hookimpl
def own_items(config: Config) -> list[Record]:
    return [lesson.record for course in config.derived(lessons).values() for lesson in course if lesson.record]


def _catch_up(course: Sequence[Lesson], done: Sequence[str]) -> Offer | None:
    """Offer the next practice of a `catch_up` page that is not done. The page comes before each new lot."""
    for page, own in groupby(course, lambda lesson: lesson.introduction):
        if page and (left := [lesson for lesson in own if lesson.key not in done]):
            page = replace(page, key=f"{page.key}-{left[-1].key}")
            taken = len(done) - done.index(page.key) if page.key in done else 0
            lesson = left[0] if taken else page
            note = {"key": lesson.key, "number": taken + 1, "of": max(taken, 1) + len(left)}
            return Offer(CATCH_UP, lesson.title, lesson.text, lesson.record, options=lesson.options, note=note)
    return None
