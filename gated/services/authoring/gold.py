"""The manager's work on gold. Every change goes to the project's gold file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

from pydantic import BaseModel

from gated.engine.items import fingerprint
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.models import Answer, Record
from gated.project import Project
from gated.services.editing import editing
from gated.store.database import parse
from gated.template import Stage, Template

LEAST_FAILURES: Final = 2
FAILED_SHARE: Final = 0.4


class Fared(BaseModel):
    """How a gold fared with good workers: those who get most of their other gold right."""

    asked: int = 0
    failed: int = 0


class Entry(NamedTuple):
    """A gold that is in use, or set aside with a `flag`."""

    id: int
    record: Record
    origin: str
    shown: int
    flag: str | None


def entries(tx: Transaction) -> list[Entry]:
    """List the gold, newest first."""
    rows = tx.db.all("SELECT id, data, origin, shown, flag FROM gold WHERE retired = 0 ORDER BY id DESC")
    return [Entry(number, parse(data), *rest) for number, data, *rest in rows]


def find(tx: Transaction, gold: int) -> Entry | None:
    """Read one gold."""
    row = tx.db.one("SELECT data, origin, shown, flag FROM gold WHERE id = :gold AND retired = 0", gold=gold)
    return Entry(gold, parse(row[0]), *row[1:]) if row else None


def coverage(tx: Transaction) -> dict[str, Counter[str]]:
    """Count, by each label's title, the gold that has it, for each origin."""
    holders: dict[str, dict[int, str]] = {}
    for stage in tx.config.stages.values():
        titles = {option.name: option.title for option in stage.options if stage.checked and not option.abstains}
        for title in titles.values():
            holders.setdefault(title, {})
        for gold in tx.gold.pool(stage.name).values():
            for name in gold.labels & titles.keys():
                holders[titles[name]][gold.id] = gold.origin
    return {title: Counter(origins.values()) for title, origins in holders.items()}


def doubtful(every: Sequence[Entry], fared: Mapping[int, Fared]) -> list[Entry]:
    """Pick the gold that is set aside or that good workers often fail, the worst first."""

    def failures(entry: Entry) -> float:
        own = fared.get(entry.id)
        return own.failed / own.asked if own and own.failed >= LEAST_FAILURES else 0

    return sorted((e for e in every if e.flag or failures(e) >= FAILED_SHARE), key=failures, reverse=True)


def answers(tx: Transaction, gold: int) -> list[tuple[Stage, Answer, int]]:
    """Count the different answers that a gold was given, the commonest first."""
    rows = tx.db.all(
        """SELECT stage, value, COUNT(*) FROM steps JOIN answers ON answers.id = steps.answer
           WHERE gold = :gold AND gold IS NOT NULL GROUP BY stage, value ORDER BY COUNT(*) DESC LIMIT 8""",
        gold=gold,
    )
    return [(tx.config.stages[stage], parse(value), count) for stage, value, count in rows]


def save(project: Project, record: Record, replacing: Entry | None = None, *, overwrite: bool = True) -> int:
    """Add a gold, or put it in the place of another, and give its id. A new answer rescores everyone.

    :param overwrite: false refuses a question that another gold asks already.
    """
    template = project.config.template
    digest = _digest(template, record)
    with editing(project) as files:
        gold = files.gold()
        reworded = [replacing] if replacing and _digest(template, replacing.record) != digest else []
        if not overwrite and digest in gold and (reworded or not replacing):
            raise InputError("Another gold asks this very question. Find it on the Teaching page, and edit that one.")
        promoted = _drop(template, gold, reworded)
        files.set_gold([*gold.values(), record])
    with project.write() as tx:
        for number in promoted:
            tx.gold.retire(number)
        # An item that the manager had decided follows its gold from now on.
        if tx.db.run(
            "UPDATE items SET verdict_by = 'gold' WHERE digest = :digest AND verdict_by = 'manager'", digest=digest
        ):
            tx.gold.link_items(every=True)
        return int(tx.db.value("SELECT id FROM gold WHERE digest = :digest", digest=digest))


def remove(project: Project, *unwanted: Entry) -> None:
    """Stop asking and scoring some gold."""
    with editing(project) as files:
        gold = files.gold()
        promoted = _drop(project.config.template, gold, unwanted)
        files.set_gold(gold.values())
    with project.write() as tx:
        for number in promoted:
            tx.gold.retire(number)


def remove_starters(project: Project) -> int:
    """Remove the public starter gold, and count it."""
    with project.read() as tx:
        starters = [entry for entry in entries(tx) if entry.origin == "starter"]
    if not starters:
        raise InputError("The project has no starter gold.")
    remove(project, *starters)
    return len(starters)


def _digest(template: Template, record: Record) -> int:
    return fingerprint(template.content(record))


def _drop(template: Template, in_file: dict[int, Record], unwanted: Sequence[Entry]) -> list[int]:
    """Take gold out of the file's, and give the ids of the rest: promoted gold, which is only in the store."""
    return [entry.id for entry in unwanted if not in_file.pop(_digest(template, entry.record), None)]
