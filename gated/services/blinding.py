"""What the console keeps from an expert, so that their answers in a pilot or an audit stay blind.

An audit may ask for any item that has a label from votes, or will get one. So an expert sees only the items that the
votes have left undecided, and those that a person has decided. Plugins hide more through `blind_items`.
"""

from __future__ import annotations

from gated.engine.labels import results
from gated.engine.transaction import Transaction
from gated.services.actors import Actor, NotAllowedError
from gated.store.corpus import CorpusQueries
from gated.store.gold_entries import GoldEntry, GoldEntryQueries
from gated.store.items import DECISIONS


def blind_items(tx: Transaction, actor: Actor) -> set[int]:
    """Give the items that an expert is still to answer blind: those that plugins name, and the one in hand."""
    if actor.role != "expert" or not (expert := tx.workers.find(actor.name)):
        return set()
    found = {item for items in tx.hook.blind_items(tx=tx, expert=expert) for item in items}
    step = tx.assignments.get(expert.step) if expert.step else None
    if step and step.state == "open" and (item := tx.items.find(str(tx.assignments.record(step).get("id")))):
        found.add(item)
    return found


def require_visible(tx: Transaction, item: int, actor: Actor) -> None:
    """Raise NotAllowedError unless someone may see an item's votes and its label."""
    actor.require("expert", "viewer")
    if actor.role != "expert":
        return
    is_decided = CorpusQueries(tx).direct_label(item).by in (*DECISIONS, "gold")
    is_open = is_decided or "unresolved" in [one.status for one in results(tx, item)]
    if not is_open or item in blind_items(tx, actor):
        raise NotAllowedError("You may be asked to answer this item blind, so it is not shown to you here.")


def visible_gold(tx: Transaction, actor: Actor) -> list[GoldEntry]:
    """List the gold whose answers someone may see, newest first."""
    actor.require("expert", "viewer")
    hidden = _blind_gold(tx, actor)
    return [entry for entry in GoldEntryQueries(tx).all() if entry.id not in hidden]


def gold(tx: Transaction, number: int, actor: Actor) -> GoldEntry | None:
    """Read one gold, if there is one that this person may see."""
    actor.require("expert", "viewer")
    return None if number in _blind_gold(tx, actor) else GoldEntryQueries(tx).get(number)


def blind_subjects(tx: Transaction, actor: Actor) -> set[str]:
    """Name the subjects whose actions in the history could give an answer away."""
    items = {f"{kind}/{item}" for item in blind_items(tx, actor) for kind in ("item", "pilot")}
    return items | {f"gold/{number}" for number in _blind_gold(tx, actor)}


def _blind_gold(tx: Transaction, actor: Actor) -> set[int]:
    return {entry.id for item in blind_items(tx, actor) if (entry := GoldEntryQueries(tx).of_item(item))}
