"""Queries for the manager's list of gold."""

from __future__ import annotations

from collections import Counter
from typing import Final, NamedTuple

from gated.models import Answer, Record
from gated.store.database import dump, parse
from gated.store.label_history import LabelHistory
from gated.store.queries import Queries

_SELECT: Final = "SELECT id, data, origin, shown, flag FROM gold WHERE retired = 0"


class GoldEntry(NamedTuple):
    """A gold that is in use, or set aside with a `flag`. `shown` counts the times that it was asked."""

    id: int
    record: Record
    origin: str
    shown: int
    flag: str | None


class GoldEntryQueries(Queries):
    """Retired gold is left out."""

    def all(self) -> list[GoldEntry]:
        """List the gold, newest first."""
        return self._read(f"{_SELECT} ORDER BY id DESC")

    def first(self) -> GoldEntry | None:
        """Read the oldest gold."""
        return next(iter(self._read(f"{_SELECT} ORDER BY id LIMIT 1")), None)

    def get(self, gold: int) -> GoldEntry | None:
        """Read one gold."""
        return next(iter(self._read(f"{_SELECT} AND id = :gold", gold=gold)), None)

    def of_item(self, item: int) -> GoldEntry | None:
        """Find the gold that looks the same to workers as a corpus item."""
        sql = f"{_SELECT} AND digest = (SELECT digest FROM items WHERE id = :item)"
        return next(iter(self._read(sql, item=item)), None)

    def id_of(self, digest: int) -> int:
        """Give the id of the gold with this content, which must exist."""
        return int(self._db.value("SELECT id FROM gold WHERE digest = :digest", digest=digest))

    def answers(self, gold: int, most: int) -> list[tuple[str, Answer, int]]:
        """Give the commonest answers to a gold, each with its stage and the times that it was given."""
        rows = self._db.all(
            """SELECT stage, value, config, COUNT(*) FROM steps JOIN answers ON answers.id = steps.answer
               WHERE gold = :gold AND gold IS NOT NULL GROUP BY stage, value, config""",
            gold=gold,
        )
        labels, counts = LabelHistory(self._tx), Counter[tuple[str, str | None]]()
        for stage, value, version, count in rows:
            if (answer := labels.carried(version, self._tx.config.stages[stage], parse(value))) is not None:
                counts[stage, dump(answer)] += count
        return [(stage, parse(value), count) for (stage, value), count in counts.most_common(most)]

    def _read(self, sql: str, **parameters: int) -> list[GoldEntry]:
        return [GoldEntry(number, parse(data), *rest) for number, data, *rest in self._db.all(sql, **parameters)]
