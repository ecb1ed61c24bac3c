"""The `[recruiting]` table of project.toml."""

from __future__ import annotations

import re
from typing import Annotated

from pydantic import Field

from gated.language import gettext
from gated.plugins.settings import Section, setting

Parameter = Annotated[str, Field(pattern=r"^[A-Za-z][\w.-]{0,63}$")]


class Recruiting(Section):
    """The open link, and the platform that sends workers to it."""

    contact: str = setting(
        "", "An e-mail or web address for appeals, shown on every exit page.", max_length=200, private=True
    )
    id_parameter: str = setting(
        "",
        "The parameter of the open link that holds the worker's id. If this is empty, the platform's own.",
        pattern=r"^([A-Za-z][\w.-]{0,63})?$",
    )
    keep_parameters: tuple[Parameter, ...] = setting(
        (), "Parameters of the open link to keep with the worker, besides the study and the submission.", max_length=20
    )
    ids_per_address: int = setting(10, "The most new ids that one network address may bring in an hour.", ge=1)
    ids_per_hour: int = setting(1000, "The most new ids that the open link takes in an hour.", ge=1, le=10_000)
    base_cents: int = setting(
        0,
        "The reward that the platform itself pays each worker. Payouts leave it out.",
        title="The platform's reward, in cents",
        ge=0,
    )
    screened_out_cents: int = setting(
        0,
        "What the platform pays instead to a worker who is screened out. It is never less than its own least.",
        title="The platform's screen-out reward, in cents",
        ge=0,
    )

    @property
    def contact_line(self) -> str:
        """Markdown that tells a worker where to appeal, if there is a contact."""
        contact = self.contact.strip()
        shown = f"<{contact}>" if re.fullmatch(r"https?://[^\s<>]+|[\w.+-]+@[\w.-]+", contact) else contact
        return contact and gettext("For questions, or to appeal against a decision, contact {contact}.", contact=shown)
