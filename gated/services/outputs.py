"""Keeps what commands write from taking the place of a project's own files."""

from __future__ import annotations

from pathlib import Path

from gated.config.folder import STORE_FOLDER, is_own_file
from gated.config.version import PROJECT_FILE
from gated.errors import InputError
from gated.store.marker import MARKER_FILE


def require_free(output: Path) -> None:
    """Raise InputError if a path, or what it links to, is a file that any project reads or is in its store."""
    for path in (output.parent.resolve() / output.name, output.resolve()):
        for folder in path.parents:
            name = Path(str(path.relative_to(folder)).lower())  # some file systems ignore case
            in_store = name.parts[0] == STORE_FOLDER and name.suffix != ".zip"
            if (in_store or is_own_file(name) or str(name) == MARKER_FILE) and (folder / PROJECT_FILE).is_file():
                raise InputError(f"{output} belongs to the project in {folder}. Write to another file.")
