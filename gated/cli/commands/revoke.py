"""`gated revoke`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder
from gated.services.actors import at_the_keyboard


@click.command("revoke")
@folder
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def command(folder: Path, names: list[str]) -> None:
    """End each person's link, sessions and tokens. What they did and earned stays."""
    from gated.project import Project
    from gated.services.people import revoke

    with Project.open(folder) as project:
        revoke(project, *names, actor=at_the_keyboard())
    click.echo(f"Revoked {', '.join(names)}. `gated invite` gives a new link.")
