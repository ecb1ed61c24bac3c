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
    """Write each item with its predicted `relations`, their `probabilities` and a `confidence`."""
    import itertools

    from gated import Result, exported, save_records
    from ml_backend import progress
    from ml_backend.examples import Pair, file_template, read_items

    template, extractor = file_template(), read_model(model, encoder)
    with progress.shown():
        records, again = itertools.tee(read_items([path], dict))
        rows = (
            exported(template, Result(0, record, "settled", prediction._asdict()))
            for prediction, record in zip(extractor.predict(map(Pair.of, again)), records, strict=True)
        )
        save_records(output, rows, template.flatten)
    click.echo(f"Wrote {output}.")
