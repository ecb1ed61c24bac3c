"""Puts an item's media into a request, since an endpoint cannot fetch it from the project."""

from __future__ import annotations

import base64
import io
import re
from typing import Any, Final

from PIL import Image, UnidentifiedImageError

from gated import Project, Record, read_media

NAMED: Final = re.compile(r"media:[0-9a-f]{32}")


def files_of(project: Project, view: Record) -> dict[str, tuple[str, bytes]]:
    """Give the kind and the bytes of each file, by the name that it has in what a worker sees."""
    kinds = project.config.template.media.references(view)
    return {name: (kind, b"".join(read_media(project, name.removeprefix("media:")))) for name, kind in kinds.items()}


def data_url(content: bytes) -> str:
    """Write a file as a `data:` URL."""
    try:
        kind = Image.open(io.BytesIO(content)).get_format_mimetype()
    except UnidentifiedImageError:
        kind = None
    return f"data:{kind or 'application/octet-stream'};base64,{base64.b64encode(content).decode()}"


def with_names(value: Any, names: dict[str, str]) -> Any:
    """Put other text in the place of some files' names, in JSON of any depth."""
    if isinstance(value, list):
        return [with_names(member, names) for member in value]
    if isinstance(value, dict):
        return {key: with_names(member, names) for key, member in value.items()}
    return NAMED.sub(lambda found: names.get(found[0], found[0]), value) if names and isinstance(value, str) else value
