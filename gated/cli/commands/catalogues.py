"""`gated catalogues`."""

from pathlib import Path

import click


@click.command("catalogues")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.argument("packages", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--add", "new", multiple=True, metavar="CODE", help="Start a catalogue for this language.")
def command(folder: Path, packages: tuple[Path, ...], new: tuple[str, ...]) -> None:
    """For plugin developers: bring the gettext catalogues in FOLDER up to date with the source in PACKAGES."""
    from gated.language.extraction import find_sentences, update_catalogues

    found = find_sentences(packages)
    lacking = update_catalogues(folder, found, new)
    click.echo(f"Found {len(found):,} sentences.")
    for code, count in lacking.items():
        click.echo(f"{code}: {count:,} to translate" if count else f"{code}: complete")
