"""How often a certificate is true, and how much of the expert's work is saved.

It drives the planning and the walk that a project uses, without a store, so that hundreds of runs take a minute.
"""

from __future__ import annotations

import csv
from pathlib import Path

import click
import numpy as np

from gi_plugins.audit import planning, walk

WALKS = 40
"""The walks for each plan. Plans differ only in how ties are ordered."""


def made_up(items: int, accuracy: float, sharpness: float, boast: float) -> tuple[np.ndarray, np.ndarray]:
    """Draw stated confidences, and whether each label is wrong. `boast` is the overconfidence in log odds."""
    rng = np.random.default_rng(0)
    chance = rng.beta(accuracy * sharpness, (1 - accuracy) * sharpness, items).clip(1e-4, 1 - 1e-4)
    return 1 / (1 + (1 - chance) / chance / np.exp(boast)), rng.random(items) > chance


def read(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Read a table of a model's `label`, its `confidence` and the `truth`."""
    with path.open() as file:
        rows = list(csv.DictReader(file))
    return np.array([float(row["confidence"]) for row in rows]), np.array(
        [row["label"] != row["truth"] for row in rows]
    )


def certify(stated: np.ndarray, wrong: np.ndarray, rng: np.random.Generator) -> list[tuple[float, bool]]:
    """Plan for 95% at a risk of 5%, and give the outcomes of several walks."""
    items = left = len(stated)
    order = np.lexsort((rng.random(items), -stated))
    stated, wrong, allowed = stated[order], wrong[order], walk.allowance(0.95, items)
    while True:
        errors = planning.forecast(stated[:left], list(zip(stated[left:], ~wrong[left:], strict=True)))
        if not (first := planning.doubtful(errors, allowed, items - left)):
            break
        left -= first
    rates = walk.design(errors, allowed, 0.05 * walk.share_of_risk(1)).rates
    walks = (run_walk(rates, rng.random(left).tolist(), wrong.tolist()) for _ in range(WALKS))
    return [(kept / items, missed <= allowed) for kept, missed in walks]


def run_walk(rates: list[float], draws: list[float], wrong: list[bool]) -> tuple[int, int]:
    """Count the labels that a walk keeps, and the wrong ones among them."""
    progress = walk.advance(walk.Progress(), rates, draws, wrong.__getitem__)
    kept = set(range(progress.place)).difference(progress.drawn)
    return len(kept), sum(wrong[place] for place in kept)


@click.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="A folder with stance.csv and imagenet.csv.")
@click.option("--runs", default=400)
def main(data: Path | None, runs: int) -> None:
    """Print the work saved and the share of true certificates. Without --data, on made-up models."""
    if data:
        sets = {name: read(data / f"{name}.csv") for name in ("stance", "imagenet")}
    else:
        sets = {"weak": made_up(2000, 0.75, 4, 1), "sharp": made_up(10_000, 0.8, 1.5, 0)}
        sets |= {"good": made_up(5000, 0.97, 4, 0), "near": made_up(3000, 0.93, 8, 1.5)}
    for name, (stated, wrong) in sets.items():
        for kind, given in {"as stated": stated, "all equal": 0 * stated + 0.9, "reversed": 1 - stated}.items():
            rng = np.random.default_rng(1)
            saved, true = np.mean([run for _ in range(runs // WALKS) for run in certify(given, wrong, rng)], axis=0)
            click.echo(f"{name:9}{kind:10} saved {saved:6.1%}  true {true:6.1%}")


if __name__ == "__main__":
    main()
