"""The project's accounts: inviting people, and revoking them."""

from __future__ import annotations

from collections import Counter

from flask import request
from flask.typing import ResponseReturnValue
from wtforms.validators import AnyOf, DataRequired

from gated.services import people
from gated.services.actors import ROLES
from gated.web.console.base import Done, Paged, action, actor, project, render, section
from gated.web.console.forms import Form, LinesField, TextField, read

blueprint = section("people")


class InvitationForm(Form):
    names = LinesField(validators=[DataRequired("Write a name on each line.")])
    role = TextField(validators=[AnyOf(ROLES, "Choose a role.")])


@blueprint.get("")
def index(invited: dict[str, str] | None = None) -> str:
    words, role = request.args.get("q", "").casefold(), request.args.get("role", "")
    with project().read() as tx:
        every = people.everyone(tx, actor=actor())
    matching = [person for person in every if role in ("", person.role) and words in person.name.casefold()]
    return render("people", paged=Paged(matching), roles=Counter(person.role for person in every), invited=invited)


@action(blueprint, "/invite", index)
def invite() -> ResponseReturnValue:
    form = read(InvitationForm)
    names = list(dict.fromkeys(form.names.data))
    role = next(role for role in ROLES if role == form.role.data)
    return index(dict(zip(names, people.invite(project(), *names, role=role, actor=actor()), strict=True)))


@action(blueprint, "/revoke", index)
def revoke() -> Done:
    people.revoke(project(), name := request.form.get("name", ""), actor=actor())
    return Done(f"{name} is revoked. Their link, sessions and tokens no longer work.")
