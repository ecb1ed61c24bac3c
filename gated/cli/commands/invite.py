"""`gated invite`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder
from gated.services.actors import ROLES, Role, at_the_keyboard


@click.command("invite")
@folder
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option(
    "--role",
    type=click.Choice(ROLES),
    default="worker",
    show_default=True,
    help="An expert pilots, audits and adjudicates. A manager runs this project, and a viewer only looks.",
)
def command(folder: Path, names: list[str], role: Role) -> None:
    """Print a personal link for each person, one to a line."""
    from gated.project import Project
    from gated.services.people import invite

    with Project.open(folder) as project:
        click.echo("\n".join(invite(project, *names, role=role, actor=at_the_keyboard())))
