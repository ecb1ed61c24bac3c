"""Phase I of Liu et al. 2016: definitions in small pages, and practice that must be corrected."""

from __future__ import annotations

from gated import Answer, Assignment, Config, Offer, PluginSettings, Review, Turn, hookimpl, setting
from gi_plugins.teaching._feedback import review_practice
from gi_plugins.teaching._lessons import lessons

PHASE = "teaching"
ROLE = "tutorial"


class Settings(PluginSettings):
    practice: bool = setting(True, "Ask the practice questions. Without them, workers only read the pages.")


@hookimpl
def next_step(turn: Turn) -> Offer | None:
    if turn.stage.name in turn.state("tutorial").get("finished", ()):
        return None
    practice, done = turn.settings(Settings).practice, turn.state("tutorial").get("done", "").split()
    course = [lesson for lesson in turn.config.derived(lessons)[turn.stage.name] if practice or not lesson.record]
    left = [lesson for lesson in course if lesson.key not in done]
    if not left:
        turn.state("tutorial").setdefault("finished", []).append(turn.stage.name)
        return None
    lesson = left[0]
    note = {"key": lesson.key, "number": len(course) - len(left) + 1, "of": len(course)}
    return Offer(ROLE, lesson.title, lesson.text, lesson.record, options=lesson.options, note=note)


@hookimpl
def describe_progress(step: Assignment) -> str | None:
    return f"Tutorial · step {step.note['number']} of {step.note['of']}" if step.role == ROLE else None


@hookimpl
def review_answer(turn: Turn, step: Assignment, value: Answer) -> Review | None:
    return review_practice(turn, step, value, ROLE)


@hookimpl
def refuse_skip(step: Assignment) -> str | None:
    return "Practice questions cannot be skipped. A wrong answer costs you nothing." if step.role == ROLE else None


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    if step.role == ROLE:
        state = turn.state("tutorial")
        state["done"] = f"{state.get('done', '')} {step.note['key']}"


@hookimpl
def check_config(config: Config) -> None:
    config.derived(lessons)
