"""Records what a platform paid as a reward, where that is not what its study first offered."""

from __future__ import annotations

from gated.engine.money import money
from gated.errors import InputError
from gated.project import Project
from gated.services.actors import Actor
from gated.services.managing import existing
from gated.services.payouts.rewards import Rewards, amend_paid
from gated.services.platforms.records import RAISED_REWARDS


def adjust_reward(project: Project, cents: int, study: str = "", worker: int | None = None, *, actor: Actor) -> str:
    """Record the whole reward as it is now, so that doing so twice changes nothing, and say whom it concerns.

    :param study: the study whose reward an adjustment payment raised. It need not be named if there is only one.
    :param worker: the one worker who got this, as after a partial approval.
    """
    actor.require()
    if cents < 0:
        raise InputError("A reward cannot be negative.")
    with project.write() as tx:
        rewards, amount = Rewards(tx), money(cents, tx.hook.pay_currency(config=tx.config))
        if worker is not None:
            if not (found := existing(tx, worker)).name or not rewards.sent(found):
                raise InputError(f"{found.shown_name} has no submission on the platform.")
            amend_paid(tx, found, reward=cents)
            tx.history.record(actor, "pay", f"Set the platform's reward to {tx.history.mention(found)} at {amount}.")
            return f"The platform's reward to {found.shown_name} is taken to be {amount}."
        keys = [rewards.reports.study(one) for one in tx.workers.all() if rewards.is_full(one)]
        named = sorted(set(keys) - {""})
        if not keys:
            raise InputError("Nobody has got the platform's reward yet, so there is nothing to adjust.")
        if study not in named if study else len(named) > 1:
            raise InputError(f"Say which study was adjusted. Those with a reward are: {', '.join(named) or 'none'}.")
        chosen = {study} if len(named) > 1 else {"", *named}
        RAISED_REWARDS.update(tx, dict.fromkeys(chosen, cents))
        tx.history.record(actor, "pay", f"Set the reward of {f'study {study}' if study else 'the study'} at {amount}.")
        return f"The study's reward is taken to be {amount}. Workers who get it: {sum(k in chosen for k in keys):,}."
