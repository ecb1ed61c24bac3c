"""`gated check`: what would go wrong if workers arrived now."""

from __future__ import annotations

from gated.config import english, starters
from gated.errors import InputError, advice
from gated.models import Problem
from gated.project import Project
from gated.services.actors import MANAGER, Actor
from gated.services.status import notices
from gated.store.imports import ImportQueries
from gated.store.totals import TotalQueries


def check(project: Project, *, actor: Actor = MANAGER) -> list[Problem]:
    """Gather every plugin's findings, the fatal ones first."""
    actor.require()
    with project.read() as tx:
        problems = [problem for found in tx.hook.check_project(tx=tx) for problem in found]
        problems += [Problem(notice, fatal=False) for notice in notices(tx)]
        problems += starters.problems(tx.config)
        gold = (one for stage in tx.config.stages for one in tx.gold.pool(stage).values())
        problems += english.problems(tx.config, any(one.origin == "starter" for one in gold))
        for stage in tx.config.stages.values():
            if tx.hook.decide_task(tx=tx, stage=stage, votes=[]) is None:
                votes = tx.config.project.votes
                problems.append(Problem(f"No plugin that is switched on handles votes = {votes!r}. Give a number."))
        if not ImportQueries(tx).has_items():
            mend = advice(
                command="Add them with `gated import DIR items FILE`.", console="Upload them on the Corpus page."
            )
            problems.append(Problem(f"There are no items yet. {mend}", fatal=False))
    return sorted(dict.fromkeys(problems), key=lambda problem: not problem.fatal)


def require_sound(project: Project, *, actor: Actor = MANAGER) -> list[str]:
    """Return the warnings, or raise InputError with every finding if one is fatal."""
    problems = check(project, actor=actor)
    if any(problem.fatal for problem in problems):
        raise InputError("\n".join(f"{'' if p.fatal else 'Warning: '}{p.message}" for p in problems))
    return [problem.message for problem in problems]


def require_servable(project: Project) -> list[str]:
    """Do as `require_sound`, but let a project with no gold yet be served, since its experts are to make that."""
    with project.read() as tx:
        awaits_gold = not (any(TotalQueries(tx).gold_by_origin().values()) or tx.workers.count_begun())
    if not awaits_gold:
        return require_sound(project)
    return [f"{'Before workers can start: ' * problem.fatal}{problem.message}" for problem in check(project)]
