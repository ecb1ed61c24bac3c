"""Managers' and experts' work on gold. Every change goes to the project's gold file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Final

from pydantic import BaseModel

from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.models import Answer, Record
from gated.project import Project
from gated.services.actors import Actor
from gated.services.editing import editing
from gated.store.corpus import CorpusQueries
from gated.store.database import fingerprint
from gated.store.gold_entries import GoldEntry, GoldEntryQueries
from gated.template import Stage, Template

LEAST_FAILURES: Final = 2
FAILED_SHARE: Final = 0.4
ANSWERS_LISTED: Final = 8


class GoldOutcome(BaseModel):
    """How often a gold was asked of good workers, and failed. Good are those who get most of their other gold right."""

    asked: int = 0
    failed: int = 0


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


def doubtful(every: Sequence[GoldEntry], outcomes: Mapping[int, GoldOutcome]) -> list[GoldEntry]:
    """Pick the gold that is set aside or that good workers often fail, the worst first."""

    def failures(entry: GoldEntry) -> float:
        own = outcomes.get(entry.id)
        return own.failed / own.asked if own and own.failed >= LEAST_FAILURES else 0

    return sorted((e for e in every if e.flag or failures(e) >= FAILED_SHARE), key=failures, reverse=True)


def answers(tx: Transaction, gold: int) -> list[tuple[Stage, Answer, int]]:
    """Count the different answers that a gold was given, the commonest first."""
    given = GoldEntryQueries(tx).answers(gold, ANSWERS_LISTED)
    return [(tx.config.stages[stage], value, count) for stage, value, count in given]


def save(
    project: Project, record: Record, replacing: GoldEntry | None = None, *, overwrite: bool = True, actor: Actor
) -> int:
    """Add a gold, or put it in the place of another, and give its id. A new answer rescores everyone.

    :param overwrite: false refuses a question that another gold asks already.
    """
    actor.require("expert")
    template = project.config.template
    digest = _digest(template, record)
    with editing(project, actor=actor) as files:
        require_unchanged(project, *([replacing.id] if replacing else []))
        gold = files.gold()
        reworded = [replacing] if replacing and _digest(template, replacing.record) != digest else []
        if not overwrite and digest in gold and (reworded or not replacing):
            raise InputError("Another gold asks this very question. Find it on the Teaching page, and edit that one.")
        promoted = _drop(template, gold, reworded)
        files.set_gold([*gold.values(), record])
    with project.write() as tx:
        _retire(tx, promoted, actor)
        # An item that the manager had decided follows its gold from now on.
        if CorpusQueries(tx).follow_gold(digest):
            tx.gold.link_items(every=True)
        return GoldEntryQueries(tx).id_of(digest)


def remove(project: Project, *unwanted: GoldEntry, actor: Actor) -> None:
    """Stop asking and scoring some gold."""
    actor.require("expert")
    with editing(project, actor=actor) as files:
        require_unchanged(project, *(entry.id for entry in unwanted))
        gold = files.gold()
        promoted = _drop(project.config.template, gold, unwanted)
        files.set_gold(gold.values())
    with project.write() as tx:
        _retire(tx, promoted, actor)


def keep(project: Project, gold: int, *, actor: Actor) -> None:
    """Use a gold again that was set aside."""
    actor.require("expert")
    with project.write() as tx:
        tx.gold.flag(gold, None)
        tx.history.record(actor, "gold", f"Put gold {gold} back in use.", f"gold/{gold}")


def require_unchanged(project: Project, *gold: int) -> None:
    """Raise CollisionError if someone has changed or removed one of these since the form in hand was opened."""
    with project.read() as tx:
        tx.history.check(*(f"gold/{number}" for number in gold))


def remove_starters(project: Project, *, actor: Actor) -> int:
    """Remove the public starter gold, and count it."""
    actor.require()
    with project.read() as tx:
        starters = [entry for entry in GoldEntryQueries(tx).all() if entry.origin == "starter"]
    if not starters:
        raise InputError("The project has no starter gold.")
    remove(project, *starters, actor=actor)
    return len(starters)


def _retire(tx: Transaction, promoted: Sequence[int], actor: Actor) -> None:
    for number in promoted:
        tx.gold.retire(number)
        tx.history.record(actor, "gold", f"Removed gold {number}, which votes had made.", f"gold/{number}")


def _digest(template: Template, record: Record) -> int:
    return fingerprint(template.content(record))


def _drop(template: Template, in_file: dict[int, Record], unwanted: Sequence[GoldEntry]) -> list[int]:
    """Take gold out of the file's, and give the ids of the rest: promoted gold, which is only in the store."""
    return [entry.id for entry in unwanted if not in_file.pop(_digest(template, entry.record), None)]
