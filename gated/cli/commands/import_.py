"""`gated import`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder
from gated.services.actors import at_the_keyboard


@click.command("import")
@folder
@click.argument("kind", metavar="items|gold|facts|text|answers|predictions|...")
@click.argument(
    "paths",
    metavar="FILE...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)
@click.option("--replace", is_flag=True, help="Take the place of earlier gold, or of items that nobody has seen.")
@click.option("--column", "columns", metavar="FIELD=COLUMN", multiple=True, help="Name the column that holds a field.")
@click.option("--dry-run", is_flag=True, help="Say what importing these items or this gold would do, and store none.")
@click.option("--voter", metavar="NAME", help="Count these predictions as the votes of the model with this name.")
def command(
    folder: Path, kind: str, paths: list[Path], replace: bool, columns: list[str], dry_run: bool, voter: str | None
) -> None:
    """Add files to a project: all of their rows, or none. `-` reads standard input."""
    from gated.cli.interrupts import all_or_none
    from gated.models import ImportRequest
    from gated.project import Project
    from gated.services.importing import import_files, preview

    if not all("=" in column for column in columns):
        raise click.BadParameter("write FIELD=COLUMN, such as text=Sentence.", param_hint="--column")
    if voter is not None and kind != "predictions":
        raise click.BadParameter("only predictions have a voter.", param_hint="--voter")
    request = ImportRequest(paths, replace, dict(column.split("=", 1) for column in columns), voter)
    with Project.open(folder) as project, all_or_none(project):
        if dry_run:
            click.echo(preview(project, kind, request).summary(done=False))
        else:
            click.echo(import_files(project, kind, request, actor=at_the_keyboard()))
