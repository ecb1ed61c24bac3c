"""`gated report`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder
from gated.services.actors import at_the_keyboard


@click.command("report")
@folder
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), required=True, help="An HTML file.")
def command(folder: Path, output: Path) -> None:
    """Describe the data set in one HTML file, for an appendix."""
    from gated.files.text import replacing
    from gated.project import Project
    from gated.services.report.page import write_report

    with Project.open(folder, reading=True) as project, replacing(output) as file:
        write_report(project, file, actor=at_the_keyboard())
    click.echo(f"Wrote {output}. It names no worker.")
