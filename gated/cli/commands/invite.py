"""`gated invite`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder


@click.command("invite")
@folder
@click.argument("workers", metavar="WORKER...", nargs=-1, required=True)
def command(folder: Path, workers: list[str]) -> None:
    """Print a signed link for each worker, one to a line."""
    from gated.project import Project
    from gated.services.links import invite

    with Project.open(folder) as project:
        click.echo("\n".join(invite(project, *workers)))
