"""`gated check`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder


@click.command("check")
@folder
def command(folder: Path) -> None:
    """Find what would go wrong if workers arrived now."""
    from gated.project import Project
    from gated.services.checks import require_sound

    with Project.open(folder, reading=True) as project:
        for warning in require_sound(project):
            click.echo(f"Warning: {warning}")
    click.echo(f"{folder} can be served.")
