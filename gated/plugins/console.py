"""What a plugin can add to the console, as plain data. The console lays it out, and shows every string as text.

```python
@hookimpl
def overview_panels(tx):
    yield Panel("Rests", [Figure("Taken so far", RESTS.get(tx))])
```
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    from gated.config.version import Config
    from gated.engine.transaction import Transaction

Format: TypeAlias = Literal["count", "percent", "score", "money", "duration", "moment"]
"""How a number is written: 1,200; a share as 85%; 0.85; cents as $1.20; seconds as 3 min; a Unix time as a date."""
Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Figure:
    """One large number with its title. None is shown as a dash."""

    title: str
    value: float | str | None
    format: Format = "count"
    about: str = ""


@dataclass(frozen=True)
class Bar:
    """One bar of a bar chart, which is full at `whole`. An `interval` is written after the value."""

    title: str
    value: float | None
    format: Format = "score"
    whole: float = 1
    interval: tuple[float, float] | None = None
    tone: Literal["", "good", "warn", "bad"] = ""


@dataclass(frozen=True)
class LineChart:
    """Lines of (x, y) points by name, from 0 up to `top` or a round number. `empty` is shown until one has two."""

    lines: Mapping[str, Sequence[Point]]
    x: Format = "count"
    y: Format = "count"
    top: float | None = None
    x_title: str = ""
    empty: str = "Nothing to draw yet."


@dataclass(frozen=True)
class DataTable:
    """Rows under their columns' titles. `formats` says, by title, which columns hold numbers and how to write them."""

    columns: Sequence[str]
    rows: Sequence[Sequence[float | str | None]]
    formats: Mapping[str, Format] = field(default_factory=dict)


@dataclass(frozen=True)
class Panel:
    """A card of the console. `empty` is shown if it has no `content`.

    A string in the content is a message to the manager: the names of settings and files in it get the console's words.
    """

    title: str
    content: Sequence[Figure | Bar | LineChart | DataTable | str]
    about: str = ""
    empty: str = "Nothing to show yet."


@dataclass(frozen=True)
class ConsolePage:
    """A page of panels with a place in the console's menu. `panels` is called each time that it is shown."""

    title: str
    panels: Callable[[Transaction], Iterable[Panel]]
    about: str = ""


@dataclass(frozen=True)
class WorkerScore:
    """A number for each worker, by id: a column of the table of workers, and a figure on a worker's record."""

    title: str
    values: Mapping[int, float]
    format: Format = "score"
    about: str = ""


@dataclass(frozen=True)
class SettingsCard:
    """How the console shows a plugin's settings, if the plugin's module has one as `SETTINGS_CARD`.

    :param page: `settings` or `recruiting` gives them a card of their own there, in place of a line under "The
        protocol". `tutorial` says that this plugin shows the tutorial, whose page warns while no such plugin runs.
    :param editable: the free-text settings that the console may change. List none that names a file or a server.
    :param multiline: those of them that need a large box.
    :param offer: words for a switch that turns the plugin on in a project that has no section for it.
    :param suits: says in which projects that switch is offered.
    :param upload: a kind of import that the card links to while the plugin runs.
    """

    title: str = ""
    about: str = ""
    page: Literal["settings", "recruiting", "tutorial"] | None = None
    editable: Sequence[str] = ()
    multiline: Sequence[str] = ()
    offer: str = ""
    suits: Callable[[Config], bool] = lambda _: True
    upload: str = ""
