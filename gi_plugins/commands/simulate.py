"""`gated simulate`."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from gi_plugins.commands._vote_options import FILE

PAPER = "liu2016"


@click.command("simulate")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--preset", "presets", multiple=True, help=f"Repeat to compare. By default, the project's own beside {PAPER}."
)
@click.option(
    "--crowd", metavar="NAME_OR_FILE", help="mixed (the default), careful, ordinary, rough, hostile or a file."
)
@click.option("--fit", type=FILE, metavar="VOTES", help="Simulate a crowd like the workers of this vote table.")
@click.option("--replay", type=FILE, metavar="VOTES", help="Buy these recorded votes in place of simulated ones.")
@click.option("--truth", type=FILE, metavar="TRUTH", help="Known labels, which score a replay or guide a fit.")
@click.option(
    "--items", type=click.IntRange(1, 1_000_000), default=1000, show_default=True, help="The most items to use."
)
@click.option("--runs", type=click.IntRange(1, 1000), default=4, show_default=True, help="Runs of each preset.")
@click.option(
    "--seed", type=click.IntRange(0, 10**9), default=0, show_default=True, help="The same seed repeats a result."
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to draw a simulated crowd's result. By default simulation.png, or nowhere with --json.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    folder: Path,
    presets: tuple[str, ...],
    crowd: str | None,
    fit: Path | None,
    replay: Path | None,
    truth: Path | None,
    items: int,
    runs: int,
    seed: int,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Show cost, quality and who would be stopped, on a scratch copy, before any money is spent."""
    if sum(map(bool, (crowd, fit, replay))) > 1:
        raise click.UsageError("--crowd, --fit and --replay each say where the votes come from. Give one of them.")
    if replay:
        if plot or not truth:
            raise click.UsageError("--replay needs --truth, which scores the result, and draws no --plot.")
        _replay(folder, presets, replay, truth, seed, as_json)
        return
    if truth and not fit:
        raise click.UsageError("--truth goes with --replay or --fit. Add one, or leave it out.")

    from gated.simulation import crowds, forecast, report

    if plot := plot or (None if as_json else Path("simulation.png")):
        from gated.simulation import plot as drawing

        drawing.check_path(plot)
    if fit:
        from gi_plugins.replay.crowd_fitting import fit_crowd

        people = fit_crowd(fit, truth)
    else:
        people = crowds.find_crowd(crowd or "mixed")
    beside = () if presets else (PAPER,)
    with _progress() as tell:
        found = forecast.forecast(
            folder, presets, people, beside=beside, items=items, runs=runs, seed=seed, progress=tell
        )
    if plot:
        drawing.plot(found, plot)
    if as_json:
        click.echo(json.dumps(found, indent=2))
        return
    name = f"fitted to {fit.name}" if fit else crowd or "mixed"
    click.echo(f"{runs} simulated runs of {found['simulated_items']:,} items, with 95% intervals. Crowd: {name}.")
    click.echo(people.describe())
    _table(list(found["presets"]), report.rows(found))
    click.echo("\n".join([*found["notes"], f"Wrote {plot}."]))


def _replay(folder: Path, presets: Sequence[str], votes: Path, truth: Path, seed: int, as_json: bool) -> None:
    from gated.simulation.report import replay_rows
    from gi_plugins.replay.buying import replay

    with _progress() as tell:
        found = [replay(folder, votes, truth, preset, seed=seed, progress=tell) for preset in presets or [""]]
    if as_json:
        click.echo(json.dumps(found[0] | {"presets": {one["preset"]: one for one in found}}, indent=2))
        return
    click.echo(f"Replayed {found[0]['items']:,} items, of which {found[0]['scored']:,} have a truth.")
    _table([one["preset"] for one in found], replay_rows(found))


@contextmanager
def _progress() -> Iterator[Callable[[float], Any]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Simulating", total=1)
        yield lambda share: bar.update(task, completed=share)


def _table(presets: Sequence[str], rows: Sequence[tuple[str, list[str]]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table("", *presets, box=box.SIMPLE_HEAD)
    for title, cells in rows:
        table.add_row(title, *cells)
    Console(width=None if Console().is_terminal else 200).print(table)
