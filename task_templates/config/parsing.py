"""Reads a labelling config into tags, and refuses a faulty one by line and tag.

The SDK's `LabelInterface` keeps no line numbers and is slow to import, so every process reads the config with expat.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from typing import Final
from xml.parsers import expat

from gated import InputError, Tag, TagControl, load_all
from task_templates.controls.regions import TAGS

OBJECTS: Final = ("Audio", "HyperText", "Image", "List", "Paragraphs", "Pdf", "Table", "Text", "TimeSeries", "Video")
"""The tags that show an item."""

OTHERS: Final = (
    *("View", "Header", "Style", "Markdown", "Collapse", "Panel", "Filter", "Shortcut"),
    *("Label", "Choice", "Bucket", "Relations", "Relation", "Channel", "MultiChannel"),
)
"""The tags that lay out the page, or that belong to a control or an object."""

ALIASES: Final = {"audioplus": "Audio"}
MOST_CHARACTERS: Final = 2_000_000
MOST_DEPTH: Final = 100


@functools.cache
def installed_controls() -> list[type[TagControl]]:
    """List the classes under the `gated.controls` entry point, other packages' first."""
    return [module.control for module in load_all("controls")]


def parse(xml: str) -> Tag:
    """Give a config's outermost tag, with each control's `targets` found, or raise InputError."""
    root = _tree(xml)
    if root.kind != "View":
        raise root.fault("a config must be wrapped in <View>.")
    named: dict[str, Tag] = {}
    for tag in root.walk():
        if not tag.name and (is_control(tag) or tag.kind in OBJECTS):
            raise tag.fault("it needs a name.")
        if tag.name and (first := named.setdefault(tag.name, tag)) is not tag:
            raise tag.fault(f"the name {tag.name!r} is taken by the <{first.kind}> on line {first.line}.")
        if tag.kind in OBJECTS and not (tag.get("value") or tag.get("valueList")):
            raise tag.fault('it needs a value, such as value="$text".')
    objects = {name: tag for name, tag in named.items() if tag.kind in OBJECTS}
    for tag in filter(is_control, root.walk()):
        tag.targets = _targets(tag, objects)
    for tag in root.walk():
        if (name := tag.get("whenTagName")) and name not in named:
            raise tag.fault(f"its whenTagName is {name!r}, and no tag has that name.")
    return root


def is_control(tag: Tag) -> bool:
    """Say whether a tag takes a part of the answer."""
    return tag.kind not in OBJECTS and tag.kind not in OTHERS


def variables(root: Tag) -> dict[str, Tag]:
    """Map the name of each of a config's variables to the tag that shows it: an object, if there is one."""
    found: dict[str, Tag] = {}
    for tag in sorted(root.walk(), key=lambda tag: tag.kind not in OBJECTS):
        for path in paths(tag):
            found.setdefault(path[0], tag)
    return found


def paths(tag: Tag) -> Iterator[list[str]]:
    """Give the keys that lead to each variable of one tag: `$meta.title` is `["meta", "title"]`."""
    for attribute in ("value", "valueList", "audioUrl"):
        yield from tag.paths(attribute)


def _tree(xml: str) -> Tag:
    if len(xml) > MOST_CHARACTERS:
        raise InputError(f"it is longer than {MOST_CHARACTERS:,} characters.")
    controls = (kind for control in installed_controls() for kind in control.tags)
    kinds = {kind.lower(): kind for kind in (*OBJECTS, *OTHERS, *TAGS, *controls)} | ALIASES
    parser, top = expat.ParserCreate("utf-8"), Tag("")
    open_tags = [top]

    def start(kind: str, attributes: dict[str, str]) -> None:
        lowered = {name.lower(): value for name, value in attributes.items()}
        parent = open_tags[-1]
        tag = Tag(
            kinds.get(kind.lower(), kind), lowered, parser.CurrentLineNumber, [], None if parent is top else parent
        )
        if kind.lower() not in kinds:
            raise tag.fault(f"this tag cannot be run. Those that can are: {', '.join(sorted({*kinds.values()}))}.")
        if len(open_tags) > MOST_DEPTH:
            raise tag.fault(f"it is nested more than {MOST_DEPTH} deep.")
        parent.children.append(tag)
        open_tags.append(tag)

    def refuse_doctype(*_: object) -> None:
        raise Tag("!DOCTYPE", line=parser.CurrentLineNumber).fault("a config has no document type. Remove it.")

    parser.StartElementHandler, parser.StartDoctypeDeclHandler = start, refuse_doctype
    parser.EndElementHandler = lambda _: open_tags.pop()
    try:
        parser.Parse(xml.encode(errors="replace"), True)
    except expat.ExpatError as error:
        last = open_tags[-1]
        inside = "" if last is top else f", inside the <{last.kind}> of line {last.line}"
        cause = f"it is not well-formed XML ({expat.ErrorString(error.code)})"
        raise InputError(f"line {error.lineno}, column {error.offset + 1}{inside}: {cause}.") from error
    return top.children[0]


def _targets(tag: Tag, objects: Mapping[str, Tag]) -> list[Tag]:
    names = [name.strip() for name in tag.get("toName").split(",") if name.strip()]
    if not names and len(objects) != 1:  # with one object, the editor takes that
        raise tag.fault("it needs a toName: the name of the tag that shows the item.")
    for name in names:
        if name not in objects:
            known = ", ".join(objects) or "none"
            raise tag.fault(f"its toName is {name!r}, which names no tag that shows the item. Those are: {known}.")
    return [objects[name] for name in names or objects]
