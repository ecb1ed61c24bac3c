"""The options that say how to read votes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _columns(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write FIELD=COLUMN, such as label=Answer.Q1.")
    return dict(pair.split("=", 1) for pair in pairs)


def reading(command: F) -> F:
    """Add the options that `read_votes` takes."""
    options = (
        click.option(
            "--column",
            "columns",
            metavar="FIELD=COLUMN",
            multiple=True,
            callback=_columns,
            help="Name the column of the item, worker, label, question or text. `question=` says that there is none.",
        ),
        click.option(
            "--kind",
            type=click.Choice(["choice", "ordinal", "number", "text"]),
            help="What the labels are. By default choices, or what each control of a Label Studio export takes.",
        ),
        click.option("--gold", type=FILE, help="Known labels (item, label), which anchor each worker's skill."),
        click.option(
            "--multiple/--single",
            default=None,
            help="Whether | parts several choices. By default, if any label has one.",
        ),
        click.option(
            "--open/--closed",
            "is_open",
            default=None,
            help="Whether labels are written freely. By default, if there are over 200.",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command
