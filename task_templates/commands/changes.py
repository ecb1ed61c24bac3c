"""`gated changes`."""

import json
from pathlib import Path

import click


@click.command("changes")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(folder: Path, as_json: bool) -> None:
    """Show how relabelling changed a data set: by relation, and by entity type."""
    from rich.console import Console
    from rich.table import Table

    from gated import Project
    from task_templates.relations_clustered.plugins import relabelling

    with Project.open(folder, reading=True) as project:
        changes, confusions = list(relabelling.changes(project)), list(relabelling.confusions(project))
    if as_json:
        click.echo(json.dumps({"changes": changes, "confusions": confusions}, ensure_ascii=False))
        return
    for row in changes:
        row["became"] = ", ".join(f"{name} {count:,}" for name, count in list(row["became"].items())[:3])
    console = Console(markup=False, emoji=False, highlight=False)
    for title, rows, otherwise in (
        ("Changes among the settled items", changes, "No settled item came with an old label in `relations`."),
        ("Types that proved wrong", confusions, "No entity's type has proved wrong."),
    ):
        table = Table(title=title, box=None, title_justify="left")
        for name, value in rows[0].items() if rows else ():
            table.add_column(name, justify="right" if isinstance(value, int) else "left", overflow="fold")
        for row in rows:
            table.add_row(*map(str, row.values()))
        console.print(table if rows else otherwise, "")
