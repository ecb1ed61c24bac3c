"""The extractor's benchmarks: `python -m benchmarks.ml [PART]...`. `encoding`, `scale` and `solvers` are timings."""

from __future__ import annotations

import tempfile
from pathlib import Path

import click

from benchmarks.ml_accuracy import accuracy, paper
from benchmarks.ml_finetuned import finetuned, semeval
from benchmarks.ml_ordering import ordering, votes
from benchmarks.ml_sets import Bench
from benchmarks.ml_solvers import solvers
from benchmarks.ml_speed import encoding, scale
from benchmarks.ml_start import start
from benchmarks.ml_texts import spacy_spans, spans, text_ordering, text_speed, texts
from benchmarks.options import data_option
from ml_backend.caches import FileCache

PARTS = {part.__name__: part for part in (accuracy, finetuned, paper, ordering, votes, encoding, scale, solvers)}
PARTS |= {part.__name__: part for part in (texts, text_ordering, text_speed, spans, spacy_spans, start, semeval)}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@data_option
@click.option("--cache", type=click.Path(path_type=Path), help="A file that keeps vectors between runs.")
@click.option("--images", type=click.Path(exists=True, path_type=Path), help="A folder for plots: docs/images.")
@click.option("--parser", default="none", show_default=True, help="A spaCy pipeline for dependency paths.")
@click.option("--tuning", is_flag=True, help="Score on a quarter of each training split, and leave the tests unread.")
@click.option("--ordering", "orderings", multiple=True, default=["entropy", "sample-js"], show_default=True)
@click.option("--seeds", default=5, show_default=True)
def main(parts: tuple[str, ...], data: Path, cache: Path | None, **options: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(data, FileCache(cache or Path(folder, "cache")), **options)
        for part in parts or PARTS:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
