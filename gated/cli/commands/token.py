"""`gated token`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder
from gated.services.actors import Role, at_the_keyboard


@click.command("token")
@folder
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(["manager", "viewer", "expert"]),
    help="The role of a NAME that has no account yet.  [default: manager]",
)
def command(folder: Path, name: str, role: Role | None) -> None:
    """Print a bearer token for /v1, which /v1/openapi.json describes. It works until NAME is revoked."""
    from gated.project import Project
    from gated.services.tokens import issue

    with Project.open(folder) as project:
        click.echo(issue(project, name, role, actor=at_the_keyboard()))
