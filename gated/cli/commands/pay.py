"""`gated pay`."""

import math
from pathlib import Path

import click

from gated.cli.commands._shared import folder
from gated.services.actors import at_the_keyboard

AMOUNT = click.FloatRange(0, 1e9)
FILE = click.Path(dir_okay=False, path_type=Path)


@click.group("pay")
def command() -> None:
    """See what workers are owed, and record or send payouts."""


@command.command("show")
@folder
@click.argument("worker", required=False)
def show(folder: Path, worker: str | None) -> None:
    """Sum up pay, or list one worker's ledger. It changes nothing."""
    from gated.engine.money import money
    from gated.project import Project
    from gated.services.exporting import timestamp
    from gated.services.managing import numbers_of
    from gated.services.payouts.accounts import accounts, statement, totals

    with Project.open(folder, reading=True) as project, project.read() as tx:
        number = numbers_of(project, worker)[0] if worker else None
        sums = totals(tx, accounts(tx, number))
        for line in statement(tx, number) if number else ():
            click.echo(f"{timestamp(line['time'])}  {line['what']:32}{money(line['cents'], sums.currency):>12}")
    figures = {
        "Earned": sums.earned,
        "Paid by the platform": sums.base,
        "Paid in payouts": sums.paid,
        "Owed": sums.owed,
        "  not payable now": sums.held or None,
        "Overpaid": sums.overpaid or None,
        "For an hour" if worker else "For an hour (median)": sums.hourly,
        "  by the reward alone": sums.reward_hourly,
    }
    for name, cents in figures.items():
        if cents is not None:
            click.echo(f"{name:22}{money(cents, sums.currency):>12}")
    for warning in sums.warnings:
        click.echo(f"Warning: {warning}", err=True)


@command.command("record")
@folder
@click.option("-o", "--output", type=FILE, required=True, help="A new file for the payout.")
@click.option(
    "--format", "format_name", default="csv", help="csv, or a platform's name for its bonus lines, such as prolific."
)
@click.option("--study", help="The platform's study that bonus lines are for. By default, the first with any due.")
@click.option(
    "--expect",
    type=AMOUNT,
    metavar="AMOUNT",
    help="Record nothing unless exactly this is due, such as 13.35.",
)
def record(folder: Path, output: Path, format_name: str, study: str | None, expect: float | None) -> None:
    """Write all that is owed to a file, and mark it as paid."""
    from gated.errors import InputError
    from gated.files.text import replacing
    from gated.project import Project
    from gated.services.outputs import require_free
    from gated.services.payouts.accounts import accounts, totals
    from gated.services.payouts.recording import left_out, record_payout, write_payout

    require_free(output)
    if output.is_file():
        raise InputError(f"{output} exists, and may be a payout that is still to be paid. Choose another name.")
    with Project.open(folder) as project:
        with project.read() as tx:
            warnings = totals(tx, accounts(tx)).warnings
        with replacing(output) as file:  # opened first, so that a path that cannot be written records nothing
            payout = record_payout(
                project, format_name, None if expect is None else _cents(expect), study, actor=at_the_keyboard()
            )
            click.echo(f"Recorded payout {payout.id}: {payout.describe()}.")
            write_payout(project, payout.id, file, actor=at_the_keyboard())
        with project.read() as tx:
            click.echo(f"Pay {output} once. No money has moved yet.{left_out(tx, format_name)}")
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)


@command.command("send")
@folder
@click.option("--expect", type=AMOUNT, metavar="AMOUNT", help="Do not ask: send only if this is the total, with fees.")
def send(folder: Path, expect: float | None) -> None:
    """Show the platform's total for the bonuses that are due, ask, and pay them through its API."""
    from gated.project import Project
    from gated.services.payouts.recording import left_out
    from gated.services.platform_api import bonuses
    from gated.services.platforms.records import SENT_FORMAT

    with Project.open(folder) as project:
        proposal = bonuses.propose(project, actor=at_the_keyboard())
        click.echo(f"Due: {bonuses.describe(proposal, project.config.hook.pay_currency(config=project.config))}.")
        if expect is None:
            click.confirm("Pay it?", abort=True)
        numbers = bonuses.send(project, proposal.total if expect is None else _cents(expect), actor=at_the_keyboard())
        with project.read() as tx:
            click.echo(bonuses.describe_sent(numbers) + left_out(tx, SENT_FORMAT))


@command.command("release")
@folder
@click.argument("payout", type=int)
@click.confirmation_option(prompt="Have you checked on the platform that they were not paid?", help="Do not ask first.")
def release(folder: Path, payout: int) -> None:
    """Make a sent payout's bonuses owed again, if the platform still does not show them after an hour."""
    from gated.project import Project
    from gated.services.platforms import reconciling

    with Project.open(folder) as project:
        click.echo(reconciling.release(project, payout, actor=at_the_keyboard()))


@command.command("adjust")
@folder
@click.argument("amount", type=AMOUNT)
@click.option("--study", default="", help="The study whose reward was raised, if there are several.")
@click.option("--worker", help="The one worker who got this amount, as after a partial approval.")
def adjust(folder: Path, amount: float, study: str, worker: str | None) -> None:
    """Record the platform's whole reward as it is after an adjustment payment, such as 5.10."""
    from gated.project import Project
    from gated.services.managing import numbers_of
    from gated.services.payouts.adjusting import adjust_reward

    with Project.open(folder) as project:
        number = numbers_of(project, worker)[0] if worker else None
        click.echo(adjust_reward(project, _cents(amount), study, number, actor=at_the_keyboard()))


@command.command("confirm")
@folder
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--none", is_flag=True, help="No payout came after the backup.")
def confirm(folder: Path, files: list[Path], none: bool) -> None:
    """After a restore into a new folder, record the payouts' files that came after the backup."""
    from gated.errors import InputError
    from gated.project import Project
    from gated.services.payouts.confirming import confirm_payouts

    if bool(files) == none:
        raise InputError("Give the file of every payout since the backup, or else --none.")
    with Project.open(folder) as project:
        click.echo(confirm_payouts(project, files, actor=at_the_keyboard()))


@command.command("list")
@folder
def list_(folder: Path) -> None:
    """List the recorded payouts."""
    from gated.project import Project
    from gated.services.exporting import timestamp
    from gated.services.payouts.recording import payouts

    with Project.open(folder, reading=True) as project, project.read() as tx:
        for one in payouts(tx):
            click.echo(f"{one.id}  {timestamp(one.created)}  {one.format}  {one.describe()}  {one.progress}".rstrip())


@command.command("file")
@folder
@click.argument("payout", type=int)
@click.option("-o", "--output", type=FILE, required=True, help="The file to write.")
@click.option("--format", "format_name", help="By default, the one that it was recorded in.")
def file_(folder: Path, payout: int, output: Path, format_name: str | None) -> None:
    """Write a recorded payout's file again."""
    from gated.files.text import replacing
    from gated.project import Project
    from gated.services.outputs import require_free
    from gated.services.payouts.recording import write_payout

    require_free(output)
    with Project.open(folder) as project, replacing(output) as file:
        write_payout(project, payout, file, format_name, actor=at_the_keyboard())
    click.echo(f"Wrote a copy of payout {payout}. Make sure that it has not been paid already.")


def _cents(amount: float) -> int:
    if math.isnan(amount):
        raise click.BadParameter("An amount is a number, such as 13.35.")
    return round(100 * amount)
