"""Divides work into batches, sums up after each one, and ends after the last (Liu et al. 2016, section 3.3)."""

from __future__ import annotations

from collections.abc import Iterator

from gated import Assignment, End, Offer, PluginSettings, Turn, hookimpl, setting

PHASE = "limits"
AFTER = ("budget",)
ROLE = "summary"
COMPLETE = End("finished", "complete", "You have finished every batch. Thank you for your careful work.")


class Settings(PluginSettings):
    size: int = setting(20, "Questions in a batch, hidden gold included.", ge=1, fixed=True)
    limit: int = setting(10, "The most batches that one worker does. 0 is no limit.", ge=0)
    summary: bool = setting(True, "Show a page with gold performance and earnings after each batch.")


def position(turn: Turn) -> tuple[int, int]:
    """Count the batches that the worker has finished, and the answers in the one after them."""
    return divmod(turn.worker.answered, turn.settings(Settings).size)


def batch_of(turn: Turn, number: int) -> int:
    """Say which batch, from 1, holds the worker's answer of this number."""
    return (number - 1) // turn.settings(Settings).size + 1


def is_complete(turn: Turn) -> bool:
    """Say whether the worker has answered every batch that they may do."""
    return 0 < turn.settings(Settings).limit <= position(turn)[0]


@hookimpl
def admit_worker(turn: Turn) -> Offer | End | None:
    if is_complete(turn) and (turn.halted or turn.worker.ending == COMPLETE.reason):
        return COMPLETE
    settings, (finished, _) = turn.settings(Settings), position(turn)
    if settings.summary and finished > turn.state("batches").get("summed_up", 0):
        return Offer(ROLE, f"Batch {finished} is done", "\n\n".join(turn.summary()), note={"batch": finished})
    return COMPLETE if is_complete(turn) else None


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    if step.role == ROLE:
        turn.state("batches")["summed_up"] = step.note["batch"]


@hookimpl
def describe_progress(turn: Turn, step: Assignment) -> str | None:
    if not step.is_work:
        return None
    settings, (finished, answered) = turn.settings(Settings), position(turn)
    of = f" of {settings.limit}" if settings.limit else ""
    return f"Batch {finished + 1}{of} · question {answered + 1} of {settings.size}"


@hookimpl
def summary_lines(turn: Turn, end: End | None) -> Iterator[str]:
    if end is None and (marks := turn.tx.gold.marks(turn.worker.id)):
        right = sum(mark.right for mark in marks)
        yield f"Some questions have known answers. So far you have **{right} of {len(marks)}** of those right."
