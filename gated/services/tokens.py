"""Bearer tokens for the API. One stands for an account in one project, until that account is revoked."""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from gated.errors import InputError
from gated.project import Project
from gated.services import links, people
from gated.services.actors import MANAGER, Actor, Role
from gated.services.site import Site

PURPOSE: Final = "api"
FORM: Final = re.compile(r"gated_([0-9]{1,9})_([\w.-]{1,200})", re.ASCII)
ROLES: Final[tuple[Role, ...]] = ("manager", "viewer", "expert")


class Bearer(NamedTuple):
    """Whose token it is, and in which project."""

    project: Project
    actor: Actor


def issue(project: Project, name: str, role: Role | None = None, *, actor: Actor = MANAGER) -> str:
    """Give the token of a name's account. It is the same each time, until the account is revoked.

    :param role: for a name that has no account, which is otherwise made a manager. A revoked name needs one too, so
        that nobody is let back in by mistake.
    :raises InputError: if the name has another role, or is a worker's.
    """
    actor.require()
    with project.write(keeps_labels=True) as tx:
        person = people.find(tx, name)
        if person and person.revoked and not role:
            raise InputError(f"{name} was revoked. To let them back in with a new token, name their role.")
        if (role := role or (person.role if person else "manager")) not in ROLES:
            raise InputError(f"{name} cannot have a token as a {role}. The API is for managers, viewers and experts.")
        if not person or person.revoked or person.role != role:
            (person,) = people.enrol(tx, name, role=role, actor=actor)
        voter = tx.workers.get(person.voter) if person.voter else None
        tx.history.record(actor, "api", f"Got the API token of {tx.history.mention(voter) if voter else name}.")
    return f"gated_{project.id}_{people.credential(project, person, PURPOSE)}"


def bearer(site: Site, token: str) -> Bearer | None:
    """Say whose token this is, or give None if it is wrong or revoked."""
    parts = FORM.fullmatch(token)
    project = site.get(int(parts[1])) if parts else None
    person = people.holder(project, PURPOSE, parts[2]) if parts and project else None
    return Bearer(project, person.actor) if project and person else None


def is_signed(site: Site, token: str) -> bool:
    """Say, without waiting for any store, whether an open project ever gave out a token."""
    parts = FORM.fullmatch(token)
    project = site.opened(int(parts[1])) if parts else None
    return bool(parts and project and links.unsigned(project, PURPOSE, parts[2]) is not None)
