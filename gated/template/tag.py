"""One tag of a Label Studio labelling config."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Final

from gated.errors import InputError
from gated.models import Record

VARIABLE: Final = re.compile(r"\$([A-Za-z_][\w\[\].]*)")
"""A variable in an attribute, such as `$text` or `$pages[0].url`."""

KEY: Final = re.compile(r"\w+")


@dataclass(eq=False)
class Tag:
    """An XML element. `kind` is spelt as Label Studio's manual has it, and the names of `attributes` are in lower case.

    :param targets: the tags that its `toName` names, such as the image on which a control draws.
    """

    kind: str
    attributes: dict[str, str] = field(default_factory=dict)
    line: int = 1
    children: list[Tag] = field(default_factory=list, repr=False)
    parent: Tag | None = field(default=None, repr=False)
    targets: list[Tag] = field(default_factory=list, repr=False)

    @property
    def name(self) -> str:
        return self.get("name")

    @property
    def root(self) -> Tag:
        return self.parent.root if self.parent else self

    def get(self, attribute: str, default: str = "") -> str:
        """Give an attribute's text. As in the editor, the case of its name does not matter."""
        return self.attributes.get(attribute.lower(), default)

    def flag(self, attribute: str, default: bool = False) -> bool:
        """Read an attribute that is `true` or `false`."""
        return self.get(attribute, str(default)).lower() == "true"

    def number(self, attribute: str) -> float | None:
        """Read an attribute that is a number. Give None if it is absent, and raise InputError if it is no number."""
        if not (text := self.get(attribute)):
            return None
        try:
            if math.isfinite(number := float(text)):
                return number
        except ValueError:
            pass
        raise self.fault(f"its {attribute} must be a number, not {text!r}.")

    def resolve(self, data: Record, attribute: str = "value") -> Any:
        """Give what an attribute stands for in an item: a variable's value (None if missing), or else its text."""
        text = self.get(attribute)
        if whole := VARIABLE.fullmatch(text):
            return _look_up(data, whole[1])
        return VARIABLE.sub(lambda found: str(_look_up(data, found[1]) or ""), text)

    def paths(self, attribute: str = "value") -> list[list[str]]:
        """Give the keys that lead to each variable in an attribute: `$pages[0].url` is `["pages", "0", "url"]`."""
        return [KEY.findall(path) for path in VARIABLE.findall(self.get(attribute))]

    def walk(self) -> Iterator[Tag]:
        """Give this tag and all inside it, in the order of the file."""
        yield self
        for child in self.children:
            yield from child.walk()

    def inside(self, kind: str) -> list[Tag]:
        """Find the tags of one kind inside this one, at any depth."""
        return [tag for tag in self.walk() if tag.kind == kind and tag is not self]

    def fault(self, cause: str) -> InputError:
        """Make the error that refuses a config for this tag."""
        return InputError(f"line {self.line}, <{self.kind}>: {cause}")


def _look_up(data: Any, path: str) -> Any:
    for key in KEY.findall(path):
        if isinstance(data, list) and key.isdecimal():
            data = data[int(key)] if int(key) < len(data) else None
        else:
            data = data.get(key) if isinstance(data, dict) else None
    return data
