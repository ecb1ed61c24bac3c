"""`gated restore`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@folder
@click.option("--replace", is_flag=True, help="Take the project in DIR back to the backup, after saving it as it is.")
def command(file: Path, folder: Path, replace: bool) -> None:
    """Make a project's folder from a backup."""
    from gated.services.actors import at_the_keyboard
    from gated.services.backups.restoring import restore

    click.echo(restore(file, folder, replace, actor=at_the_keyboard()))
