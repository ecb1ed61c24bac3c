"""`gated wording`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder


@click.command("wording")
@folder
@click.option("--missing", is_flag=True, help="List only those that have no translation in the project's language.")
def command(folder: Path, missing: bool) -> None:
    """List the sentences that workers read, as lines to copy into wording.toml and change."""
    from gated.language.overrides import listing
    from gated.project import Project

    with Project.open(folder, reading=True) as project:
        click.echo(listing(project.config.language, only_missing=missing), nl=False)
