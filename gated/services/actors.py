"""Who is acting. The command line, the console and scripts say so in each call to a service."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final, Literal, TypeAlias

from gated.errors import GatedError

Role: TypeAlias = Literal["manager", "expert", "viewer", "worker"]


class NotAllowedError(GatedError):
    """The actor's role does not allow what they asked for."""


@dataclass(frozen=True, slots=True)
class Actor:
    """A person's `name`, which is recorded with their decisions, and their `role` in the project."""

    name: str
    role: Role

    def require(self, *others: Role) -> None:
        """Raise NotAllowedError unless this is a manager, or has one of the `others` roles."""
        if self.role not in (allowed := ("manager", *others)):
            raise NotAllowedError(f"{self.name} may not do this. It needs the role {' or '.join(allowed)}.")


MANAGER: Final = Actor("manager", "manager")
"""Whoever can open the project's folder or database, or has the console's link."""
