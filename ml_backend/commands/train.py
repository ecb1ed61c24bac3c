"""`gated train`."""

from pathlib import Path

import click

from ml_backend.commands._shared import EXISTING, NEW, finder, label_field


@click.command("train")
@click.option("--labelled", metavar="FILE", type=EXISTING, multiple=True, help="Items that people labelled.")
@click.option("--distant", metavar="FILE", type=EXISTING, multiple=True, help="Items with a `distant` field.")
@click.option("-o", "--output", metavar="MODEL", type=NEW, required=True, help="The model file to write.")
@click.option(
    "--learner", metavar="NAME", help="By default kernel, or staged for spans. Also finetuned, logistic and more."
)
@label_field
@click.option("--text-field", "texts", metavar="NAME", multiple=True, help="Each field with a text. By default text.")
@click.option("--language", metavar="CODE", help="The texts' language, such as de, or mul for several. By default en.")
@click.option("--encoder", metavar="NAME", help="A name on huggingface.co, a folder, or none for lexical features.")
@click.option("--checkpoint", metavar="NAME", help="The encoder that finetuned trains: a name or a folder.")
@click.option("--parser", metavar="NAME", help="A spaCy pipeline, or none. By default the language's, if installed.")
@click.option("--cache", metavar="FILE", type=NEW, help="Keep vectors and paths here, for the next run.")
@finder
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Fixes the order of training.")
def command(
    labelled: list[Path],
    distant: list[Path],
    output: Path,
    label_field: str | None,
    texts: list[str],
    cache: Path | None,
    finder: bool,
    seed: int,
    **recipe: str | None,
) -> None:
    """Train a model of relations, labels or spans, on crowd labels, distant labels or both."""
    if not labelled and not distant:
        raise click.UsageError("There is nothing to train on. Give --labelled FILE, --distant FILE or both.")
    from gated import save_file
    from ml_backend import progress
    from ml_backend.caches import FileCache
    from ml_backend.extractor import train
    from ml_backend.reading import kind_of, read_examples
    from ml_backend.settings import Recipe
    from ml_backend.triples.finders import with_finder

    chosen = Recipe(**{name: value for name, value in recipe.items() if value})
    kind = kind_of(labelled[0], label_field, texts) if labelled else kind_of(distant[0], "distant", texts)

    def trained() -> bytes:
        with progress.shown():
            crowd, weak = read_examples(kind, labelled, label_field), read_examples(kind, distant, "distant")
            extractor, _ = train(crowd, weak, chosen, FileCache(cache) if cache else None, seed, kind)
            if finder:
                extractor = with_finder(extractor, (example.item for example in (*crowd, *weak)))
        overruled = {example.item.digest for example in crowd}
        click.echo(
            f"Trained {extractor.classifier.learner} on {len(crowd):,} crowd labels and "
            f"{sum(example.item.digest not in overruled for example in weak):,} distant ones, "
            f"for the {kind.field} {', '.join(extractor.labels)}."
        )
        return extractor.to_bytes()

    save_file(output, trained)
    click.echo(f"Wrote {output}.")
