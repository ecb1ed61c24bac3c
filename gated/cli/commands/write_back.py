"""`gated write-back`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder
from gated.services.actors import at_the_keyboard


@click.command("write-back")
@folder
def command(folder: Path) -> None:
    """Add the settled labels, as annotations, to the Label Studio project that --from-studio adopted."""
    from gated.project import Project
    from gated.studio.address import Studio
    from gated.studio.writing_back import write_back

    with Project.open(folder) as project:
        click.echo(write_back(project, Studio.of(project.deployment), actor=at_the_keyboard()))
