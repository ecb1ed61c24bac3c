"""Stops a worker who gives the same answer too many times in a row."""

from gated import Answer, Assignment, PluginSettings, Stop, Turn, hookimpl, setting


class Settings(PluginSettings):
    limit: int = setting(25, "How many equal answers in a row stop a worker.", ge=2)


@hookimpl
def answer_accepted(turn: Turn, step: Assignment, value: Answer) -> None:
    if step.is_work:
        run = turn.state("same_answer")
        if run.get("value") != value:
            run.update(value=value, length=0, first=step.answer)
        run["length"] += 1


@hookimpl
def judge_worker(turn: Turn) -> Stop | None:
    run = turn.state("same_answer")
    if run.get("length", 0) < turn.settings(Settings).limit:
        return None
    stop = Stop("same_answer", f"Gave one answer {run['length']} times in a row.", withdraw_from=run["first"])
    run.clear()  # so that a reinstated worker starts afresh
    return stop
