"""Records a new version of a project's files in the history, by comparing it with the one before."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, Final, NamedTuple

from gated.config.version import PROJECT_FILE
from gated.engine.history import Acting, having_seen, quoted
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.plugins.settings import parse_toml
from gated.store import configs
from gated.store.database import parse
from gated.store.label_history import LabelHistory

KINDS: Final = {"labels.toml": "labels", "config.xml": "labels", "tutorial.toml": "tutorial"}
GOLD_NAMED: Final = 3


class _Hand(NamedTuple):
    name: str = "(hand edit)"
    role: str = "manager"


BY_HAND: Final = _Hand()
"""Whoever changed the files in a text editor."""


def subject(file: str) -> str:
    """Name a whole file as the subject of an action."""
    return f"file/{file}"


@contextmanager
def recording(tx: Transaction, actor: Acting) -> Iterator[None]:
    """Record what a block changes by loading a new version. Each setting and each gold is a subject of its own.

    :raises CollisionError: as `History.record` does. An edit by hand came before any form, so it collides with none.
    """
    version = tx.versions["config"]
    files, settings, gold = configs.files(tx._db, version), configs.settings(tx._db, version), tx.history.gold()
    yield
    if files is None or settings is None:
        return
    # A comparison of the files would show a new name as one label removed and another added.
    told = {"labels": [part for change in LabelHistory(tx).changes(version) for part in change.describe()]}
    with having_seen(None) if actor is BY_HAND else nullcontext():
        for name in sorted({*files, *tx.config.files} - {PROJECT_FILE}):
            if (old := files.get(name, "")) != (new := tx.config.files.get(name, "")):
                kind = KINDS.get(name, "settings")
                changes = "; ".join(told.get(kind) or _changes(name, old, new)) if name in KINDS else ""
                what = f"the {kind}" if name in KINDS else name
                tx.history.record(actor, kind, f"Edited {what}{changes and ': '}{changes}.", subject(name))
        _record_settings(tx, actor, settings)
        _record_gold(tx, actor, gold)


def _record_settings(tx: Transaction, actor: Acting, before: Mapping[str, Any]) -> None:
    """A plugin's text may be a secret, so only the name of such a setting is recorded."""
    after = configs.settings(tx._db, tx.versions["config"]) or {}
    added = {name for name in after.keys() - before.keys() if name.endswith(".enabled")}
    gone = {name for name in before.keys() - after.keys() if name.endswith(".enabled")}
    differing = {name for name in before.keys() & after.keys() if before[name] != after[name] and name[0] != "("}

    def words(name: str) -> str:
        values = before.get(name), after.get(name)
        if "." in name and not all(isinstance(value, int | float | None) for value in values):
            return name
        return "{} from {} to {}".format(name, *map(_value, values))

    if changed := sorted(added | gone | differing):
        text = f"Changed {'; '.join(map(words, changed))}."
        tx.history.record(actor, "settings", text, *(f"setting/{name}" for name in changed))


def _record_gold(tx: Transaction, actor: Acting, before: Mapping[int, tuple[str, str]]) -> None:
    after = tx.history.gold()
    verbs = {
        "added": after.keys() - before.keys(),
        "changed": {number for number in before.keys() & after.keys() if before[number] != after[number]},
        "removed": before.keys() - after.keys(),
    }

    def words(verb: str, numbers: set[int]) -> str:
        if len(numbers) > GOLD_NAMED:
            return f"{verb} {len(numbers):,} gold"
        return "; ".join(f"{verb} gold {number}{_fields(before, after, number)}" for number in sorted(numbers))

    if text := "; ".join(words(verb, numbers) for verb, numbers in verbs.items() if numbers):
        subjects = (f"gold/{number}" for numbers in verbs.values() for number in sorted(numbers))
        tx.history.record(actor, "gold", f"{text[0].upper()}{text[1:]}.", *subjects)


def _fields(before: Mapping[int, tuple[str, str]], after: Mapping[int, tuple[str, str]], number: int) -> str:
    """Say what is new in a gold that was changed."""
    if number not in before or number not in after:
        return ""
    changes = ", ".join(_differences(parse(before[number][0]), parse(after[number][0])))
    return changes and f" ({changes})"


def _changes(name: str, old: str, new: str) -> list[str]:
    try:
        return list(_differences(parse_toml(old, name), parse_toml(new, name)))
    except InputError:  # a labelling config is no TOML
        return []


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for key in {**old, **new}:
        was, now = old.get(key), new.get(key)
        if was == now:
            continue
        if (entries := _by_name(was or [])) is not None and (others := _by_name(now or [])) is not None:
            yield from (f"added {quoted(name)}" for name in others if name not in entries)
            yield from (f"removed {quoted(name)}" for name in entries if name not in others)
            for name in (name for name in others if name in entries and entries[name] != others[name]):
                yield f"in {quoted(name)}, {', '.join(_differences(entries[name], others[name]))}"
            if entries == others and entries:
                yield f"reordered the {key}"
        elif isinstance(now, dict) or (isinstance(now, list) and any(isinstance(one, dict) for one in now)):
            yield f"changed the {key}"
        else:
            yield f"set {key} to {_value(now)}"


def _by_name(entries: object) -> dict[str, Mapping[str, Any]] | None:
    """Key a list of labels or pages by name or title, or give None for any other value."""
    if not isinstance(entries, Sequence) or not all(isinstance(one, dict) for one in entries):
        return None
    named = {one.get("name") or one.get("title"): one for one in entries}
    return named if len(named) == len(entries) and None not in named else None


def _value(value: object) -> str:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    if value in (None, ""):
        return "nothing"
    return quoted(value) if isinstance(value, str) else str(value).lower()
