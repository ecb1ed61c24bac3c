"""Invitations, and revoking them."""

from __future__ import annotations

from flask import Blueprint
from pydantic import BaseModel, ConfigDict, Field

from gated.errors import InputError
from gated.services import people
from gated.services.actors import Role
from gated.web.api.base import MOST_LISTED, PROJECT, Body, Name, Paged, Paging, Removal, actor, operation, page, project

blueprint = Blueprint("invitations", __name__)


class NewInvitations(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"names": ["w-1041", "w-1042"], "role": "worker"}]})

    names: list[Name] = Field(min_length=1, max_length=MOST_LISTED)
    role: Role = "worker"


class Invitation(BaseModel):
    name: str = Field(examples=["w-1041"])
    role: Role
    link: str = Field(description="Give it to that person alone. It signs them in, until it is revoked.")


class Invitations(BaseModel):
    invitations: list[Invitation]


class Account(BaseModel):
    name: str = Field(examples=["w-1041"])
    role: Role
    revoked: bool


class AccountPage(Paged):
    invitations: list[Account]


@operation(blueprint, "POST", f"{PROJECT}/invitations")
def invite(body: NewInvitations) -> Invitations:
    """Make a personal link for each name.

    A name that was invited before gets the same link, or a new one if theirs was revoked.
    """
    made = zip(body.names, people.invite(project(), *body.names, role=body.role, actor=actor()), strict=True)
    return Invitations(invitations=[Invitation(name=name, role=body.role, link=link) for name, link in made])


@operation(blueprint, "GET", f"{PROJECT}/invitations")
def list_invitations(query: Paging) -> AccountPage:
    """List everyone who has an account, in the order of arrival."""
    with project().read() as tx:
        every = sorted(people.everyone(tx), key=lambda person: (person.created, person.voter or 0, person.name))
    some, paging = page(list(enumerate(every, 1)), query)
    return AccountPage(invitations=[Account(name=p.name, role=p.role, revoked=p.revoked) for p in some], **paging)


@operation(blueprint, "DELETE", f"{PROJECT}/invitations/<path:name>")
def revoke(name: str) -> Removal:
    """End a person's link, sessions and token.

    What they did stays, and so does what they earned.
    """
    try:
        people.revoke(project(), name, actor=actor())
    except InputError:  # nobody has this name, or they are revoked already
        return Removal(removed=False)
    return Removal(removed=True)
