"""`gated aggregate`."""

from pathlib import Path
from typing import Any

import click

from gi_plugins.commands._vote_options import FILE, reading


@click.command("aggregate")
@click.argument("paths", metavar="VOTES...", nargs=-1, required=True, type=FILE)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .csv, .tsv, .jsonl or .json file. By default, CSV on standard output.",
)
@click.option(
    "--method",
    default="auto",
    show_default=True,
    help="auto, majority, unanimous, dawid-skene, mace, crowdtruth, bwa, ebcc, bsc or a plugin's.",
)
@click.option("--soft", is_flag=True, help="Add `soft_label`, with the probability of each choice.")
@reading
def command(paths: list[Path], output: Path | None, method: str, soft: bool, **options: Any) -> None:
    """Turn votes into labels: from a vote table, MTurk or CrowdFlower results, or a Label Studio export."""
    from gated import InputError, load, replacing
    from gi_plugins.votes import aggregate, read_votes
    from gi_plugins.votes.writing import writer

    if output and output.exists() and any(output.samefile(path) for path in (*paths, options["gold"]) if path):
        raise InputError(f"{output} is an input. Give -o another file.")
    load("aggregators", method)
    write = writer(output)
    with replacing(output) if output else click.open_file("-", "w", encoding="utf-8") as file:
        table = read_votes(paths, **options)
        labels = aggregate(table, method, soft=soft)
        write(labels, file)  # type: ignore[arg-type]
    counts = f"Ties: {labels['tie'].sum():,}. Without a label: {labels['label'].null_count():,}."
    click.echo("\n".join([*table.notes, f"Wrote {labels.height:,} rows. {counts}"]), err=output is None)
