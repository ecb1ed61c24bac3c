"""Arguments that several commands take."""

from pathlib import Path

import click

folder = click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
