"""`gated platform`."""

from __future__ import annotations

from pathlib import Path

import click

from gated.cli.commands._shared import folder
from gated.services.actors import at_the_keyboard

yes = click.option("--yes", is_flag=True, help="Do not ask first.")


@click.group("platform")
def command() -> None:
    """Plan, draft and publish a study on a platform such as Prolific, and approve its submissions."""


@command.command("plan")
@folder
def plan(folder: Path) -> None:
    """Work out the time, the reward and the batches, from the trial or the simulator. It needs no token."""
    from gated.project import Project
    from gated.services.platform_api import studies

    with Project.open(folder, reading=True) as project:
        click.echo("\n".join(studies.describe_plan(project, studies.plan(project, actor=at_the_keyboard()))))


@command.command("draft")
@folder
@click.option("--places", type=int, required=True, help="How many workers to recruit.")
@click.option("--minutes", type=int, help="The time that the study states. By default, the plan's.")
def draft(folder: Path, places: int, minutes: int | None) -> None:
    """Create the study as a draft, or rewrite the draft. It costs nothing."""
    from gated.project import Project
    from gated.services.platform_api import studies

    with Project.open(folder) as project:
        listing = studies.draft(project, places, minutes, actor=at_the_keyboard())
        click.echo(f"Drafted {studies.describe(project.config, listing)}\nNext: gated platform publish {folder}")


@command.command("publish")
@folder
@click.option("--confirm", is_flag=True, help="Recruit although the gold is not your own.")
@yes
def publish(folder: Path, confirm: bool, yes: bool) -> None:
    """Show the draft's cost with fees, ask, then open the link and publish."""
    from gated.project import Project
    from gated.services.platform_api import studies

    with Project.open(folder) as project:
        cost = studies.cost(project, actor=at_the_keyboard())
        click.echo(cost.describe())
        if yes or click.confirm("Publish it?", abort=True):
            click.echo(f"Published study {studies.publish(project, cost.total, confirm, actor=at_the_keyboard()).id}.")


@command.command("sync")
@folder
def sync(folder: Path) -> None:
    """Read statuses and bonuses now, and approve those who finished. `gated serve` does this every minute."""
    from gated.project import Project
    from gated.services.platform_api import studies, syncing
    from gated.services.platforms import records
    from gated.services.platforms.notices import platform_notices

    with Project.open(folder) as project:
        click.echo(syncing.sync(project, actor=at_the_keyboard()))
        with project.read() as tx:
            for one in records.studies(tx):
                click.echo(f"Has {studies.describe(tx.config, one.listing)}")
            for notice in platform_notices(tx):
                click.echo(f"Warning: {notice}", err=True)


@command.command("approve")
@folder
@yes
def approve(folder: Path, yes: bool) -> None:
    """Approve the submissions that wait for review, of verified workers who began the work."""
    from gated.project import Project
    from gated.services.platform_api import syncing
    from gated.services.platforms.verification import some_of

    with Project.open(folder) as project:
        syncing.sync(project, actor=at_the_keyboard())
        with project.read() as tx:
            waiting = syncing.awaiting_approval(tx)
        if not waiting:
            click.echo("No submission waits for approval.")
            return
        click.echo(f"Each of these gets the whole reward: {some_of([worker.shown_name for worker in waiting])}.")
        if yes or click.confirm("Approve them?", abort=True):
            count = syncing.approve(project, [worker.id for worker in waiting], actor=at_the_keyboard())
            click.echo(f"Approved {count:,}.")
