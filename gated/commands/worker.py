"""`gated worker`."""

from pathlib import Path

import click

from gated.commands._shared import folder, show_logs


@click.command("worker")
@folder
def command(folder: Path) -> None:
    """Run background jobs. `gated serve` starts one of these itself."""
    from gated.serving.jobs import run_locally
    from gated.site import Site
    from gated.studio.address import Studio

    show_logs()
    site = Site(folder)
    run_locally(site, Studio.of(site.main.deployment))
