"""`gated init`."""

from pathlib import Path

import click

from gated.cli.commands._shared import folder


@click.command("init")
@folder
@click.option("--template", default="relations", show_default=True, help="The kind of task.")
@click.option("--preset", help="The bundle of settings. By default, the template's own.")
@click.option("--relations", "label_set", metavar="SET_OR_FILE", help="An installed set of labels, or a TOML file.")
@click.option("--set", "assignments", metavar="KEY=VALUE", multiple=True, help="A setting, such as votes=3.")
def command(folder: Path, template: str, preset: str | None, label_set: str | None, assignments: list[str]) -> None:
    """Make a project from a template."""
    from gated.services.scaffold import create_project, parse_assignments

    create_project(folder, template, preset, label_set, parse_assignments(assignments))
    click.echo(f"Made {folder}. Next: gated import {folder} items FILE")
