"""Shows a message in the console's own terms.

Messages name settings, files and fields as the project's files do. Here a setting gets the title of its field, a
file loses its place on the server, and a page that is named becomes a link. `gated.errors` fits their advice.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Final

from markupsafe import Markup, escape

from gated.services.authoring.settings import humanised

PAGES: Final = {
    "Corpus": "corpus",
    "Labels": "labels",
    "Teaching": "gold",
    "Settings": "settings",
    "Recruiting": "recruiting",
    "Workers": "workers",
    "Adjudication": "adjudication",
    "Pay": "pay",
    "People": "people",
    "Hand-over": "handover",
}
FILES: Final = {
    "project.toml": "the settings",
    "labels.toml": "the label set",
    "tutorial.toml": "the tutorial",
    "gold.jsonl": "the gold",
}
FILE: Final = "|".join(map(re.escape, FILES))
SWITCH: Final = re.compile(r"(?:\b([Ss])et )?\b(\w+)\.enabled = (true|false)")
SETTING: Final = re.compile(r'(?<![\w./-])([a-z_]+\.[a-z_0-9]+|[a-z]+_[a-z_]+|votes(?=:| =))\b(?: = ("[^"]*"|\w+))?')
ENTRY: Final = re.compile(r"\b(?:labels|relations)\.(\d+)(?:\.(\w+))?(?=:)")
PAGE: Final = re.compile(rf"\b({'|'.join(PAGES)}) page\b")


def plain(message: str, titles: Mapping[str, str], folders: Iterable[Path]) -> str:
    """Reword a message.

    :param titles: what the console calls each setting, by dotted name.
    :param folders: the server's folders, which are cut from the paths in it.
    """

    def switch(found: re.Match[str]) -> str:
        return f"{found[1] or 's'}witch {'on' if found[3] == 'true' else 'off'} “{humanised(found[2])}”"

    def setting(found: re.Match[str]) -> str:
        if found[1] not in titles:
            return found[0]
        return f"“{titles[found[1]]}”" + (f" set to {found[2]}" if found[2] else "")

    for folder in folders:
        message = re.sub(rf"(?<![\w/]){re.escape(str(folder))}/(?:[^\s/]+/)*", "", message)
    message = re.sub(rf"^(?:{FILE}): (.)", lambda found: found[1], message, flags=re.MULTILINE)
    message = re.sub(rf"(?<![\w-])(?:{FILE})", lambda found: FILES[found[0]], message)
    message = ENTRY.sub(lambda found: f"label {int(found[1]) + 1}" + (f", {found[2]}" if found[2] else ""), message)
    message = SETTING.sub(setting, SWITCH.sub(switch, message))
    message = re.sub(r"`([^`\n]+)`", r"“\1”", message)
    return message[:1].upper() + message[1:] if re.match(r"[a-z]+ ", message) else message


def linked(message: str, address: Callable[[str], str | None]) -> Markup:
    """Escape a message, and link each page that it names. `address` gives a section's address, if the reader has it."""

    def link(found: re.Match[str]) -> str:
        return f'<a href="{escape(to)}">{found[0]}</a>' if (to := address(PAGES[found[1]])) else found[0]

    return Markup(PAGE.sub(link, escape(message)))
