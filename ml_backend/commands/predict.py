"""`gated predict`."""

from pathlib import Path

import click

from ml_backend.commands._shared import EXISTING, NEW, model, moved_encoder, pipeline, read_model


@click.command("predict")
@model
@click.argument("paths", metavar="FILE...", type=EXISTING, nargs=-1, required=True)
@click.option(
    "-o", "--output", type=NEW, help="A .jsonl, .json, .csv or .tsv file. By default, JSON Lines are printed."
)
@pipeline
@moved_encoder
def command(model: Path, paths: list[Path], output: Path | None, pipeline: str | None, encoder: str | None) -> None:
    """Write each item with its predicted `relations`, `labels` or `spans`, or the triples that documents state."""
    import itertools
    import sys
    from contextlib import nullcontext

    from gated import InputError, save_records, write_jsonl
    from ml_backend import progress
    from ml_backend.kinds import Pairs
    from ml_backend.reading import read_items
    from ml_backend.triples import extracting, finders

    extractor = read_model(model, encoder)
    kind = extractor.kind
    raw = [path for path in paths if isinstance(kind, Pairs) and extracting.is_raw(path)]
    if raw and (marked := [path for path in paths if path not in raw]):
        raise InputError(f"{raw[0]} is raw text, and {marked[0]} is not. Predict for them one at a time.")
    with nullcontext() if sys.stdout.isatty() and not output else progress.shown():
        if raw:
            rows = extracting.of_files(extractor, finders.finder_of(extractor, pipeline), raw)
        else:
            records, again = itertools.tee(read_items(kind, paths, dict))
            predictions = extractor.predict(map(kind.item, again))
            rows = (kind.predicted(record, found) for found, record in zip(predictions, records, strict=True))
        if not output:
            write_jsonl(rows, sys.stdout)
            return
        save_records(output, rows, extracting.flatten if raw else kind.flatten)
    click.echo(f"Wrote {output}.")
