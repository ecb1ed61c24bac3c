"""Derives other configs from a project's own."""

from __future__ import annotations

from collections.abc import Collection
from xml.etree import ElementTree


def optional(xml: str, names: Collection[str]) -> str:
    """Give a config in which the controls of these names are not required."""
    root = ElementTree.fromstring(xml)
    for element in root.iter():
        if element.get("name") in names:
            _drop_attributes(element, "required")
    return ElementTree.tostring(root, encoding="unicode")


def with_controls_replaced(xml: str, names: Collection[str], question: str) -> str:
    """Give a config that shows the same item, without the controls of these names, and then asks another question."""
    root = ElementTree.fromstring(xml)
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.get("name") not in names]
        _drop_attributes(parent, "when", "visiblewhen")
    root.append(ElementTree.fromstring(question))
    return ElementTree.tostring(root, encoding="unicode")


def _drop_attributes(element: ElementTree.Element, *starts: str) -> None:
    element.attrib = {name: value for name, value in element.items() if not name.lower().startswith(starts)}
