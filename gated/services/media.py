"""A project's media: taking it in with an import, reading it, and the addresses at which others see it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Final

from gated.config.version import PROJECT_FILE
from gated.engine.media import MediaIntake
from gated.errors import AnswerError, InputError, current_interface
from gated.files.rows import Row
from gated.models import Record
from gated.project import Project
from gated.services import links
from gated.store import media
from gated.template import Template
from gated.template.media import with_addresses

SHARED: Final = "media"
"""The purpose for which a manager's link to a file is signed."""


def with_media(project: Project, rows: Iterable[Row], dry_run: bool) -> Iterator[Row]:
    """Copy the media of rows into the store as they pass. A row whose media is at fault then fails to parse."""
    if project.path and project.config.template.media and current_interface() == "console":
        rows = map(partial(_confined, project.config.template, project.path.resolve()), rows)
    with MediaIntake(project.database, project.deployment, project.config.template, project.path, dry_run) as intake:
        yield from intake.rows(rows)


def _confined(template: Template, folder: Path, row: Row) -> Row:
    """Fail a row that names a file of the server which is not this project's. Its manager may have no other."""
    try:
        references = template.media.references(template.parse(row.fields)) if isinstance(row.fields, dict) else {}
        paths = {one: (folder / one.replace("\\", "/")).resolve() for one in references if "://" not in one}
        present = {reference: path for reference, path in paths.items() if path.exists()}
    except (ValueError, OSError, AnswerError):  # the intake or the caller names the fault
        return row
    for reference, path in present.items():
        if next((parent for parent in path.parents if (parent / PROJECT_FILE).is_file()), None) != folder:
            return row._replace(fields=ValueError(f"the file {reference[:200]!r} is not in this project's folder"))
    return row


def read_media(project: Project, key: str) -> Iterator[bytes]:
    """Give the bytes of a stored file, in parts. An imported item has each file's key in its field `_media`."""
    if not (file := media.find(project.media_store, key)):
        raise InputError(f"The project has no media with the key {key}.")
    return media.read(project.media_store, file)


def for_managers(project: Project, data: Record, base: str = "") -> Record:
    """Put a signed address in the place of each file in an item's variables. Whoever has one can see that file.

    :param base: the gateway's URL, for a page of another origin.
    """
    signer = links.signer(project, SHARED)
    addressed: Record = with_addresses(data, lambda key: f"{base}/gi/{project.id}/shared-media/{signer.dumps(key)}")
    return addressed
