"""`gated serve`."""

from pathlib import Path

import click

from gated.commands._shared import folder, port, show_logs


@click.command("serve")
@folder
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@port
def command(folder: Path, host: str, port: int) -> None:
    """Serve a project to annotators, with Label Studio and background jobs."""
    from gated.serving.serve import serve

    show_logs()
    serve(folder, host, port, lambda running: click.echo(running.describe()))
