"""`gated backup`."""

from pathlib import Path

import click

from gated.cli.commands._site import site


@click.command("backup")
@site
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="By default, gated-DATE-TIME.zip here."
)
def command(where: str, output: Path | None) -> None:
    """Save a project's files, store and secrets in one file, even while it is served."""
    import time

    from gated.services.actors import at_the_keyboard
    from gated.services.backups.saving import back_up

    click.echo(back_up(where, output or Path(time.strftime("gated-%Y%m%d-%H%M%S.zip")), actor=at_the_keyboard()))
