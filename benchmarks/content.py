"""What the items' content is worth on `crowdtruth-medical`: in buying votes, and beside cleanlab's CROWDLAB."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
import polars as pl

from benchmarks.aggregation import show
from benchmarks.options import data_option
from gated import Record, create_project
from gi_plugins.aggregators import auto
from gi_plugins.quality import content
from gi_plugins.replay.buying import replay
from gi_plugins.votes import read_votes
from gi_plugins.votes.content import with_classifier, with_content
from gi_plugins.votes.encoding import normalised

RELATIONS = ("cause", "treat")
PARTS = ("buying", "crowdlab")


@click.command()
@data_option
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--target", "targets", multiple=True, default=[0.84, 0.75], help="A value of adaptive_votes.confidence.")
def main(data: Path, parts: list[str], targets: list[float]) -> None:
    """Print Markdown tables. The part `crowdlab` needs `pip install cleanlab`."""
    folder = data / "relations" / "crowdtruth-medical"
    if "buying" in parts:
        show(_bought(folder, relation, target) for target in targets for relation in RELATIONS)
    if "crowdlab" in parts:
        show(row for relation in RELATIONS for row in _beside_crowdlab(folder, relation))


def _read(folder: Path, relation: str) -> tuple[pl.DataFrame, pl.DataFrame, dict[str, Record]]:
    """Give one relation's votes, truth and items. Of an item, only what a worker sees is kept."""
    votes, truth = (
        pl.read_csv(folder / name).filter(question=relation).select(columns).unique(columns[:-1], maintain_order=True)
        for name, columns in (("votes.csv", ["item", "worker", "label"]), ("truth.csv", ["item", "label"]))
    )
    lines = [line for path in sorted((folder / relation).glob("*.jsonl")) for line in path.read_bytes().splitlines()]
    items = {
        row["id"]: {key: row[key] for key in ("id", "text", "subject", "object")} for row in map(json.loads, lines)
    }
    return votes, truth, items


def _bought(folder: Path, relation: str, target: float) -> dict[str, Any]:
    votes, truth, items = _read(folder, relation)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        create_project(scratch / "project", "relations", "adaptive", None, {"adaptive_votes.confidence": target})
        votes.write_csv(scratch / "votes.csv")
        truth.write_csv(scratch / "truth.csv")
        run = replay(scratch / "project", scratch / "votes.csv", scratch / "truth.csv", items=items)
    return {
        "Relation": relation,
        "Target": str(target),
        "Majority of five": run["majority_accuracy"],
        "Adaptive": run["accuracy"],
        "Its votes an item": f"{run['votes_per_item']:.2f}",
    }


def _beside_crowdlab(folder: Path, relation: str, seeds: int = 2) -> Iterator[dict[str, Any]]:
    votes, truth, items = _read(folder, relation)
    for each in (2, 3, 5):
        drawn = (votes.sample(fraction=1, shuffle=True, seed=seed) for seed in range(seeds))
        runs = [_accuracies(one.group_by("item").head(each), truth, items) for one in drawn]
        yield {"Relation": relation, "Votes an item": each} | pl.DataFrame(runs).mean().row(0, named=True)


def _accuracies(drawn: pl.DataFrame, truth: pl.DataFrame, items: dict[str, Record]) -> dict[str, float]:
    """Score `auto` alone and with content, and CROWDLAB on the same votes and out-of-fold predictions."""
    import pandas as pd  # type: ignore[import-untyped]
    from cleanlab.multiannotator import get_label_quality_multiannotator  # type: ignore[import-not-found]

    (question,) = with_content(read_votes(drawn), items.values()).questions
    votes = question.votes
    alone = auto.fit(votes)
    shares = alone.mean(axis=0)
    _, scores = content.learn(votes.content, alone / shares, shares, votes.telling) or (None, 0 * alone)
    wide = np.full((votes.n_items, votes.n_workers), np.nan)
    wide[votes.item, votes.worker] = votes.label
    peer = get_label_quality_multiannotator(
        pd.DataFrame(wide),
        normalised(shares * np.exp(scores)),
        return_detailed_quality=False,
        return_annotator_stats=False,
        verbose=False,
    )
    picked = {
        "`auto`": alone.argmax(axis=1),
        "With `--items`": auto.fit(with_classifier(votes, alone)).argmax(axis=1),
        "CROWDLAB": peer["label_quality"]["consensus_label"].to_numpy(dtype=int),
    }
    labels = pl.DataFrame({"item": question.items} | {name: question.choices.gather(n) for name, n in picked.items()})
    judged = labels.join(truth, on="item")
    return {name: int((judged[name] == judged["label"]).sum()) / judged.height for name in picked}


if __name__ == "__main__":
    main()
