"""The items of a project that is made from a config: `id`, and the config's variables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Final

import orjson

from gated import TEXT_CHARACTERS, Record, Tag, to_json
from task_templates.config.parsing import OBJECTS, paths, variables

TEXTS: Final = ("Text", "HyperText")
WORDY: Final = (*TEXTS, "Paragraphs", "Table", "Header")
LISTS: Final = ("Choices", "Taxonomy", "List", "Paragraphs")
"""The tags whose variable is a list of objects, besides the `Labels` family."""


class Variables:
    """Checks the variables of one config's items, and picks them out."""

    def __init__(self, root: Tag) -> None:
        self.tags = variables(root)
        self.names = list(self.tags)
        self._paths = [path for tag in root.walk() for path in paths(tag)]
        self._users = [tag for tag in root.walk() if tag.paths(attribute_of(tag))]
        if not any(tag.kind in OBJECTS for tag in self._users):
            raise root.fault('no tag in it shows a variable, such as value="$text", so all items would look the same.')

    def checked(self, fields: Record) -> Record:
        """Give a row with its variables as the editor needs them, or raise ValueError."""
        record = dict(fields)
        for tag in self._users:
            attribute = attribute_of(tag)
            for name, *inner in tag.paths(attribute):
                if tag.kind == "TextArea" and record.get(name) is None:  # text to start from
                    record[name] = ""
                elif record.get(name) is None or (record[name] == "" and tag.kind in OBJECTS and tag.kind not in TEXTS):
                    raise ValueError(
                        f"it has no `{name}`, which <{tag.kind}> shows. Its fields are: {', '.join(fields)}"
                    )
                elif isinstance(record[name], str) and (inner or _is_structured(tag)):
                    record[name] = _from_json(record[name], name)
                elif not inner and tag.kind in TEXTS and type(record[name]) in (int, float):
                    record[name] = str(record[name])
                elif not inner and tag.kind == "Text" and _is_texts(record[name]):
                    record[name] = ",".join(record[name])  # as the editor shows it, so that offsets into it hold
            _check(tag, tag.resolve(record, attribute), tag.get(attribute).lstrip("$"))
        if all(record[name] == "" or str(record[name]).isspace() for name in self.names if name in record):
            raise ValueError(f"its `{self.names[0]}` is empty")
        return record

    def picked(self, record: Record) -> Record:
        """Give what the config shows of an item. Of a variable such as `$meta.title`, that is the one key."""
        return _pruned(record, self._paths)  # type: ignore[no-any-return]

    def words(self, shown: Record) -> str:
        """Put an item's variables in words: its texts or, if it has none, what kind of media it is."""
        names = [name for name, tag in self.tags.items() if tag.kind in WORDY and tag.get("valueType") != "url"]
        kinds = dict.fromkeys(tag.kind for tag in self.tags.values() if tag.kind in OBJECTS)
        return "\n\n".join(text for name in names for text in _texts(shown.get(name))) or f"({', '.join(kinds)})"


def attribute_of(tag: Tag) -> str:
    """Name the attribute that holds a tag's variable."""
    return "valueList" if tag.get("valueList") else "value"


def is_list(tag: Tag) -> bool:
    """Say whether a tag's variable is a list."""
    is_fetched = tag.get("valueType") == "url"
    return bool(tag.get("valueList")) or (not is_fetched and (tag.kind in LISTS or tag.kind.endswith("Labels")))


def _is_structured(tag: Tag) -> bool:
    return is_list(tag) or tag.kind == "Table" or (tag.kind == "TimeSeries" and tag.get("valueType") == "json")


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(text, str) for text in value)


def _from_json(text: str, name: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise ValueError(f"its `{name}` must be a list or an object, which a table holds as JSON") from error


def _check(tag: Tag, value: Any, name: str) -> None:
    if value is None:
        raise ValueError(f"it has no `{name}`, which <{tag.kind}> shows")
    if tag.get("valueList"):
        if not (value and isinstance(value, list) and all(page and isinstance(page, str) for page in value)):
            raise ValueError(f"its `{name}` must be a list of paths or URLs")
    elif is_list(tag):
        _check_entries(tag, value, name)
    elif _is_structured(tag):
        if not isinstance(value, dict | list):
            raise ValueError(f"its `{name}` must be an object, for <{tag.kind}>")
    elif tag.kind in OBJECTS and tag.kind != "TimeSeries" and not isinstance(value, str):
        raise ValueError(f"its `{name}` must be text, for <{tag.kind}>")
    elif tag.kind == "Text" and len(value) > TEXT_CHARACTERS:
        raise ValueError(f"its {name} is longer than {TEXT_CHARACTERS:,} characters. Split it")


def _check_entries(tag: Tag, entries: Any, name: str) -> None:
    key = {"List": "id", "Paragraphs": tag.get("textKey", "text")}.get(tag.kind, "value")
    if not isinstance(entries, list) or not all(isinstance(one, dict) and key in one for one in entries):
        raise ValueError(f"its `{name}` must be a list of objects that each have `{key}`, for <{tag.kind}>")
    if not (entries or tag.children):
        raise ValueError(f"its `{name}` is an empty list")
    if tag.kind == "List" and len({str(one[key]) for one in entries}) < len(entries):
        raise ValueError(f"two entries of its `{name}` have the same id")
    for one in entries:
        if key == "value" and one.get("children"):
            _check_entries(tag, one["children"], name)


def _pruned(value: Any, wanted: Sequence[Sequence[str]]) -> Any:
    if not (isinstance(value, dict) and all(wanted)):
        return value
    keys = dict.fromkeys(path[0] for path in wanted if path[0] in value)
    return {key: _pruned(value[key], [path[1:] for path in wanted if path[0] == key]) for key in keys}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        yield from (text for inner in value for text in _texts(inner))
    elif isinstance(value, dict):
        yield " · ".join(inner for inner in value.values() if isinstance(inner, str)) or to_json(value)[:200]
    elif value is not None:
        yield str(value)


def from_studio(task: Record) -> tuple[Record, list[Any]]:
    """Split a task in Label Studio's JSON into its fields and its results: the ground truth, or else all."""
    own = {name: task[name] for name in ("id", "result", "explanation") if name in task}
    listed = task.get("annotations") or task.get("completions")
    annotations = (one for one in (listed if isinstance(listed, list) else ()) if isinstance(one, dict))
    given = [one for one in annotations if not one.get("was_cancelled") and isinstance(one.get("result"), list)]
    return own | task["data"], [one["result"] for one in [one for one in given if one.get("ground_truth")] or given]


def is_merged_split(task: Record) -> bool:
    """Say whether a task's one answer is what `gated aggregate` made of annotations that disagree."""
    match task.get("annotations"):
        case [{"split": True} as annotation]:
            return not annotation.get("ground_truth")
    return False
