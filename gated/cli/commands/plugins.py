"""`gated plugins`."""

import json
from pathlib import Path

import click

from gated.cli.commands._shared import as_json, folder


@click.command("plugins")
@folder
@click.option("--hook", metavar="NAME", help="List only those that implement this hook, such as next_step.")
@as_json
def command(folder: Path, hook: str | None, as_json: bool) -> None:
    """List a project's plugins in the order in which they are called, with their phases and hooks."""
    from gated.project import Project
    from gated.services.plugin_order import plugins_in_order

    with Project.open(folder, reading=True) as project:
        places = plugins_in_order(project, hook)
    if as_json:
        click.echo(json.dumps([place._asdict() for place in places], indent=2))
        return
    if not places:
        click.echo(f"No plugin that is switched on implements {hook or 'a hook'}.")
    width = max((len(place.name) for place in places), default=0)
    for place in places:
        click.echo(f"{place.phase:11}{place.name:{width}}  {', '.join(place.hooks)}")
