"""Makes up items for any config, to show what a file needs and to simulate a project that has no items yet."""

from __future__ import annotations

from typing import Any

from gated import Record, Tag
from task_templates.config.items import attribute_of, is_list


def placeholder(root: Tag, number: int) -> Record:
    """Give an item that fills every variable. Those of different numbers differ."""
    item: Record = {"id": f"sample-{number}"}
    for tag in root.walk():
        for name, *keys in tag.paths(attribute_of(tag)):
            _put(item, [name, *keys], _value(tag, name, number))
    return item


def _put(holder: Any, path: list[str], value: object) -> None:
    key, *rest = path
    if isinstance(holder, list):
        holder += [value] * (int(key) + 1 - len(holder))
        if rest:
            holder[int(key)] = holder[int(key)] if holder[int(key)] is not value else {}
            _put(holder[int(key)], rest, value)
    elif rest:
        _put(holder.setdefault(key, [] if rest[0].isdecimal() else {}), rest, value)
    elif isinstance(holder, dict):
        holder.setdefault(key, value)


def _value(tag: Tag, name: str, number: int) -> object:
    words, file = f"The {name} of item {number} goes here, in as many words as it needs.", f"data:,path-or-URL-{number}"
    if tag.get("valueList"):
        return [f"{file}-{page}" for page in "ab"]
    if is_list(tag):
        if tag.kind == "Paragraphs":
            return [{tag.get("nameKey", "author"): author, tag.get("textKey", "text"): words} for author in "AB"]
        if tag.kind == "List":
            return [{"id": key, "title": f"Entry {key}", "body": words} for key in "abcde"]
        return [{"value": f"Option {key}"} for key in "ABCD"]
    if tag.kind == "Table":
        return {"Item": number, "Note": words}
    if tag.kind == "TimeSeries" and tag.get("valueType") == "json":
        columns = (tag.get("timeColumn", "time"), *(one.get("column") for one in tag.inside("Channel")))
        return {column: list(range(number, number + 100)) for column in columns}
    is_file = tag.kind in ("Image", "Audio", "Video", "Pdf", "TimeSeries") or tag.get("valueType") == "url"
    return file if is_file else words
