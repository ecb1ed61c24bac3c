"""Arguments that several of the extractor's commands take."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ml_backend.extractor import Extractor

EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW = click.Path(dir_okay=False, path_type=Path)

model = click.argument("model", type=EXISTING)
items = click.argument("path", metavar="FILE", type=EXISTING)
label_field = click.option(
    "--label-field", metavar="NAME", help="The field with the true answer. By default relations, labels or spans."
)
pipeline = click.option("--pipeline", metavar="NAME", help="Find the entities of raw text with this spaCy pipeline.")
finder = click.option(
    "--finder/--no-finder", default=True, help="Let a model of relations learn to find entities too, for raw text."
)
moved_encoder = click.option("--encoder", metavar="DIR", help="Where the model's encoder is, if it has moved.")


def read_model(path: Path, encoder: str | None) -> Extractor:
    """Load a model file."""
    from ml_backend.extractor import Extractor

    return Extractor.from_bytes(path.read_bytes(), path, encoder)
