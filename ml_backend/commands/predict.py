"""`gated predict`."""

from pathlib import Path

import click

from ml_backend.commands._shared import NEW, items, model, moved_encoder, read_model


@click.command("predict")
@model
@items
@click.option("-o", "--output", type=NEW, required=True, help="A .jsonl, .json, .csv or .tsv file.")
@moved_encoder
def command(model: Path, path: Path, output: Path, encoder: str | None) -> None:
    """Write each item with its predicted `relations`, `labels` or `spans`, and how likely they are."""
    import itertools

    from gated import save_records
    from ml_backend import progress
    from ml_backend.reading import read_items

    extractor = read_model(model, encoder)
    kind = extractor.kind
    with progress.shown():
        records, again = itertools.tee(read_items(kind, [path], dict))
        rows = (
            kind.predicted(record, prediction)
            for prediction, record in zip(extractor.predict(map(kind.item, again)), records, strict=True)
        )
        save_records(output, rows, kind.flatten)
    click.echo(f"Wrote {output}.")
