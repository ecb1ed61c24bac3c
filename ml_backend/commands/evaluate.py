"""`gated evaluate`."""

from pathlib import Path

import click

from ml_backend.commands._shared import items, label_field, model, moved_encoder, read_model


@click.command("evaluate")
@model
@items
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@label_field
@moved_encoder
def command(model: Path, path: Path, as_json: bool, label_field: str, encoder: str | None) -> None:
    """Give a model's precision, recall and F1 on labelled items."""
    from gated import InputError, to_json
    from ml_backend import progress
    from ml_backend.evaluation import evaluate
    from ml_backend.examples import read_examples

    extractor = read_model(model, encoder)
    with progress.shown():
        if not (examples := read_examples([path], label_field)):
            raise InputError(f"{path} holds no items.")
        predictions = extractor.predict(example.pair for example in examples)
        scores = evaluate((example.relations for example in examples), (each.relations for each in predictions))
    if unknown := sorted(scores["relations"].keys() - set(extractor.relations)):
        click.echo(f"The model was not trained on {', '.join(unknown)}, so it scores 0 there.", err=True)
    if as_json:
        click.echo(to_json(scores))
        return
    keys = ("precision", "recall", "f1")
    rows = scores["relations"] | {f"({mean})": {k: scores[f"{mean}_{k}"] for k in keys} for mean in ("macro", "micro")}
    width = max(map(len, rows))
    click.echo(f"{'':{width}}  precision     recall         F1   support")
    for name, row in rows.items():
        click.echo(f"{name:{width}}{''.join(f'{row[key]:11.3f}' for key in keys)}{row.get('support', ''):>10}")
