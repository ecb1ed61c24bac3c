"""`gated invite`."""

from pathlib import Path
from typing import Literal

import click

from gated.cli.commands._shared import folder


@click.command("invite")
@folder
@click.argument("workers", metavar="WORKER...", nargs=-1, required=True)
@click.option(
    "--role",
    type=click.Choice(["worker", "expert"]),
    default="worker",
    show_default=True,
    help="An expert audits labels, and is not taught, gated or paid.",
)
def command(folder: Path, workers: list[str], role: Literal["worker", "expert"]) -> None:
    """Print a signed link for each person, one to a line."""
    from gated.project import Project
    from gated.services.links import invite

    with Project.open(folder) as project:
        click.echo("\n".join(invite(project, *workers, role=role)))
