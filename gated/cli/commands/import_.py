"""`gated import`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder


@click.command("import")
@folder
@click.argument("kind", metavar="items|gold|facts|text|answers|...")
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
@click.option("--plan", "as_json", is_flag=True, hidden=True)  # a dry run as JSON, for the console
def command(
    folder: Path, kind: str, paths: list[Path], replace: bool, columns: list[str], dry_run: bool, as_json: bool
) -> None:
    """Add files to a project: all of their rows, or none."""
    from gated.cli.interrupts import all_or_none
    from gated.files.writing import to_json
    from gated.models import ImportRequest
    from gated.project import Project
    from gated.services.importing import import_files, preview

    if not all("=" in column for column in columns):
        raise click.BadParameter("write FIELD=COLUMN, such as text=Sentence.", param_hint="--column")
    request = ImportRequest(paths, replace, dict(column.split("=", 1) for column in columns))
    with Project.open(folder) as project, all_or_none(project):
        if dry_run or as_json:
            plan = preview(project, kind, request)
            click.echo(to_json(vars(plan)) if as_json else plan.summary(done=False))
        else:
            click.echo(import_files(project, kind, request))
