"""How the templates write numbers and times. What is not known is a dash."""

from __future__ import annotations

import re
from datetime import UTC, datetime
from typing import Final

from markupsafe import Markup, escape

from gated.console.pages.web import url

UNKNOWN: Final = "–"
UNITS: Final = (("s", 1, 90), ("min", 60, 90), ("h", 3600, 48))


def count(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.0f}"


def of(number: int, noun: str) -> str:
    """Write a number of things."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.0%}"


def score(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.2f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    fitting = (f"{seconds / size:.0f} {unit}" for unit, size, most in UNITS if seconds < size * most)
    return next(fitting, f"{seconds / 86400:,.0f} days")


def moment(seconds: float) -> str:
    time = datetime.fromtimestamp(seconds, UTC)
    return f"{time.day} {time:%b, %H:%M} UTC"


def spoken(name: str) -> str:
    """Turn a name such as `screened_out` into words."""
    words = name.replace("_", " ").replace("-", " ")
    return words[:1].upper() + words[1:]


def advice(message: str) -> Markup:
    """Show a finding that was written for the command line, with links to the upload page for its imports."""
    pieces = [escape(piece) for piece in message.split("`")]
    for place in range(1, len(pieces), 2):
        if imports := re.match(r"gated import DIR (\w+) FILE", pieces[place]):
            address = url("corpus.index", kind=imports[1])
            pieces[place] = Markup('<a href="{}">an upload of {}</a>').format(address, imports[1])
        else:
            pieces[place] = Markup("<code>{}</code>").format(pieces[place])
    return Markup().join(pieces)


FILTERS: Final = {write.__name__: write for write in (count, of, percent, score, duration, moment, spoken, advice)}
