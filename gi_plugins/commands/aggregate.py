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
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["csv", "tsv", "jsonl", "json", "label-studio"]),
    help="By default, by extension. label-studio gives an export's tasks, each with one merged annotation.",
)
@click.option("--soft", is_flag=True, help="Add `soft_label`, with the probability of each choice.")
@click.option("--items", type=FILE, help="The items (id, text, any subject and object), whose content then votes too.")
@reading
def command(
    paths: list[Path],
    output: Path | None,
    method: str,
    format_name: str | None,
    soft: bool,
    items: Path | None,
    **options: Any,
) -> None:
    """Turn votes into labels: from a vote table, MTurk or CrowdFlower results, or a Label Studio export."""
    from gated import InputError, load, save_file, to_json
    from gi_plugins.votes import aggregate, read_votes
    from gi_plugins.votes.content import with_content
    from gi_plugins.votes.writing import encoded, format_for

    if output and output.exists() and any(output.samefile(path) for path in (*paths, options["gold"], items) if path):
        raise InputError(f"{output} is an input. Give -o another file.")
    load("aggregators", method)
    name, notes = format_name or format_for(output), []

    def tasks() -> bytes:
        from gi_plugins.votes import studio_tasks

        if soft or items or options["kind"]:
            raise InputError("--format label-studio merges the export as it is, with no --items, --kind or --soft.")
        table = read_votes(paths, whole=True, **options)
        merged = studio_tasks.merged_tasks(paths, table, method)
        ties = sum(one["tie"] for task in merged for one in task["annotations"])
        bare = sum(not task["annotations"] for task in merged)
        notes.extend([*table.notes, f"Wrote {len(merged):,} tasks. Ties: {ties:,}. Without a label: {bare:,}."])
        return f"{to_json(merged)}\n".encode()

    def labelled() -> bytes:
        table = read_votes(paths, **options)
        table = with_content(table, items) if items else table
        labels = aggregate(table, method, soft=soft)
        counts = f"Ties: {labels['tie'].sum():,}. Without a label: {labels['label'].null_count():,}."
        notes.extend([*table.notes, f"Wrote {labels.height:,} rows. {counts}"])
        return encoded(labels, name)

    write = tasks if name == "label-studio" else labelled
    if output:
        save_file(output, write)
    else:
        click.echo(write(), nl=False)
    click.echo("\n".join(notes), err=output is None)
