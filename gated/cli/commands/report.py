"""`gated report`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder
from gated.services.actors import at_the_keyboard


@click.command("report")
@folder
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="An HTML file, or a .md file for a data set card.",
)
def command(folder: Path, output: Path) -> None:
    """Describe the data set in one file: HTML for an appendix, or a data set card for the Hugging Face Hub."""
    from gated.files.text import replacing
    from gated.project import Project
    from gated.services.report.page import write_report

    with Project.open(folder, reading=True) as project, replacing(output) as file:
        write_report(project, file, as_card=output.suffix.lower() in (".md", ".markdown"), actor=at_the_keyboard())
    click.echo(f"Wrote {output}. It names no worker.")
