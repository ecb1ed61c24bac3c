"""Who is acting. The command line, the console and scripts say so in each call to a service."""

from __future__ import annotations

import getpass
import os
from dataclasses import dataclass
from typing import Final, Literal, TypeAlias, get_args

from gated import limits
from gated.errors import GatedError, InputError

Role: TypeAlias = Literal["manager", "expert", "viewer", "worker"]
ROLES: Final[tuple[Role, ...]] = get_args(Role)


class NotAllowedError(GatedError):
    """The actor's role does not allow what they asked for."""


@dataclass(frozen=True, slots=True)
class Actor:
    """A person's `name`, which is recorded with what they do, and their `role` in the project."""

    name: str
    role: Role

    def require(self, *others: Role) -> None:
        """Raise NotAllowedError unless this is a manager, or has one of the `others` roles."""
        if self.role not in (allowed := ("manager", *others)):
            raise NotAllowedError(f"{self.name} may not do this. It needs the role {' or '.join(allowed)}.")


MANAGER: Final = Actor("manager", "manager")
"""A script that names nobody. Whoever can open the project's folder or database is a manager."""
AUTOMATIC: Final = Actor("(automatic)", "manager")
"""A plugin or a job that acts by the settings, and at nobody's request."""


def at_the_keyboard() -> Actor:
    """Name whoever runs a command: by GATED_ACTOR, or else by their login."""
    try:
        name = os.environ.get("GATED_ACTOR", "").strip() or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        name = f"user {os.getuid()}"
    if not name.isprintable() or len(name) > limits.NAME_CHARACTERS:
        raise InputError(f"GATED_ACTOR must be at most {limits.NAME_CHARACTERS} printable characters.")
    return Actor(name, "manager")
