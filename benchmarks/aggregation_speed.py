"""Time of aggregators and metrics beside Crowd-Kit and `crowdtruth`, and growth to ten million votes."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
import crowdtruth  # noqa: F401 (so that its import is not timed)
import polars as pl
from crowdkit import aggregation as crowdkit

from benchmarks.aggregation import show
from benchmarks.options import data_option
from gated import load
from gi_plugins.votes import aggregate, metrics, read_votes

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.votes import as_report, crowdtruth_scores, made_up

ROUNDS = 20
PEER_SCRIPT = """
import sys, pandas
from crowdkit.aggregation import DawidSkene
votes = pandas.read_csv(sys.argv[1]).rename(columns={"item": "task"})
DawidSkene(n_iter=int(sys.argv[3]), tol=float(sys.argv[4])).fit_predict(votes).to_csv(sys.argv[2])
"""
OUR_SCRIPT = """
import functools, sys
from gated import cli, load
method = load("aggregators", "dawid-skene")
method.fit = functools.partial(method.fit, rounds=int(sys.argv[3]), tolerance=0)
cli.main(["aggregate", sys.argv[1], "-o", sys.argv[2], "--method", "dawid-skene"])
"""


@click.command()
@data_option
@click.option("--part", "parts", type=click.Choice(["peers", "growth"]), multiple=True, default=["peers", "growth"])
@click.option("--cpu", is_flag=True, help="Count CPU time, for a busy machine.")
def main(data: Path, parts: list[str], cpu: bool) -> None:
    """Print seconds beside each peer's, and seconds and memory by the number of votes."""
    warnings.simplefilter("ignore")
    clock = (lambda: sum(os.times()[2:4]) + time.process_time()) if cpu else time.perf_counter

    def seconds(work: Callable[[], object]) -> float:
        start = clock()
        work()
        return clock() - start

    with tempfile.TemporaryDirectory() as scratch:
        if "peers" in parts:
            times = ((name, seconds(ours), seconds(peer)) for name, ours, peer in _races(data, Path(scratch)))
            show(
                {"Job": name, "Ours, s": ours, "Peer, s": peer, "Times": f"{peer / ours:.1f}"}
                for name, ours, peer in times
            )
        if "growth" in parts:
            show(_growth(Path(scratch), seconds))


def _races(data: Path, scratch: Path) -> Iterator[tuple[str, Callable[[], object], Callable[[], object]]]:
    path, output = _table(scratch, 1_000_000), scratch / "labels.csv"
    frame = pl.read_csv(path).rename({"item": "task"}).to_pandas()
    fit = load("aggregators", "dawid-skene").fit
    yield (
        f"Dawid-Skene, a million votes, {ROUNDS} rounds, from a DataFrame",
        lambda: fit(read_votes(frame).questions[0].votes, rounds=ROUNDS, tolerance=0).argmax(axis=1),
        lambda: crowdkit.DawidSkene(n_iter=ROUNDS, tol=float("-inf")).fit_predict(frame),
    )
    yield (
        "The same as whole processes, file to file",
        lambda: _run("-c", OUR_SCRIPT, path, output, ROUNDS),
        lambda: _run("-c", PEER_SCRIPT, path, output, ROUNDS, "-inf"),
    )
    yield (
        "Whole processes, each with its own rule for stopping",
        lambda: _run("-m", "gated", "aggregate", path, "-o", output, "--method", "dawid-skene"),
        lambda: _run("-c", PEER_SCRIPT, path, output, 100, 1e-5),
    )
    small = data / "votes" / "rte" / "votes.csv"
    yield (
        "Whole processes, 8,000 votes: `auto` beside Dawid-Skene",
        lambda: _run("-m", "gated", "aggregate", small, "-o", output),
        lambda: _run("-c", PEER_SCRIPT, small, output, 100, 1e-5),
    )
    frame = pl.read_csv(data / "votes" / "sp" / "votes.csv").rename({"item": "task"}).to_pandas()
    for restarts in (10, 1):
        yield (
            f"MACE, {len(frame):,} votes, Crowd-Kit with n_restarts={restarts}",
            lambda: aggregate(frame, "mace"),
            lambda restarts=restarts: crowdkit.MACE(n_restarts=restarts).fit_predict(frame),
        )
    votes = pl.read_csv(data / "relations" / "crowdtruth-open-domain" / "votes.csv")
    votes = votes.filter(pl.col("item").is_in(votes["item"].unique(maintain_order=True).head(200).implode()))
    report, choices = as_report(votes, scratch / "report.csv"), sorted({*"|".join(votes["label"]).split("|")})
    yield (
        f"CrowdTruth from a file, {votes.height:,} votes; ours with agreement too",
        lambda: metrics(report),
        lambda: crowdtruth_scores(report, choices),
    )


def _growth(scratch: Path, seconds: Callable[[Callable[[], object]], float]) -> Iterator[dict[str, Any]]:
    for count in (100_000, 1_000_000, 10_000_000):
        command, peaks = ("-m", "gated", "aggregate", _table(scratch, count), "-o", scratch / "labels.csv"), []
        taken = seconds(lambda command=command, peaks=peaks: peaks.append(_run(*command)))
        yield {
            "Votes, `auto`, file to file": f"{count:,}",
            "Seconds": f"{taken:.1f}",
            "Seconds a million": f"{taken * 1e6 / count:.1f}",
            "Peak GB": f"{peaks[0]:.2f}",
        }


def _table(scratch: Path, count: int) -> Path:
    """Write five votes an item among four labels, with a worker for every thousand votes."""
    votes, _ = made_up(count // 5, 5, count // 1000, labels=4)
    named = votes.select(pl.format(f"{name[0]}{{}}", name).alias(name) for name in votes.columns)
    named.sample(fraction=1, shuffle=True, seed=0).write_csv(scratch / "votes.csv")
    return scratch / "votes.csv"


def _run(*arguments: object) -> float:
    """Run Python and give its peak GB, through a small parent, since a child starts at the size of its parent."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-Sc", measure, sys.executable, *map(str, arguments)])) / 1e6


if __name__ == "__main__":
    main()
