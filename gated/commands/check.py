"""`gated check`."""

from pathlib import Path

import click

from gated.commands._shared import folder


@click.command("check")
@folder
def command(folder: Path) -> None:
    """Find what would go wrong if workers arrived now."""
    from gated.checks import require_sound
    from gated.project import Project

    with Project.open(folder, reading=True) as project:
        for warning in require_sound(project):
            click.echo(f"Warning: {warning}")
    click.echo(f"{folder} can be served.")
