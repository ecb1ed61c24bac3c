"""`gated worker`."""

import click

from gated.cli.commands._site import site


@click.command("worker")
@site
@click.option("--only", metavar="JOB", multiple=True, help="Run just this job, such as mirror. May be repeated.")
def command(where: str, only: list[str]) -> None:
    """Run background jobs, beside any number of other workers. `gated serve` starts one itself.

    A machine without the project's folder gives its database URL, or sets GATED_DATABASE_URL.
    """
    from gated.jobs.runner import run_jobs
    from gated.processes import logs
    from gated.services.site import Site
    from gated.studio.address import Studio

    opened = Site(where)
    logs.configure(opened.main.deployment)
    run_jobs(opened, Studio.of(opened.main.deployment), only)
