"""Opens and shuts the one link by which strangers come in, once the project is fit for them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final, NamedTuple

from gated.config.version import Config
from gated.engine.study import study
from gated.engine.transaction import Transaction
from gated.errors import InputError, advice
from gated.models import Problem
from gated.plugins.platform import platform_of, rates_of
from gated.plugins.state import StateValue
from gated.project import Project
from gated.services import links
from gated.services.actors import Actor
from gated.services.checks import check
from gated.services.platforms.records import studies

PURPOSE: Final = "open link"


@dataclass(frozen=True)
class Opening:
    """When the link was opened, and the warning that the manager `confirmed` then, if there was one."""

    since: float
    confirmed: str | None


OPENING: Final = StateValue[Opening | None]("recruiting", "open", Opening, None)


class Readiness(NamedTuple):
    """What keeps the link shut, what is worth mending first, and what the manager must confirm."""

    blockers: list[str]
    warnings: list[str]
    needs_confirmation: str | None


def readiness(project: Project) -> Readiness:
    """Find what stands between the project and strangers."""
    problems = check(project)
    with project.read() as tx:
        problems += [*_requirements(tx), *_advisories(tx)]
        gold_warning = _gold_warning(tx)
    blockers, warnings = ([p.message for p in problems if p.fatal == fatal] for fatal in (True, False))
    return Readiness(blockers, warnings, gold_warning)


def open_recruitment(project: Project, confirmed: bool = False, *, actor: Actor) -> str:
    """Open the link and return it. Without the manager's own gold, that must be `confirmed`."""
    actor.require()
    found = readiness(project)
    if found.blockers:
        raise InputError("\n".join(["Recruitment cannot open yet.", *found.blockers]))
    if found.needs_confirmation and not confirmed:
        how = advice(command="confirm it (--confirm)", console="tick “Recruit without gold of my own”")
        raise InputError(f"{found.needs_confirmation} To recruit all the same, {how}.")
    with project.write() as tx:
        OPENING.set(tx, Opening(tx.now, found.needs_confirmation))
        tx.history.record(actor, "study", "Opened recruitment.")
    return address(project)


def end_recruitment(project: Project, *, actor: Actor) -> None:
    """Shut the link to newcomers. It is the same link when it opens again."""
    actor.require()
    with project.write() as tx:
        if OPENING.get(tx):
            tx.history.record(actor, "study", "Shut the open link.")
        OPENING.set(tx, None)


def open_link(project: Project, *, actor: Actor) -> str | None:
    """Give the link to paste into the platform, while it is open."""
    actor.require()
    with project.read() as tx:
        return address(project) if is_open(tx) else None


def is_open(tx: Transaction) -> bool:
    """Say whether newcomers may use the link. A closed study, or one without consent or a contact, takes none."""
    return bool(OPENING.get(tx)) and not any(problem.fatal for problem in _requirements(tx))


def address(project: Project) -> str:
    """Give the link, open or not, with the placeholders that the platform fills in."""
    platform = platform_of(project.config)
    values = {id_parameter(project.config): platform.id_parameter}
    values |= {name: name for name in (platform.study_parameter, platform.submission_parameter) if name}
    query = "&".join(f"{name}={platform.placeholder.replace('NAME', value)}" for name, value in values.items())
    return f"{links.base_url(project)}{path(project)}?{query}"


def path(project: Project) -> str:
    """Give the part of the link that tells it from any other project's."""
    return f"/gi/{project.id}/open/{links.signer(project, PURPOSE).dumps(True)}"


def id_parameter(config: Config) -> str:
    """Name the link's parameter that holds the worker's id."""
    return config.recruiting.id_parameter or platform_of(config).id_parameter


def _requirements(tx: Transaction) -> Iterator[Problem]:
    if study(tx).state == "closed":
        yield Problem("The study is closed, so its link takes nobody. Resume it first.")
    if not tx.config.recruiting.contact.strip():
        yield Problem("Workers need someone to appeal to. Set recruiting.contact to an e-mail or web address.")
    for found in tx.hook.check_opening(tx=tx):
        yield from found


def _advisories(tx: Transaction) -> Iterator[Problem]:
    if not tx.config.project.public_url:
        yield Problem("The link only works on this machine. Set public_url to the address that workers reach.", False)
    settings = tx.config.recruiting
    if 0 < settings.base_cents <= max(settings.screened_out_cents, rates_of(tx.config).screen_out):
        yield Problem("The screen-out reward must be under the study's reward. Raise recruiting.base_cents.", False)
    if not (settings.base_cents or studies(tx)):
        yield Problem("Set recruiting.base_cents to the platform's own reward, so payouts leave it out.", False)
    if (now := study(tx)).state == "paused" or (now.state == "running" and now.full):
        yield Problem(f"{now.describe()} Newcomers are turned away until you resume it.", False)


def _gold_warning(tx: Transaction) -> str | None:
    stages = [stage for stage in tx.config.stages.values() if stage.checked]
    gold = {number: entry for stage in stages for number, entry in tx.gold.pool(stage.name).items()}
    mend = advice(
        command="Put in your own with `gated import DIR gold FILE --replace`.",
        console="Write your own on the Gold page, or upload it on the Corpus page.",
    )
    if starters := sum(entry.origin == "starter" for entry in gold.values()):
        return f"Workers would be judged on {starters:,} starter gold, which is public and not from your corpus. {mend}"
    return f"There is no gold, so nothing checks the workers. {mend}" if stages and not gold else None
