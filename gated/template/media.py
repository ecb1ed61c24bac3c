"""Says where in an item its media is named, and swaps those names for keys that tell a worker nothing.

A *reference* is what the manager wrote: a path or a URL. A *key* names the file in the store. An imported item notes
the key of each reference, a hash of the file, in its field `_media`. For an item written by hand in the project's
folder, the key is a hash of the reference.
"""

from __future__ import annotations

import hashlib
import html
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Final

import orjson

from gated.models import Record
from gated.template.tag import VARIABLE, Tag

KEYS_FIELD: Final = "_media"
KEYED: Final = re.compile(r"media:([0-9a-f]{32})")
"""How a file is named in what a worker may see."""
MARKUP: Final = "markup"
"""The kind of a field that holds HTML, which may embed media."""

FILE_TAGS: Final = {"Image": "image", "Audio": "audio", "AudioPlus": "audio", "Video": "video", "Pdf": "pdf"}
TEXT_TAGS: Final = ("Text", "HyperText", "Paragraphs", "TimeSeries")
EMBEDDED: Final = {"img": "image", "audio": "audio", "video": "video", "source": "recording", "embed": "pdf"}
ELEMENT: Final = re.compile(rf"""<({"|".join(EMBEDDED)})\s(?:[^<>"']|"[^"]*"|'[^']*')*+>""", re.IGNORECASE)
ATTRIBUTE: Final = re.compile(r"""([\w:-]++)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
REFRESH: Final = re.compile(r"(?<=[\s/\"'])http-equiv(?=\s*=)", re.IGNORECASE)

Swap = Callable[[str, str], str]
"""Given a reference and its kind (image, audio, video, recording, pdf or text), gives what stands in its place."""


@dataclass(frozen=True)
class MediaFields:
    """The fields of an item that name media.

    :param fields: each one's keys from the item down, and its kind: image, audio, video, pdf, text or markup.
        A list on the way stands for each of its members, and so do nested `children`.
    """

    fields: Sequence[tuple[tuple[str, ...], str]] = ()

    def __bool__(self) -> bool:
        return bool(self.fields)

    @classmethod
    def of_config(cls, root: Tag) -> MediaFields:
        """Find the variables of a labelling config that name media. Raise InputError if a tag names a file itself."""
        found: dict[tuple[str, ...], str] = {}
        for tag in root.walk():
            for attribute, kind in _attributes(tag).items():
                if not (text := re.sub(r"\[[^]]*]", "", tag.get(attribute))) or text.startswith("data:"):
                    continue
                if kind == MARKUP:
                    inner = () if tag.kind == "HyperText" or attribute == "html" else ("html",)
                    found |= {(*name.split("."), *inner): kind for name in VARIABLE.findall(text)}
                elif not VARIABLE.fullmatch(text):
                    raise tag.fault(f"its {attribute} must be one variable, such as $file, that each item fills.")
                elif found.get(path := tuple(text[1:].split("."))) != "video":  # an Audio may play a Video's sound
                    found[path] = kind
        return cls(tuple(found.items()))

    def references(self, record: Record) -> dict[str, str]:
        """Give the kind of each path or URL that an item names."""
        found: dict[str, str] = {}

        def note(reference: str, kind: str) -> str:
            found.setdefault(reference, kind)
            return reference

        self._swapped(record, note)
        return found

    def keyed(self, variables: Record, record: Record) -> Record:
        """Give an item's variables with `media:KEY` in the place of each path or URL. `record` is the whole item."""
        return self._swapped(variables, lambda reference, _: f"media:{key_of(reference, record)}")

    def _swapped(self, record: Record, swap: Swap) -> Record:
        for path, kind in self.fields:
            record = _swap_at(record, path, kind, swap)
        return record


def key_of(reference: str, record: Record) -> str:
    """Give the key under which the store has a file that this item names."""
    noted = record.get(KEYS_FIELD)
    if isinstance(noted, str):  # from a table that was exported
        with suppress(orjson.JSONDecodeError):
            noted = orjson.loads(noted)
    key = noted.get(reference) if isinstance(noted, dict) else None
    return key if KEYED.fullmatch(f"media:{key}") and key else hashlib.sha256(reference.encode()).hexdigest()[:32]


def with_addresses(data: Any, address: Callable[[str], str]) -> Any:
    """Put `address(key)` in the place of each `media:KEY`, in JSON of any depth."""
    if isinstance(data, str):
        return KEYED.sub(lambda found: address(found[1]), data)
    if isinstance(data, list):
        return [with_addresses(member, address) for member in data]
    if isinstance(data, dict):
        return {name: with_addresses(value, address) for name, value in data.items()}
    return data


def _attributes(tag: Tag) -> Mapping[str, str]:
    """Give the kind of each attribute of a tag that can name media."""
    if tag.kind in FILE_TAGS:
        return dict.fromkeys(("value", "valueList"), FILE_TAGS[tag.kind])
    found = {"audioUrl": "audio", "apiUrl": "text", "html": MARKUP}
    if tag.kind in TEXT_TAGS and tag.get("valueType", "url" if tag.kind == "TimeSeries" else "").lower() == "url":
        found["value"] = "text"
    elif tag.kind in ("HyperText", "List", "Choices") or tag.kind.endswith("Labels"):
        found["value"] = MARKUP
    return found


def _swap_at(value: Any, path: tuple[str, ...], kind: str, swap: Swap) -> Any:
    if isinstance(value, list):
        return [_swap_at(member, path, kind, swap) for member in value]
    if isinstance(value, dict) and path:
        if (dotted := ".".join(path)) in value:  # a column such as `page.url`
            path = (dotted,)
        below = {path[0]: path[1:], "children": path}
        return value | {name: _swap_at(value[name], rest, kind, swap) for name, rest in below.items() if name in value}
    if path or not isinstance(value, str):
        return value
    return _swap_in_html(value, swap) if kind == MARKUP else _swap_one(value, kind, swap)


def _swap_one(reference: str, kind: str, swap: Swap) -> str:
    return reference if reference.startswith("data:") else swap(reference, kind)


def _swap_in_html(markup: str, swap: Swap) -> str:
    """Swap what HTML embeds, and disarm `<meta http-equiv>`, which could send the worker's page elsewhere.

    No element is added or removed, since answers name places in HTML by their XPath.
    """

    def element(found: re.Match[str]) -> str:
        kinds = {"src": EMBEDDED[found[1].lower()], "poster": "image"}

        def attribute(pair: re.Match[str]) -> str:
            name, reference = pair[1].lower(), html.unescape(pair[2].strip("\"'")).strip()
            if name in kinds and reference:
                return f'{name}="{html.escape(_swap_one(reference, kinds[name], swap))}"'
            return "" if name == "srcset" else pair[0]

        return ATTRIBUTE.sub(attribute, found[0])

    return REFRESH.sub("data-equiv", ELEMENT.sub(element, markup))
