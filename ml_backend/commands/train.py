"""`gated train`."""

import re
from pathlib import Path

import click

from ml_backend.commands._shared import EXISTING, NEW, finder, label_field


def _language_code(_: click.Context, __: click.Parameter, code: str | None) -> str | None:
    from ml_backend.settings import LANGUAGE_CODE

    if code and not re.fullmatch(LANGUAGE_CODE, code):
        raise click.BadParameter(f"{code} is not a language's code. Write en, de, zh, pt-BR or the like.")
    return code


@click.command("train")
@click.option("--labelled", metavar="FILE", type=EXISTING, multiple=True, help="Items that people labelled.")
@click.option("--distant", metavar="FILE", type=EXISTING, multiple=True, help="Items with a `distant` field.")
@click.option("--predictions", metavar="FILE", type=EXISTING, multiple=True, help="Items with a model's answers.")
@click.option("--definitions", metavar="FILE", type=EXISTING, help="A labels.toml, or a table of name and definition.")
@click.option("-o", "--output", metavar="MODEL", type=NEW, required=True, help="The model file to write.")
@click.option(
    "--learner", metavar="NAME", help="By default kernel, or staged for spans. Also finetuned, logistic and more."
)
@label_field
@click.option("--text-field", "texts", metavar="NAME", multiple=True, help="Each field with a text. By default text.")
@click.option(
    "--language",
    metavar="CODE",
    callback=_language_code,
    help="The texts' language, such as de, or mul for several. By default en.",
)
@click.option("--encoder", metavar="NAME", help="A name on huggingface.co, a folder, or none for lexical features.")
@click.option("--checkpoint", metavar="NAME", help="The encoder that finetuned trains: a name or a folder.")
@click.option("--parser", metavar="NAME", help="A spaCy pipeline, or none. By default the language's, if installed.")
@click.option("--cache", metavar="FILE", type=NEW, help="Keep vectors and paths here, for the next run.")
@finder
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Fixes the order of training.")
def command(
    labelled: list[Path],
    distant: list[Path],
    predictions: list[Path],
    definitions: Path | None,
    output: Path,
    label_field: str | None,
    texts: list[str],
    cache: Path | None,
    finder: bool,
    seed: int,
    **recipe: str | None,
) -> None:
    """Train a model of relations, labels or spans, on crowd labels, distant labels or a model's answers."""
    if not (labelled or distant or predictions):
        raise click.UsageError("There is nothing to train on. Give --labelled, --distant or --predictions.")
    from gated import save_file
    from ml_backend import progress
    from ml_backend.caches import FileCache
    from ml_backend.examples import Start
    from ml_backend.extractor import not_in, train
    from ml_backend.reading import kind_of, read_definitions, read_examples
    from ml_backend.recipes import check_corpus
    from ml_backend.settings import Recipe
    from ml_backend.triples.finders import with_finder

    chosen = Recipe(**{name: value for name, value in recipe.items() if value})
    first = (*labelled, *predictions, *distant)[0]
    kind = kind_of(first, label_field if labelled else None if predictions else "distant", texts)

    def trained() -> bytes:
        with progress.shown():
            crowd, weak = read_examples(kind, labelled, label_field), read_examples(kind, distant, "distant")
            voted = read_examples(kind, predictions)
            start = Start(read_definitions(definitions) if definitions else (), voted)
            items = [example.item for example in (*crowd, *voted, *weak)]
            check_corpus(items, kind, chosen)
            extractor, data = train(crowd, weak, chosen, FileCache(cache) if cache else None, seed, kind, start)
            if finder:
                extractor = with_finder(extractor, items)
        if definitions and not data.defined.any():
            click.echo(f"Definitions do not help with {kind.field}, so {definitions} was not used.", err=True)
        also = [f"{len(voted):,} answers of a model"] * bool(predictions)
        also += [f"{len(start.definitions):,} definitions"] * bool(data.defined.any())
        extras = f"with {' and '.join(also)}, " if also else ""
        click.echo(
            f"Trained {extractor.classifier.learner} on {len(crowd):,} crowd labels and "
            f"{len(not_in(weak, [*crowd, *voted])):,} distant ones, {extras}"
            f"for the {kind.field} {', '.join(extractor.labels)}."
        )
        return extractor.to_bytes()

    save_file(output, trained)
    click.echo(f"Wrote {output}.")
