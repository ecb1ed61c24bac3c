"""Arguments that several commands take."""

from pathlib import Path

import click

folder = click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
port = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 is any free one.")


def show_logs() -> None:
    """Print our own news, and anyone's warnings."""
    import logging

    logging.basicConfig(format="%(levelname)s: %(message)s")
    logging.getLogger("gated").setLevel(logging.INFO)
