"""Made-up vote tables, the public ones, and the `crowdtruth` package as an oracle."""

from pathlib import Path

import numpy as np
import polars as pl

DATA = Path(__file__).parents[3] / "shared" / "data"


def made_up(items, per_item=5, workers=30, labels=3, accuracy=(0.45, 0.95), seed=0):
    """Give a table of independent workers of varied accuracy, and the true labels. All are numbers."""
    rng = np.random.default_rng(seed)
    truth, skill = rng.integers(labels, size=items), rng.uniform(*accuracy, workers)
    item = np.repeat(np.arange(items), per_item)
    steps = rng.integers(1, workers // per_item + 1, size=(items, per_item)).cumsum(axis=1)
    worker = ((rng.integers(workers, size=(items, 1)) + steps) % workers).ravel()
    slip = np.where(rng.random(len(item)) < skill[worker], 0, rng.integers(1, labels, size=len(item)))
    return pl.DataFrame({"item": item, "worker": worker, "label": (truth[item] + slip) % labels}), truth


def as_report(votes, path):
    """Write a vote table with the platform columns that the `crowdtruth` package needs."""
    time = pl.lit("1/1/2020 10:00:00")
    renamed = votes.select(_unit_id="item", _id=pl.int_range(pl.len()), _worker_id="worker", label="label")
    renamed.with_columns(_started_at=time, _created_at=time, shown=pl.lit("text")).write_csv(path)
    return path


def crowdtruth_scores(path, choices=None):
    """Run the `crowdtruth` package on such a file. Without `choices`, the task is open."""
    import crowdtruth
    from crowdtruth.configuration import DefaultConfig

    config = DefaultConfig()
    config.inputColumns, config.outputColumns, config.annotation_separator = ["shown"], ["label"], "|"
    config.open_ended_task, config.annotation_vector = choices is None, choices or []
    return crowdtruth.run(*crowdtruth.load(file=str(path), config=config))
