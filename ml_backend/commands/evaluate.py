"""`gated evaluate`."""

from pathlib import Path

import click

from ml_backend.commands._shared import items, label_field, model, moved_encoder, pipeline, read_model


@click.command("evaluate")
@model
@items
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@label_field
@click.option(
    "--end-to-end/--no-end-to-end",
    default=None,
    help="Also score the triples found in the bare texts. By default, if the model has a finder of entities.",
)
@pipeline
@moved_encoder
def command(
    model: Path,
    path: Path,
    as_json: bool,
    label_field: str | None,
    end_to_end: bool | None,
    pipeline: str | None,
    encoder: str | None,
) -> None:
    """Give a model's precision, recall and F1 on labelled items."""
    from gated import InputError, to_json
    from ml_backend import progress
    from ml_backend.evaluation import evaluate
    from ml_backend.reading import read_examples
    from ml_backend.triples import finders, scoring

    extractor = read_model(model, encoder)
    kind = extractor.kind
    wanted = bool(extractor.finder or pipeline) if end_to_end is None else end_to_end
    finder = finders.finder_of(extractor, pipeline) if wanted else None
    with progress.shown():
        if not (examples := read_examples(kind, [path], label_field)):
            raise InputError(f"{path} holds no items.")
        predictions = extractor.predict(example.item for example in examples)
        scores = evaluate((example.answer for example in examples), (each.answer for each in predictions), kind)
        if finder:
            scores["end_to_end"] = scoring.end_to_end(extractor, finder, examples)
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
    if finder:
        click.echo(
            "End to end, from the {items:,} bare texts with {finder}: precision {micro_precision:.3f}, recall "
            "{micro_recall:.3f}, F1 {micro_f1:.3f} (micro; {strict_micro_f1:.3f} with the entities' types). "
            "{matching}".format(**scores["end_to_end"])
        )
