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
def command(model: Path, path: Path, as_json: bool, label_field: str | None, encoder: str | None) -> None:
    """Give a model's precision, recall and F1 on labelled items."""
    from gated import InputError, to_json
    from ml_backend import progress
    from ml_backend.evaluation import evaluate
    from ml_backend.reading import read_examples

    extractor = read_model(model, encoder)
    kind = extractor.kind
    with progress.shown():
        if not (examples := read_examples(kind, [path], label_field)):
            raise InputError(f"{path} holds no items.")
        predictions = extractor.predict(example.item for example in examples)
        scores = evaluate((example.answer for example in examples), (each.answer for each in predictions), kind)
    if unknown := sorted(scores[kind.field].keys() - set(extractor.labels)):
        click.echo(f"The model was not trained on {', '.join(unknown)}, so it scores 0 there.", err=True)
    if as_json:
        click.echo(to_json(scores))
        return
    keys = ("precision", "recall", "f1")
    rows = scores[kind.field] | {f"({mean})": {k: scores[f"{mean}_{k}"] for k in keys} for mean in ("macro", "micro")}
    width = max(map(len, rows))
    click.echo(f"{'':{width}}  precision     recall         F1   support")
    for name, row in rows.items():
        click.echo(f"{name:{width}}{''.join(f'{row[key]:11.3f}' for key in keys)}{row.get('support', ''):>10}")
    click.echo(f"Accuracy: {scores['accuracy']:.3f} of {scores['items']:,} items have wholly the right answer.")
