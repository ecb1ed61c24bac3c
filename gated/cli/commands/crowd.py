"""`gated crowd`."""

from collections.abc import Callable
from pathlib import Path

import click

from gated.cli.commands._shared import folder
from gated.services.actors import at_the_keyboard

worker = click.argument("worker")
reason = click.option("--reason", default="", help="Why, for the record. The worker does not see it.")


@click.group("crowd")
def command() -> None:
    """Stop, reinstate or erase workers, and withdraw their votes."""


@command.command("stop")
@folder
@worker
@reason
@click.option("--withdraw", is_flag=True, help="Stop counting their votes too.")
def stop(folder: Path, worker: str, reason: str, withdraw: bool) -> None:
    """Offer a worker no more work. They keep what they earned."""
    from gated.services.managing import stop_worker

    _decide(folder, worker, "Stopped", stop_worker, reason, withdraw)


@command.command("reinstate")
@folder
@worker
@reason
def reinstate(folder: Path, worker: str, reason: str) -> None:
    """Let a stopped worker go on, with the votes that the stop withdrew."""
    from gated.services.managing import reinstate_worker

    _decide(folder, worker, "Reinstated", reinstate_worker, reason)


@command.command("confirm")
@folder
@click.argument("workers", metavar="WORKER...", nargs=-1, required=True)
def confirm(folder: Path, workers: list[str]) -> None:
    """Vouch for ids that came by the open link, so that their votes count for good and they can be paid."""
    from gated.project import Project
    from gated.services.managing import numbers_of
    from gated.services.platforms.verification import confirm_workers

    with Project.open(folder) as project:
        click.echo(confirm_workers(project, *numbers_of(project, *workers), actor=at_the_keyboard()))


@command.command("withdraw")
@folder
@worker
@reason
def withdraw(folder: Path, worker: str, reason: str) -> None:
    """Stop counting a worker's votes so far, and reopen their items."""
    from gated.services.managing import withdraw_votes

    _decide(folder, worker, "Withdrew the votes of", withdraw_votes, reason)


@command.command("decisions")
@folder
@click.argument("workers", metavar="[WORKER]...", nargs=-1)
def decisions(folder: Path, workers: list[str]) -> None:
    """List what gates and managers decided, and why."""
    from gated.project import Project
    from gated.services.exporting import timestamp
    from gated.services.managing import list_decisions, numbers_of

    with Project.open(folder, reading=True) as project:
        for name, made in list_decisions(project, *numbers_of(project, *workers), actor=at_the_keyboard()):
            what = f"{made.kind} by {made.by}{' (undone)' if made.undone else ''}"
            click.echo(f"{made.id}  {timestamp(made.created)}  {name}: {what}. {made.reason}")


@command.command("undo")
@folder
@click.argument("decision", type=click.IntRange(1, 2**62))
def undo(folder: Path, decision: int) -> None:
    """Undo a stop, a withdrawal or a reinstatement, by its number."""
    from gated.project import Project
    from gated.services.managing import undo_decision

    with Project.open(folder) as project:
        click.echo(
            f"Undid decision {decision}. That is decision {undo_decision(project, decision, actor=at_the_keyboard())}."
        )


@command.command("erase")
@folder
@click.argument("workers", metavar="WORKER...", nargs=-1, required=True)
@click.option("--despite-debt", is_flag=True, help="Erase a worker who is still owed money.")
@click.confirmation_option(prompt="Erasing cannot be undone. Go on?", help="Do not ask first.")
def erase(folder: Path, workers: list[str], despite_debt: bool) -> None:
    """Erase who these workers are, for good. Their labels stay."""
    from gated.project import Project
    from gated.services import erasure
    from gated.services.managing import numbers_of

    with Project.open(folder) as project:
        click.echo(
            erasure.erase(project, *numbers_of(project, *workers), despite_debt=despite_debt, actor=at_the_keyboard())
        )


def _decide(folder: Path, name: str, done: str, act: Callable[..., int], *arguments: object) -> None:
    from gated.project import Project
    from gated.services.managing import numbers_of

    with Project.open(folder) as project:
        decision = act(project, *numbers_of(project, name), *arguments, actor=at_the_keyboard())
    click.echo(f"{done} {name}. To undo it: `gated crowd undo {folder} {decision}`.")
