"""`gated study`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import click

from gated.cli.commands._shared import folder
from gated.services.actors import at_the_keyboard


@click.group("study")
def command() -> None:
    """Open recruitment, run a trial with a few workers, pause, resume or close."""


@command.command("show")
@folder
def show(folder: Path) -> None:
    """Say whether the study is running, and give the open link."""
    _carry_out(folder)


@command.command("open")
@folder
@click.option("--confirm", is_flag=True, help="Recruit although the gold is not your own.")
def open_(folder: Path, confirm: bool) -> None:
    """Let strangers in, and print the link to give to the platform."""
    from gated.project import Project
    from gated.services.recruiting.opening import open_recruitment, readiness

    with Project.open(folder) as project:
        click.echo(open_recruitment(project, confirm, actor=at_the_keyboard()))
        for warning in readiness(project).warnings:
            click.echo(f"Warning: {warning}", err=True)


@command.command("shut")
@folder
def shut(folder: Path) -> None:
    """Shut the open link to newcomers. Those who have come go on."""
    from gated.services.recruiting import study

    _carry_out(folder, study.shut)


@command.command("trial")
@folder
@click.argument("workers", type=int)
def trial(folder: Path, workers: int) -> None:
    """Admit this many more workers, then pause for newcomers. It does not undo a pause or a closing."""
    from gated.services.recruiting import study

    _carry_out(folder, study.trial, workers)


command.add_command(click.Command("pilot", callback=trial.callback, params=trial.params, help=trial.help, hidden=True))


@command.command("pause")
@folder
def pause(folder: Path) -> None:
    """Ask every worker to wait."""
    from gated.services.recruiting import study

    _carry_out(folder, study.pause)


@command.command("resume")
@folder
def resume(folder: Path) -> None:
    """Undo a pause or a closing. In a running study, end the trial."""
    from gated.services.recruiting import study

    _carry_out(folder, study.resume)


@command.command("close")
@folder
def close(folder: Path) -> None:
    """Send every worker to their exit page."""
    from gated.services.recruiting import study

    _carry_out(folder, study.close)


def _carry_out(folder: Path, order: Callable[..., None] | None = None, *arguments: object) -> None:
    from gated.engine.study import study
    from gated.project import Project
    from gated.services.platform_api import studies
    from gated.services.platforms import records
    from gated.services.recruiting.following import follow
    from gated.services.recruiting.opening import open_link

    with Project.open(folder) as project:
        if order:
            order(project, *arguments, actor=at_the_keyboard())
            follow(project)
        with project.read() as tx:
            click.echo(study(tx).describe())
            for one in records.studies(tx):
                click.echo(f"The platform has {studies.describe(tx.config, one.listing)}")
            if trouble := records.TROUBLE.get(tx):
                click.echo(f"Warning: {trouble}", err=True)
        click.echo(f"The open link is {open_link(project, actor=at_the_keyboard()) or 'shut.'}")
