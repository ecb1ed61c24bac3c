"""`gated serve`."""

import click

from gated.cli.commands._shared import port
from gated.cli.commands._site import site


@click.command("serve")
@site
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@port
@click.option("--no-jobs", is_flag=True, help="Leave background jobs to `gated worker` on other machines.")
def command(where: str, host: str, port: int, no_jobs: bool) -> None:
    """Serve a project to annotators, with Label Studio and background jobs.

    A machine without the project's folder gives its database URL, or sets GATED_DATABASE_URL.
    """
    from gated.cli.serving import serve

    serve(where, host, port, lambda running: click.echo(running.describe()), jobs=not no_jobs)
