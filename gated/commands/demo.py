"""`gated demo`."""

import tempfile
from pathlib import Path

import click

from gated.commands._shared import port, show_logs


@click.command("demo")
@port
@click.option("--template", default="relations", show_default=True, help="The kind of task.")
@click.option("--preset", help="The bundle of settings. By default, the template's own.")
@click.option("--relations", "label_set", metavar="SET", help="An installed set of labels that has a sample.")
def command(port: int, template: str, preset: str | None, label_set: str | None) -> None:
    """Try a sample project, which is thrown away on Ctrl-C."""
    from gated.links import invite
    from gated.project import Project
    from gated.scaffold import add_sample, create_project
    from gated.serving.serve import Running, serve

    def ready(running: Running) -> None:
        click.echo(f"Try it as an annotator: {invite(running.site.main, 'you')[0]}")
        click.echo(running.describe())

    show_logs()
    with tempfile.TemporaryDirectory(prefix="gated-demo-") as scratch:
        folder = Path(scratch)
        create_project(folder, template, preset, label_set, {"title": "Demo", "gold_checks.enabled": False})
        with Project.open(folder) as project:
            add_sample(project, label_set)
        serve(folder, "127.0.0.1", port, ready)
