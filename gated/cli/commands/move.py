"""`gated move`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder


@click.command("move")
@folder
@click.argument("url", envvar="GATED_DATABASE_URL")
def command(folder: Path, url: str) -> None:
    """Move a project from SQLite to an empty PostgreSQL database. Links and cookies keep working.

    The URL is written into project.toml, unless it comes from GATED_DATABASE_URL.
    """
    from gated.services.moving import move

    click.echo(move(folder, url))
