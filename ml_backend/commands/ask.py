"""`gated ask`."""

import math
from pathlib import Path

import click


@click.command("ask")
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--limit", type=click.IntRange(min=1), help="Ask each model at most this many questions, gold first.")
def command(folder: Path, limit: int | None) -> None:
    """Ask the models that project.toml names for their votes now, as `gated serve` does in the background."""
    from gated import InputError, Project, money, study
    from ml_backend.voting import spending
    from ml_backend.voting.asking import ask
    from ml_backend.voting.settings import Settings

    with Project.open(folder) as project, project.claim("endpoints") as held:
        settings = project.config.settings(Settings)
        if not (settings.enabled and settings.models):
            raise InputError("No model is named. Add a table [endpoints.models.NAME] with its `url` to project.toml.")
        if not held:
            raise InputError("The models are being asked already, by `gated serve` or another `gated ask`.")
        with project.read() as tx:
            if (state := study(tx).state) != "running":
                raise InputError(f"The study is {state}, so no model is asked.")
        for name in settings.models:
            try:
                ask(project, name, limit or math.inf)
            finally:
                project.config.hook.votes_imported(project=project)
                with project.read() as tx:
                    usage = spending.USAGE.get(tx, name, spending.Usage())
                    cost = money(spending.whole(usage.cents), tx.hook.pay_currency(config=tx.config))
                    right = [mark.right for one in [tx.workers.find(name)] if one for mark in tx.gold.marks(one.id)]
                click.echo(
                    f"{name}, so far: {usage.answers:,} answers, {usage.failed:,} questions with no valid answer, "
                    f"{sum(right):,} of {len(right):,} gold right, {usage.calls:,} calls for {cost}."
                )
