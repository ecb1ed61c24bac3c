"""Keeps a config's labels and their definitions in labels.toml in step, whichever of the two was edited."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import tomlkit

from gated import InputError, LabelIntent
from task_templates.config.composite import Composite
from task_templates.config.fields import Field

LABEL_TAGS: Final = ("choice", "label", "relation")
CONDITIONS: Final = ("whenchoicevalue", "whenlabelvalue")


def with_labels_changed(shape: Composite, intent: LabelIntent) -> str:
    """Write the config in which labels are added, renamed, merged and retired, keeping its layout and comments.

    :raises InputError: if it is not clear which control takes a new label, or a label is not written in the config.
    """
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    root = ElementTree.fromstring(shape.labelling_config, parser)
    parents = {child: parent for parent in root.iter() for child in parent}
    listed = {name: _elements(root, field, inner) for field in shape.fields for inner, name in field.outer.items()}
    fields = {name: field for field in shape.fields for name in field.inner}
    if unlisted := [name for name in (*intent.renamed, *intent.retired) if not listed.get(name)]:
        raise InputError(f"The config has no <Choice>, <Label> or <Relation> for {unlisted[0]!r}, so it cannot change.")

    for name in dict.fromkeys([*intent.added, *intent.split_from]):
        sources = [one for source in intent.split_from.get(name, ()) for one in listed.get(source, ())]
        beside = sources or [one for elements in listed.values() for one in elements]
        if len({parents[one] for one in beside}) != 1:
            raise InputError(f"Say which control takes {name!r}: add it in config.xml, or split it from a label there.")
        _insert(parents[beside[-1]], beside[-1], name)
    for name in intent.retired:
        for element in listed[name]:
            _remove(parents[element], element)
    for old, name in intent.renamed.items():
        for element in listed[old]:
            _rename(root, element, fields[old].bare(name))
    for parent in {parents[element] for old in intent.renamed for element in listed[old]}:
        _drop_repeats(parent, [element for old in intent.renamed for element in listed[old]])
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def with_definitions_for(text: str, before: Sequence[str], after: Sequence[str], intent: LabelIntent) -> str:
    """Give labels.toml an entry for each label that the config has gained, and none for those that it has lost."""
    document: Any = tomlkit.parse(text)
    entries = document.get("labels", [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        return text  # its fault is named when it is read
    named = {entry.get("name") for entry in entries}
    for place, entry in reversed(list(enumerate(entries))):
        if (old := entry.get("name")) in before and old not in after:
            if (name := intent.renamed.get(old)) and name not in named:
                entry["name"] = name
                named.add(name)
            else:
                del entries[place]
    for name in (name for name in after if name not in before and name not in named):
        document.setdefault("labels", tomlkit.aot()).append({"name": name, "definition": ""})
    return tomlkit.dumps(document)


def require_other_choices_kept(old: Composite, new: Composite) -> None:
    """Raise InputError if a choice that is no label, such as a taxonomy's, is gone. Answers cannot follow those."""

    def choices(shape: Composite) -> set[tuple[str, str]]:
        labelled = {control.name for control in shape.controls if control.options}
        tags = (tag for tag in shape.root.walk() if tag.name and tag.targets and tag.name not in labelled)
        return {(tag.name, one.get("alias") or one.get("value")) for tag in tags for one in tag.inside("Choice")}

    if gone := choices(old) - choices(new):
        control, name = min(gone)
        raise InputError(
            f"config.xml: the choice {name!r} of “{control}” cannot be renamed or removed once workers have begun, "
            "because the choices of a taxonomy, a nested list or a region are not labels, and earlier answers would "
            "be misread. Put it back."
        )


def _elements(root: Element, field: Field, name: str) -> list[Element]:
    """Find the tags that list one of a control's labels. Regions have theirs in several tags of the config."""
    control, others = field.control, ("choice",) if field.control.has_regions else ("label", "relation")
    within = root if control.has_regions else next(one for one in root.iter() if one.get("name") == control.name)
    return [one for one in within.iter() if _is_label(one) and one.tag.lower() not in others and _name(one) == name]


def _is_label(element: Element) -> bool:
    return isinstance(element.tag, str) and element.tag.lower() in LABEL_TAGS


def _name(element: Element) -> str | None:
    return element.get("alias") or element.get("value")


def _insert(parent: Element, beside: Element, name: str) -> None:
    place, new = list(parent).index(beside), Element(beside.tag, value=name)
    new.tail, beside.tail = beside.tail, parent[place - 1].tail if place else parent.text
    parent.insert(place + 1, new)


def _remove(parent: Element, element: Element) -> None:
    if place := list(parent).index(element):
        parent[place - 1].tail = element.tail
    parent.remove(element)


def _rename(root: Element, element: Element, name: str) -> None:
    """Rename a label's alias if it has one, or else its value, together with the conditions that name that."""
    if element.get("alias"):
        element.set("alias", name)
        return
    old = element.get("value")
    element.set("value", name)
    for tag in root.iter():
        for key, wanted in tag.items():
            if key.lower() in CONDITIONS:
                tag.set(key, ",".join(dict.fromkeys(name if one == old else one for one in wanted.split(","))))


def _drop_repeats(parent: Element, renamed: Sequence[Element]) -> None:
    """Keep one of the labels that were merged: the one that had the name already, or else the first."""
    seen = set()
    for element in sorted(filter(_is_label, parent), key=lambda one: one in renamed):
        if _name(element) in seen:
            _remove(parent, element)
        seen.add(_name(element))
