"""`gated console`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder
from gated.services.actors import at_the_keyboard


@click.command("console")
@folder
@click.option("--revoke", is_flag=True, help="First end every earlier such link, and its sessions.")
def command(folder: Path, revoke: bool) -> None:
    """Print a link that signs you in to the console for a day.

    DIR is the folder that `gated serve` was given. Whoever has the link can manage all its projects, under your
    name. For anyone else, use `gated invite`.
    """
    from gated.project import Project
    from gated.web.console import access

    with Project.open(folder) as project:
        if revoke:
            access.revoke(project, actor=at_the_keyboard())
        click.echo(access.sign_in_link(project, at_the_keyboard()))
