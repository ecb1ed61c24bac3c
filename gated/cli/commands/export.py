"""`gated export`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder
from gated.services.actors import at_the_keyboard


@click.command("export")
@folder
@click.argument("table", metavar="labels|unresolved|answers|gold|workers|payments|...")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="By default, standard output.")
@click.option(
    "--format",
    "format_name",
    help="jsonl, json, csv, tsv, parquet or one of the template's. By default, by extension.",
)
def command(folder: Path, table: str, output: Path | None, format_name: str | None) -> None:
    """Write labels, answers or another table."""
    from gated.files.text import replacing
    from gated.project import Project
    from gated.services.exporting import export, format_of

    with (
        Project.open(folder, reading=True) as project,
        replacing(output) if output else click.open_file("-", "w", encoding="utf-8") as file,
    ):
        summary = export(project, table, file, format_name or format_of(output), actor=at_the_keyboard())  # type: ignore[arg-type]
    click.echo(summary, err=output is None)
