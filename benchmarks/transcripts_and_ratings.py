"""Word errors and speed on CrowdSpeech beside Crowd-Kit's ROVER, and ratings beside the mean and the median."""

import re
import time
from pathlib import Path
from statistics import fmean

import click
import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein

from benchmarks.options import data_option
from gi_plugins.votes import aggregate


def plain(text: str | None) -> list[str]:
    """Split a text as the data's authors do: in lower case, and with no punctuation but apostrophes."""
    return re.sub(r"[^\w'\s]", "", (text or "").lower()).split()


def word_errors(labels: dict[int, str], truth: dict[int, str]) -> float:
    """Give the mean word error rate, in percent."""
    pairs = ((plain(text), plain(truth[item])) for item, text in labels.items())
    return 100 * fmean(Levenshtein.distance(ours, right) / len(right) for ours, right in pairs)


def transcripts(folder: Path, every: int) -> None:
    """Print our figures on a whole set, and ROVER's on one recording in `every`."""
    from crowdkit.aggregation import ROVER

    votes, truth = pl.read_csv(folder / "votes.csv"), dict(pl.read_csv(folder / "truth.csv").iter_rows())
    start = time.process_time()
    ours = dict(aggregate(votes, kind="text").select("item", "label").iter_rows())
    pace = len(ours) / (time.process_time() - start)
    click.echo(f"{folder.name}: {word_errors(ours, truth):.2f}% word errors, {pace:,.0f} recordings a CPU second")
    some = votes.filter(pl.col("item") % every == 0).rename({"item": "task", "label": "text"}).to_pandas()
    start = time.process_time()
    theirs = ROVER(plain, " ".join, silent=True).fit_predict(some).to_dict()
    rover = len(theirs) / (time.process_time() - start)
    click.echo(
        f"  on {len(theirs):,}: ours {word_errors({item: ours[item] for item in theirs}, truth):.2f}%, "
        f"ROVER {word_errors(theirs, truth):.2f}% at {rover:,.0f} a second, which is {pace / rover:.0f} times slower"
    )


def ratings(folder: Path) -> None:
    """Print each method's Pearson correlation with the experts."""
    votes, keys = pl.read_csv(folder / "votes.csv"), ["item", "question"]
    table = votes.group_by(keys).agg(mean=pl.mean("label"), median=pl.median("label"))
    for kind in ("number", "ordinal"):
        table = table.join(aggregate(votes, kind=kind).select(*keys, pl.col("label").alias(kind)), on=keys)
    table = table.join(pl.read_csv(folder / "truth.csv"), on=keys).sort("question")
    for (question,), own in table.group_by("question", maintain_order=True):
        methods = ("mean", "median", "number", "ordinal")
        figures = (f"{one} {np.corrcoef(own[one], own['label'])[0, 1]:.4f}" for one in methods)
        click.echo(f"{question}: {', '.join(figures)}")


@click.command()
@data_option
@click.option("--every", default=9, show_default=True, help="ROVER is run on one recording in this many.")
def main(data: Path, every: int) -> None:
    """Measure the merging of transcripts and ratings."""
    ratings(data / "controls/ratings")
    for name in ("dev-clean", "dev-other"):
        transcripts(data / "controls/transcripts" / name, every)


if __name__ == "__main__":
    main()
