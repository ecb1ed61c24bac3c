"""Plans, drafts and publishes a study on the platform."""

from __future__ import annotations

from dataclasses import replace
from typing import Final, NamedTuple

from gated.config.version import Config
from gated.engine.money import money
from gated.engine.study import study
from gated.errors import InputError
from gated.plugins.platform import Listing, StudyPlan, platform_of, rates_of
from gated.project import Project
from gated.services.actors import Actor
from gated.services.payouts.accounts import accounts
from gated.services.platform_api.committing import note_commitments
from gated.services.platforms import records
from gated.services.platforms.records import CHARGES, STUDIES, Charges, PlatformStudy
from gated.services.recruiting import opening
from gated.services.recruiting.following import LOCK, refresh

MOST_PLACES: Final = 100_000
MOST_MINUTES: Final = 24 * 60


class Cost(NamedTuple):
    """The most that a draft's rewards can come to, in cents, and that `total` with the platform's fees and tax."""

    listing: Listing
    currency: str
    rewards: int
    total: int

    def describe(self) -> str:
        """Say what publishing commits the manager to."""
        one, unit = self.listing, self.currency
        return (
            f"{one.places:,} places at {money(one.reward, unit)} for {one.minutes:,} minutes, and up to "
            f"{one.screen_outs:,} screen-outs at {money(one.screen_out_reward, unit)}: {money(self.rewards, unit)}, "
            f"or {money(self.total, unit)} with fees and tax. Bonuses come on top."
        )


def plan(project: Project, *, actor: Actor) -> StudyPlan:
    """Work out the time, the reward and the batches that a study should have. It changes nothing."""
    actor.require()
    found: StudyPlan | None = project.config.hook.plan_study(project=project)
    if found is None:
        raise InputError("A study cannot be planned while pay is off. Switch pay on.")
    return found


def describe_plan(project: Project, found: StudyPlan) -> list[str]:
    """Put a plan into sentences."""
    currency = project.config.hook.pay_currency(config=project.config)
    return [
        f"At the pace of {found.source}, {found.batches:,} batch{'es take' if found.batches > 1 else ' takes'} "
        f"{found.minutes:,} minutes, so the reward should be {money(found.reward, currency)}.",
        f"Someone who does it all earns {money(found.earned, currency)}, the reward included.",
        *found.advice,
    ]


def describe(config: Config, one: Listing) -> str:
    """Name a study, and say what it offers."""
    reward = money(one.reward, config.hook.pay_currency(config=config))
    return f"study {one.id} ({one.state}): {one.places:,} places at {reward} for {one.minutes:,} minutes."


def draft(project: Project, places: int, minutes: int | None = None, *, actor: Actor) -> Listing:
    """Create the study as a draft, or rewrite the draft that there is. Nobody sees it, and it costs nothing.

    Its reward is `recruiting.base_cents`. That and `minutes` come from the plan if they are not given.
    """
    actor.require()
    client, config = records.require_client(project), project.config
    if not (1 <= places <= MOST_PLACES and (minutes is None or 1 <= minutes <= MOST_MINUTES)):
        raise InputError(f"A study has 1 to {MOST_PLACES:,} places, and takes 1 to {MOST_MINUTES:,} minutes.")
    if not config.project.public_url:
        raise InputError("The platform needs an address that workers can reach. Set public_url.")
    reward = config.recruiting.base_cents
    if not (reward and minutes):
        planned = plan(project, actor=actor)
        minutes = minutes or planned.minutes
        reward = reward or -(-planned.reward * minutes // planned.minutes)
    screen_out = max(config.recruiting.screened_out_cents, rates_of(config).screen_out)
    listing = Listing(opening.address(project), places, minutes, reward, screen_out, screen_outs=places)
    _require_fair(project, listing)
    if not (codes := config.hook.prepare_codes(project=project)):
        raise InputError("A study needs completion codes, and no plugin that is switched on shows any.")
    with project.database.claim(LOCK, wait=True):
        known = refresh(project, client)
        listing = replace(listing, id=next((one.listing.id for one in known if _is_our_draft(one)), ""))
        earlier = [one.listing.id for one in known if one.listing.state != "draft"]
        listing = replace(listing, id=client.save_draft(listing, codes, earlier))
        with project.write() as tx:
            STUDIES.set(tx, listing.id, PlatformStudy(listing, tx.now, ours=True))
            tx.history.record(actor, "study", f"Drafted {describe(tx.config, listing)}")
    return listing


def cost(project: Project, *, actor: Actor) -> Cost:
    """Ask the platform what the draft would cost, or raise InputError if it must not be published."""
    actor.require()
    client = records.require_client(project)
    if not (listing := next((one.listing for one in refresh(project, client) if _is_our_draft(one)), None)):
        raise InputError("There is no draft to publish. Create one first.")
    _require_fair(project, listing)
    currency, ours = client.currency(listing.id), project.config.hook.pay_currency(config=project.config)
    if currency != ours:
        raise InputError(f"The platform pays in {currency}, and this project in {ours}. They must be the same.")
    parts = [(listing.reward, listing.places), (listing.screen_out_reward, listing.screen_outs)]
    rewards, total = sum(a * b for a, b in parts), sum(client.cost(*part) for part in parts if all(part))
    with project.write() as tx:
        note_commitments(tx)
        budget, due = tx.hook.budget_cents(config=tx.config), records.commitments(tx)
        spent = due.vacant + sum(max(one.cost, due.rewards.get(one.worker.id, 0)) for one in accounts(tx))
    if budget is not None and total > (left := max(0, budget - spent * total // rewards)):
        raise InputError(
            f"The study would cost {money(total, currency)} with fees, and {money(left, currency)} of the budget is "
            "left. Draft it with fewer places, or raise the budget."
        )
    return Cost(listing, currency, rewards, total)


def publish(project: Project, total: int, confirmed: bool = False, *, actor: Actor) -> Listing:
    """Open our link and publish the draft, if it still costs the `total` that the manager agreed to.

    :param confirmed: as for opening the link.
    """
    actor.require()
    with project.database.claim(LOCK, wait=True):
        found = cost(project, actor=actor)
        if found.total != total:
            raise InputError(f"Nothing was published, because the cost has changed. {found.describe()}")
        with project.read() as tx:
            now, is_open = study(tx), opening.is_open(tx)
        if now.state != "running" or now.full:
            raise InputError(f"{now.describe()} Resume it before you publish.")
        if not is_open:
            opening.open_recruitment(project, confirmed, actor=actor)
        with project.write() as tx:
            CHARGES.set(tx, Charges(found.rewards, found.total))
        records.require_client(project).move(found.listing, "running")
        with project.write() as tx:
            records.note_listing(tx, listing := replace(found.listing, state="running"))
            tx.history.record(actor, "study", f"Published {describe(tx.config, listing)}")
            note_commitments(tx)
    return listing


def _is_our_draft(one: PlatformStudy) -> bool:
    return one.ours and one.listing.state == "draft"


def _require_fair(project: Project, listing: Listing) -> None:
    config = project.config
    floor, currency = rates_of(config).floor, config.hook.pay_currency(config=config)
    if (hourly := 60 * listing.reward // max(1, listing.minutes)) < floor:
        raise InputError(
            f"A reward of {money(listing.reward, currency)} for {listing.minutes:,} minutes is "
            f"{money(hourly, currency)} an hour, under {platform_of(config).title}'s floor of "
            f"{money(floor, currency)}. Raise recruiting.base_cents, or set it to 0 for the advised reward."
        )
    if listing.screen_out_reward >= listing.reward:
        raise InputError("The screen-out reward must be under the study's reward. Lower recruiting.screened_out_cents.")
