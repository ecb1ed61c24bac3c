"""`gated train`."""

from pathlib import Path

import click

from ml_backend.commands._shared import EXISTING, NEW, label_field


@click.command("train")
@click.option("--labelled", metavar="FILE", type=EXISTING, multiple=True, help="Items that people labelled.")
@click.option("--distant", metavar="FILE", type=EXISTING, multiple=True, help="Items with a `distant` field.")
@click.option("-o", "--output", metavar="MODEL", type=NEW, required=True, help="The model file to write.")
@click.option("--learner", metavar="NAME", help="kernel (the default), finetuned, logistic, multir, miml or another.")
@label_field
@click.option("--language", metavar="CODE", help="The texts' language, such as de, or mul for several. By default en.")
@click.option("--encoder", metavar="NAME", help="A name on huggingface.co, a folder, or none for lexical features.")
@click.option("--parser", metavar="NAME", help="A spaCy pipeline, or none. By default the language's, if installed.")
@click.option("--cache", metavar="FILE", type=NEW, help="Keep vectors and paths here, for the next run.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Fixes the order of training.")
def command(
    labelled: list[Path],
    distant: list[Path],
    output: Path,
    label_field: str,
    cache: Path | None,
    seed: int,
    **recipe: str | None,
) -> None:
    """Train a relation extractor on crowd labels, distant labels or both."""
    if not labelled and not distant:
        raise click.UsageError("There is nothing to train on. Give --labelled FILE, --distant FILE or both.")
    from gated import save_file
    from ml_backend import progress
    from ml_backend.caches import FileCache
    from ml_backend.examples import read_examples
    from ml_backend.extractor import train
    from ml_backend.settings import Recipe

    chosen = Recipe(**{name: value for name, value in recipe.items() if value})

    def trained() -> bytes:
        with progress.shown():
            examples = read_examples(labelled, label_field), read_examples(distant, "distant")
            extractor, data = train(*examples, chosen, FileCache(cache) if cache else None, seed)
        click.echo(
            f"Trained {chosen.learner} on {data.crowd.sum():,} crowd labels and {(~data.crowd).sum():,} distant ones, "
            f"for {', '.join(extractor.relations)}."
        )
        return extractor.to_bytes()

    save_file(output, trained)
    click.echo(f"Wrote {output}.")
