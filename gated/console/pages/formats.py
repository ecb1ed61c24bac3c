"""How the templates write numbers and times. What is not known is a dash."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Final

UNKNOWN: Final = "–"
UNITS: Final = (("s", 1, 90), ("min", 60, 90), ("h", 3600, 48))


def count(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.0f}"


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


FILTERS: Final = {write.__name__: write for write in (count, percent, score, duration, moment, spoken)}
