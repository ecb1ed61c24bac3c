"""Queries on the history: one row for each thing that someone did."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final, NamedTuple

from gated.store.database import dump, parse
from gated.store.queries import Queries

COLUMNS: Final = ("id", "created", "actor", "role", "kind", "text", "subjects")
SELECT: Final = f"SELECT {', '.join(COLUMNS)} FROM actions"


class Action(NamedTuple):
    """What an `actor` with a `role` did, in words. `kind` is its topic, and `subjects` names the things it changed."""

    id: int
    created: float
    actor: str
    role: str
    kind: str
    text: str
    subjects: list[str]


class Search(NamedTuple):
    """The actions that have one of these `kinds` and one of these `actors`."""

    kinds: Sequence[str]
    actors: Sequence[str]

    def where(self) -> tuple[str, dict[str, str]]:
        """Give the condition and its parameters."""
        kinds = {f"kind{place}": kind for place, kind in enumerate(self.kinds)}
        actors = {f"actor{place}": actor for place, actor in enumerate(self.actors)}
        lists = (", ".join(f":{name}" for name in names) or "NULL" for names in (kinds, actors))
        return "WHERE kind IN ({}) AND actor IN ({})".format(*lists), kinds | actors


class ActionQueries(Queries):
    """Rows are only added, in the order of commit. Erasure alone rewrites them."""

    def last(self) -> int:
        """Give the id of the latest action, or 0."""
        return int(self._db.value("SELECT MAX(id) FROM actions") or 0)

    def since(self, action: int = 0) -> Iterator[Action]:
        """Read the actions after one, oldest first."""
        return map(_action, self._db.stream(f"{SELECT} WHERE id > :id ORDER BY id", id=action))

    def find(self, search: Search, start: int, most: int) -> list[Action]:
        """Read some of the actions that match, newest first."""
        where, values = search.where()
        sql = f"{SELECT} {where} ORDER BY id DESC LIMIT :most OFFSET :start"
        return list(map(_action, self._db.all(sql, most=most, start=start, **values)))

    def count(self, search: Search) -> int:
        """Count the actions that match."""
        where, values = search.where()
        return int(self._db.value(f"SELECT COUNT(*) FROM actions {where}", **values))

    def kinds_and_actors(self) -> list[tuple[str, str]]:
        """List each kind of action with each person who has done one."""
        return self._db.all("SELECT DISTINCT kind, actor FROM actions")

    def last_on(self, subject: str) -> Action | None:
        """Read the latest action on a subject, which must have no `%` or `_` in it."""
        row = self._db.one(f"{SELECT} WHERE subjects LIKE :pattern ORDER BY id DESC LIMIT 1", pattern=f'%"{subject}"%')
        return _action(row) if row else None

    def gold(self) -> dict[int, tuple[str, str]]:
        """Read the JSON and the origin of each gold in use, to tell what an edit changed."""
        rows = self._db.all("SELECT id, data, origin FROM gold WHERE retired = 0")
        return {number: (data, origin) for number, data, origin in rows}

    def reword(self, texts: Mapping[int, str]) -> None:
        """Rewrite the text of these actions."""
        rows = [{"id": action, "text": text} for action, text in texts.items()]
        self._db.many("UPDATE actions SET text = :text WHERE id = :id", rows)

    def rename(self, actor: str, role: str, name: str) -> None:
        """Put another name on all that one person did."""
        sql = "UPDATE actions SET actor = :name WHERE actor = :actor AND role = :role"
        self._db.run(sql, actor=actor, role=role, name=name)

    def replace_all(self, actions: Sequence[Action]) -> None:
        """Make these the whole history, under their own ids."""
        self._db.run("DELETE FROM actions")
        self._db.insert("actions", COLUMNS, [(*action[:-1], dump(action.subjects)) for action in actions])

    def _add(self, actor: str, role: str, kind: str, text: str, subjects: Sequence[str]) -> int:
        sql = """INSERT INTO actions (created, actor, role, kind, text, subjects)
                 VALUES (:now, :actor, :role, :kind, :text, :subjects) RETURNING id"""
        number: int = self._db.value(
            sql, now=self._tx.now, actor=actor, role=role, kind=kind, text=text, subjects=dump(list(subjects))
        )
        return number


def _action(row: Sequence[Any]) -> Action:
    return Action._make([*row[:-1], parse(row[-1])])
