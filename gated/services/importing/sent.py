"""Imports rows that a program sent, exactly as a JSON Lines file of them would be, but for media."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import orjson

from gated import limits
from gated.errors import InputError
from gated.files import exact_json
from gated.files.media_sources import Sources
from gated.files.rows import parse_rows
from gated.models import ImportRequest, Record
from gated.project import Project
from gated.services.importing.plan import nothing_imported


@contextmanager
def as_request(
    project: Project, kind: str, rows: Sequence[Record], voter: str | None = None
) -> Iterator[ImportRequest]:
    """Hold rows in a file for an import. A refusal within the block names a row as `items[0]`, and not that file.

    :raises InputError: if an item or a gold names media by anything but a URL. The sender may not be one who can read
        the server's files.
    """
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "api-request.jsonl")
        try:
            path.write_bytes(b"\n".join(map(exact_json.dumps, rows)))
        except orjson.JSONEncodeError as error:
            raise InputError(f"A row is nested more than {limits.NESTING} deep. Nothing was imported.") from error
        try:
            if project.config.template.media and voter is None:
                _require_urls(project, path)
            yield ImportRequest([path], voter=voter)
        except InputError as error:
            place = rf"{re.escape(str(path))}(?:, \w+ (\d+))?"
            message = re.sub(place, lambda at: f"{kind}[{int(at[1]) - 1}]" if at[1] else kind, str(error))
            raise InputError(message) from error


def _require_urls(project: Project, path: Path) -> None:
    template, deployment = project.config.template, project.deployment

    def check(fields: Record) -> None:
        for reference, kind in template.media.references(template.parse(fields)).items():
            if not sources.is_public(reference):
                raise ValueError(f"give the {kind} {reference[:200]!r} as an http or https URL outside Label Studio")

    with closing(Sources(deployment.studio_url, None)) as sources, nothing_imported(dry_run=False):
        list(parse_rows(template.read(path, {}), check))
