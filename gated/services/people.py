"""The people of one project: their accounts, the credentials that stand for them, and revoking those.

A worker's or an expert's account is their row among the voters. A manager's or a viewer's is kept in the project's
state. A credential is signed with the project's secret and holds the account's nonce, never its name. Revoking
replaces that nonce, which ends every link, session and token at once and for good.
"""

from __future__ import annotations

import secrets
from dataclasses import dataclass, replace
from typing import Final

from gated.engine.access import Access, access_of
from gated.engine.transaction import Transaction
from gated.engine.workers import check_name
from gated.errors import InputError, advice
from gated.models import Worker, WorkerKey
from gated.plugins.state import StateMap, StateValue
from gated.project import Project
from gated.services import links
from gated.services.actors import MANAGER, ROLES, Actor, Role
from gated.services.platforms.verification import vouch_for

INVITATION: Final = "invitation"


@dataclass(frozen=True)
class Person:
    """An account. `voter` is a worker's or an expert's number."""

    name: str
    role: Role
    created: float
    nonce: str = ""
    revoked: bool = False
    voter: int | None = None

    @property
    def actor(self) -> Actor:
        return Actor(self.name, self.role)


STAFF: Final = StateMap("people", Person)
"""Managers and viewers, by nonce."""
OWNERS_GENERATION: Final = StateValue("console", "generation", int, 0)
"""How often the links of the site's owner were revoked."""


def invite(project: Project, *names: str, role: Role = "worker", actor: Actor = MANAGER) -> list[str]:
    """Give each person an account with a role, and make their personal link. It works until it is revoked.

    Inviting someone again gives the same link, or a new one if theirs was revoked. The manager has named them, so an
    id that came by the open link is verified by this.

    :raises InputError: if a name has another role.
    """
    actor.require()
    with project.write() as tx:
        invited = enrol(tx, *names, role=role, actor=actor)
    base = links.base_url(project)
    return [
        f"{base}/{'gi' if person.voter else 'console'}/{project.id}/join/{credential(project, person, INVITATION)}"
        for person in invited
    ]


def enrol(tx: Transaction, *names: str, role: Role, actor: Actor) -> list[Person]:
    """Open an account for each name that has none, or whose account was revoked, and give them all."""
    actor.require()
    if role not in ROLES:
        raise InputError(f"There is no role {role!r}. Choose one of: {', '.join(ROLES)}.")
    staff, people, voters = _staff(tx), [], []
    for name in names:
        check_name(name, "A name or id")
        known = _find(tx, name, staff, role)
        if known and not known.revoked and known.role != role:
            mend = "Revoke that first, or give" if {role, known.role} != {"worker", "expert"} else "Give"
            raise InputError(f"The name {name!r} has the role {known.role} already. {mend} the {role} another name.")
        is_new = not known or known.revoked
        if is_new and (before := staff.pop(name, None)):
            STAFF.set(tx, before.nonce, None)
        if role == "worker" or role == "expert":
            voters.append(voter := tx.workers.enrol(name, role))
            if access_of(voter).revoked:
                Access.of(voter).revoked = False
                tx.workers.save(voter)
            person = of_voter(voter)
        elif is_new:
            person = staff[name] = Person(name, role, tx.now, _nonce())
            STAFF.set(tx, person.nonce, person)
        else:
            person = staff[name]
        people.append(person)
        shown = _shown(tx, person)
        tx.history.record(actor, "people", f"Invited {shown} as {role}." if is_new else f"Got the link of {shown}.")
    vouch_for(tx, voters)
    return people


def revoke(project: Project, *names: str, actor: Actor = MANAGER) -> None:
    """End these people's links, sessions and tokens. What they did stays, and so does what they earned.

    :raises InputError: if a name has no account, or one that is revoked already. Nobody is revoked then.
    """
    actor.require()
    with project.write() as tx:
        for name in dict.fromkeys(names):
            if (person := find(tx, name)) is None:
                mend = advice(command="`gated people DIR` lists them.", console="The People page lists them.")
                raise InputError(f"Nobody in this project is called {name!r}. {mend}")
            if person.revoked:
                raise InputError(f"{name} is revoked already.")
            if voter := person.voter and tx.workers.get(person.voter):
                access = Access.of(voter)
                access.nonce, access.revoked = _nonce(), True
                tx.workers.release_step(voter)
                tx.workers.save(voter)
            else:
                STAFF.set(tx, person.nonce, replace(person, revoked=True))
            tx.history.record(actor, "people", f"Revoked the {person.role} {_shown(tx, person)}.")


def find(tx: Transaction, name: str) -> Person | None:
    """Read the account of a name, which may be a revoked one."""
    return _find(tx, name, _staff(tx))


def everyone(tx: Transaction, *, actor: Actor = MANAGER) -> list[Person]:
    """List the accounts: managers, experts, viewers and then workers, each in order of arrival."""
    actor.require()
    voters = [of_voter(voter) for voter in tx.workers.voters() if voter.name and voter.role in ROLES]
    return sorted([*STAFF.all(tx).values(), *voters], key=lambda person: (ROLES.index(person.role), person.created))


def of_voter(voter: Worker) -> Person:
    """Give a worker's or an expert's account."""
    access = access_of(voter)
    role: Role = "expert" if voter.role == "expert" else "worker"
    return Person(voter.shown_name, role, voter.created, access.nonce, access.revoked, voter.id)


def credential(project: Project, person: Person, purpose: str) -> str:
    """Sign a text that stands for an account, for one purpose, until the account is revoked.

    :raises InputError: if it is revoked now.
    """
    if person.revoked:
        raise InputError(f"{person.name} was revoked. Invite them again first.")
    held = [person.voter, person.nonce] if person.voter and person.nonce else person.voter or person.nonce
    return links.signer(project, purpose).dumps(held)


def holder(project: Project, purpose: str, text: str) -> Person | None:
    """Say whose credential this is, or give None if it is wrong, revoked, or for another purpose or project."""
    held = links.unsigned(project, purpose, text)
    if held is None:
        return None
    with project.read() as tx:
        if isinstance(held, str):
            person = STAFF.get(tx, held)
        elif (key := voter_key(held)) and (voter := tx.workers.get(key)) and voter.name:
            person = of_voter(voter) if access_of(voter).nonce == key.nonce else None
        else:
            person = None
    return person if person and not person.revoked else None


def voter_key(held: object) -> WorkerKey | None:
    """Read what a voter's credential holds, without the store. `Project` refuses the key if it is revoked."""
    match [held, ""] if isinstance(held, int) else held:
        case [int(number), str(nonce)]:
            key = WorkerKey(number)
            key.nonce = nonce
            return key
    return None


def _staff(tx: Transaction) -> dict[str, Person]:
    return {person.name: person for person in STAFF.all(tx).values()}


def _find(tx: Transaction, name: str, staff: dict[str, Person], role: Role | None = None) -> Person | None:
    """Find a name's account. It has two if its role changed, or a worker chose it: one that holds comes first."""
    voter = tx.workers.find(name)
    found = [person for person in (staff.get(name), voter and voter.role in ROLES and of_voter(voter)) if person]
    return min(found, key=lambda person: (person.revoked, role not in (None, person.role)), default=None)


def _shown(tx: Transaction, person: Person) -> str:
    voter = tx.workers.get(person.voter) if person.voter else None
    return tx.history.mention(voter) if voter else person.name


def _nonce() -> str:
    return secrets.token_urlsafe(12)
