"""Adaptive redundancy on real votes, under default settings, beside a majority of five in the same order."""

from __future__ import annotations

import tempfile
from pathlib import Path
from statistics import fmean

import click

from benchmarks.options import data_option
from gated import create_project
from gi_plugins.replay.buying import replay

TABLES = ("bird", "cf", "face", "rte", "sp", "web", "zc_all", "temp")
"""The smaller ones with five or more votes an item."""

COLUMNS = {
    "majority_accuracy": ("Majority of five", ".3f"),
    "majority_votes_per_item": ("Its votes an item", ".2f"),
    "accuracy": ("Adaptive", ".3f"),
    "votes_per_item": ("Its votes an item", ".2f"),
    "settled": ("Settled", ".0%"),
    "settled_accuracy": ("Right when settled", ".3f"),
    "settled_confidence": ("Confidence when settled", ".3f"),
    "gap": ("Gap", ".3f"),
}


@click.command()
@data_option
@click.option("--table", "tables", multiple=True, default=TABLES)
@click.option("--seeds", default=1, help="How many random orders to average.")
def main(data: Path, tables: list[str], seeds: int) -> None:
    """Print a Markdown table. Nothing in it is timed."""
    print(f"| Table | {' | '.join(title for title, _ in COLUMNS.values())} |\n|---|{'--:|' * len(COLUMNS)}")
    found = []
    with tempfile.TemporaryDirectory() as scratch:
        create_project(Path(scratch))
        for table in tables:
            files = data / "votes" / table / "votes.csv", data / "votes" / table / "truth.csv"
            runs = [replay(Path(scratch), *files, seed=seed) for seed in range(seeds)]
            runs = [run | {"gap": abs(run["settled_confidence"] - run["settled_accuracy"])} for run in runs]
            _row(table, runs)
            found += runs
    _row("Mean", found)


def _row(name: str, runs: list[dict[str, float]]) -> None:
    cells = (format(fmean(run[key] for run in runs), form) for key, (_, form) in COLUMNS.items())
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
