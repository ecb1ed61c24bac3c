"""`gated demo`."""

import tempfile
from pathlib import Path

import click

from gated.cli.commands._shared import port, show_logs


@click.command("demo")
@port
@click.option("--template", default="relations", show_default=True, help="The kind of task.")
@click.option(
    "--config", metavar="SAMPLE", help="A sample labelling config in place of a template: preference or boxes."
)
@click.option("--preset", help="The bundle of settings. By default, the template's own.")
@click.option("--relations", "label_set", metavar="SET", help="An installed set of labels that has a sample.")
@click.option("--empty", is_flag=True, help="Start with no work done, in place of a simulated crowd's.")
def command(
    port: int, template: str, config: str | None, preset: str | None, label_set: str | None, empty: bool
) -> None:
    """Try a sample project, as an annotator and as its manager. It is thrown away on Ctrl-C."""
    from gated.cli.demo import make_demo
    from gated.cli.serving import Running, serve
    from gated.services.actors import at_the_keyboard
    from gated.services.people import invite

    def ready(running: Running) -> None:
        click.echo(f"Try it as an annotator: {invite(running.site.main, 'you', actor=at_the_keyboard())[0]}")
        click.echo(running.describe())

    if config:
        template, label_set = "config", config
    show_logs()
    with tempfile.TemporaryDirectory(prefix="gated-demo-") as scratch:
        make_demo(Path(scratch), template, preset, label_set, crowd=not empty)
        serve(Path(scratch), "127.0.0.1", port, ready)
