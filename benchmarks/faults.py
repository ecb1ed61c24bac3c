"""Strikes a served project with faults while annotators work, a manager imports and pays, and the mirror runs.

On SQLite there is one `gated serve`. On PostgreSQL there are two, with Redis and a further `gated worker`.
"""

from __future__ import annotations

import contextlib
import random
import shutil
import sys
import tempfile
from pathlib import Path

import click

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.faults import Study
from support.services import Postgres, Redis

SLOW_TO_HEAL = ("kill -9 `gated serve`", "kill -9 Label Studio")
LARGEST_DISK = 1 << 30


@click.command()
@click.option("--store", "stores", type=click.Choice(["sqlite", "postgresql"]), multiple=True)
@click.option("--faults", default=60, help="How many to try on each store.")
@click.option("--seed", default=1)
@click.option(
    "--disk",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A file system of 400 MB to 1 GB that may be filled, such as a tmpfs. By default, RLIMIT_FSIZE stands in.",
)
@click.option("--logs", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Keep the logs here.")
def main(stores: list[str], faults: int, seed: int, disk: Path | None, logs: Path | None) -> None:
    """Print the faults that struck and the harm that they did."""
    if disk and shutil.disk_usage(disk).total > LARGEST_DISK:
        raise click.BadParameter("it is too large to be a disk that is meant for filling.", param_hint="--disk")
    columns = {store: _run(store, faults, seed, disk, logs) for store in stores or ("sqlite", "postgresql")}
    print(f"| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name in list(columns.values())[-1]:
        print(f"| {name} | {' | '.join(f'{column.get(name, 0):,}' for column in columns.values())} |")


def _run(store: str, faults: int, seed: int, disk: Path | None, logs: Path | None) -> dict[str, int]:
    with tempfile.TemporaryDirectory(dir=disk) as scratch, contextlib.ExitStack() as stack:
        shared = store == "postgresql"
        servers = [stack.enter_context(Postgres(True, disk)), stack.enter_context(Redis())] if shared else [None, None]
        logs = logs or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        study = Study(Path(scratch, "study"), logs, seed, None, *servers, disk)
        deck = [kind for kind in study.faults for _ in range(1 if kind in SLOW_TO_HEAL else 2)]
        kinds = (deck * faults)[:faults]
        random.Random(seed).shuffle(kinds)
        harm = study.run(kinds)
    return {
        **{kind: study.struck[kind] for kind in study.faults},
        "**Faults that struck**": study.struck.total(),
        "Requests that had to be sent again": study.resent,
        "Answers acknowledged": len(study.acknowledged),
        "Cents paid": study.cents,
        **harm,
    }


if __name__ == "__main__":
    main()
