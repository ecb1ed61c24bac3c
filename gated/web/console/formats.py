"""How the templates write numbers and times. What is not known is a dash."""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Final

from flask import g
from markupsafe import Markup, escape

from gated.engine.money import money
from gated.plugins.console import Format
from gated.services.authoring.settings import humanised, titles
from gated.web import visitors
from gated.web.console import messages
from gated.web.console.base import url
from gated.web.console.roles import may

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


def written(value: float | str | None, how: Format) -> str:
    """Write a plugin's or a chart's value in a format. Text stays as it is."""
    if value is None or isinstance(value, str):
        return UNKNOWN if value is None else value
    if how == "money":
        return money(round(value), g.project.config.hook.pay_currency(config=g.project.config))
    return NUMBERS[how](value)


def by_kind(content: Iterable[object]) -> list[tuple[str, list[object]]]:
    """Group the parts of a panel that follow each other, under the name of their class."""
    return [(kind.__name__, list(group)) for kind, group in itertools.groupby(content, type)]


def advice(message: object) -> Markup:
    """Show an error, a finding or a setting's description in the console's own terms."""
    site, project = visitors.site(), g.get("project")
    named = project.config.derived(titles) if project else {}
    roots = [site.root.resolve(), site.root] if site.main.path else []
    words = messages.plain(str(message), named, [*roots, Path(tempfile.gettempdir())])
    return messages.linked(words, _section) if project else escape(words)


def _section(name: str) -> str | None:
    return address if may(address := url(f"{name}.index")) else None


NUMBERS: Final[dict[str, Callable[[float], str]]] = {
    write.__name__: write for write in (count, percent, score, duration, moment)
}
FILTERS: Final = NUMBERS | {write.__name__: write for write in (of, written, by_kind, money, humanised, advice)}
