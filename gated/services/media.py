"""A project's media: taking it in with an import, reading it, and the addresses at which others see it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Final

from gated.engine.media import MediaIntake
from gated.errors import InputError
from gated.files.rows import Row
from gated.models import Record
from gated.project import Project
from gated.services import links
from gated.store import media
from gated.template.media import with_addresses

SHARED: Final = "media"
"""The purpose for which a manager's link to a file is signed."""


def with_media(project: Project, rows: Iterable[Row], dry_run: bool) -> Iterator[Row]:
    """Copy the media of rows into the store as they pass. A row whose media is at fault then fails to parse."""
    with MediaIntake(project.database, project.deployment, project.config.template, project.path, dry_run) as intake:
        yield from intake.rows(rows)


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
