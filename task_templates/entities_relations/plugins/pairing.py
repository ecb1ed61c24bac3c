"""Makes pairs of a sentence's entities as soon as they settle, and keeps the pairs in step with later changes.

That is done in the transaction that labels the sentence, so a crash leaves both or neither.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Final, cast

from gated import (
    Config,
    Exporter,
    History,
    InputError,
    Job,
    PluginSettings,
    Project,
    Record,
    Stage,
    StateMap,
    StateValue,
    Task,
    Transaction,
    Turn,
    WorkerState,
    exported,
    hookimpl,
    results,
    setting,
    up_to_date,
)
from task_templates.entities_relations.task import ENTITIES, EntitiesRelations
from task_templates.relations.pairs import ROLES, is_pair

PAIRS: Final = StateMap("pairing/pairs", list[str])
"""The ids of each sentence's pairs, by the sentence's id."""
FOLLOWED: Final = StateValue("pairing", "types", str, "")
"""The relations' types when all sentences were last paired."""
SENTENCES_PER_WRITE: Final = 50


class Settings(PluginSettings):
    stay: int = setting(20, "The sentences that a worker marks in a row, before going on to pairs.", ge=1)
    likely: float = setting(
        0.2, "Pairs with a lower chance of a relation wait until no sentence is left to mark.", ge=0, le=1
    )


@dataclass
class Stay(WorkerState, name="pairing"):
    """A worker marks sentences `until` they have given so many answers."""

    until: int = 0


@hookimpl
def check_config(config: Config) -> None:
    if not isinstance(config.template, EntitiesRelations):
        raise InputError("pairing needs the template entities-relations. Set pairing.enabled = false.")


@hookimpl
def task_decided(tx: Transaction, task: Task) -> None:
    if task.stage == ENTITIES:
        _follow(tx, task.item)


@hookimpl
def item_adjudicated(tx: Transaction, item: int) -> None:
    _follow(tx, item)


@hookimpl
def item_removed(tx: Transaction, record: Record) -> None:
    if not is_pair(record):
        _replace_pairs(tx, record["id"], {})
        PAIRS.set(tx, record["id"], None)


@hookimpl
def items_to_come(tx: Transaction) -> float:
    """Expect as many pairs of each open sentence as the settled ones gave on average."""
    counts = [len(pairs) for pairs in PAIRS.all(tx).values()]
    return fmean(counts or [0]) * History(tx).count_tasks("open", ENTITIES)


@hookimpl
def choose_stage(turn: Turn) -> Stage | None:
    relations, tagging = turn.config.template.stages
    settings, state, answered = turn.settings(Settings), Stay.of(turn.worker), turn.worker.answered
    if not turn.peek(tagging):
        return relations
    if answered >= state.until:
        if pair := turn.peek(relations):
            chance = turn.tx.tasks.priority(pair.id)
            if chance is None or chance >= settings.likely or pair.votes:
                return relations
        state.until = answered + settings.stay
    return tagging


@hookimpl
def exporters() -> dict[str, Exporter]:
    return {ENTITIES: _export}


@hookimpl
def jobs() -> list[Job]:
    return [Job("pairing", _follow_new_types, 30)]


def _export(project: Project) -> Iterator[Record]:
    """Each sentence whose entities are settled, with its spans."""
    with up_to_date(project) as tx:
        for result in results(tx):
            if result.status == "settled" and not is_pair(result.record):
                yield exported(tx.config.template, result)


def _follow_new_types(project: Project) -> None:
    """Pair every sentence again after a change in the types that the relations take."""
    with project.read() as tx:
        relations = cast(EntitiesRelations, tx.config.template).set.relations
        types = str(sorted((one.subject_types, one.object_types) for one in relations))
        if types == FOLLOWED.get(tx):
            return
        items = [item for key in PAIRS.all(tx) if (item := tx.items.find(key))]
    for start in range(0, len(items), SENTENCES_PER_WRITE):
        with project.write() as tx:
            for item in items[start : start + SENTENCES_PER_WRITE]:
                _follow(tx, item)
    with project.write() as tx:
        FOLLOWED.set(tx, types)


def _follow(tx: Transaction, item: int) -> None:
    """Make a sentence's pairs match its entities. A pair whose two spans stay keeps its votes and its label."""
    for _, sentence, adjudication, _, tasks in list(tx.items.with_tasks(item)):
        if is_pair(sentence) or (spans := _spans(adjudication, tasks)) is None:
            return
        pairs = cast(EntitiesRelations, tx.config.template).pairs_of(sentence, spans)
        _replace_pairs(tx, sentence["id"], {pair["id"]: pair for pair in pairs})


def _replace_pairs(tx: Transaction, sentence: str, wanted: dict[str, Record]) -> None:
    """Leave a sentence with the `wanted` pairs, by their ids, and any that were labelled outright."""
    earlier = PAIRS.get(tx, sentence, list[str]())
    PAIRS.set(tx, sentence, list(wanted))
    for key in earlier:
        pair = wanted.pop(key, None)
        if not (number := tx.items.find(key)):  # the manager removed it
            continue
        if pair:
            tx.items.update(number, tx.items.record(number) | {role: pair[role] for role in ROLES})
        elif tx.items.needing_votes(number):
            tx.items.remove(number)
    if added := tx.items.spawn(list(wanted.values())):
        tx.hook.pairs_added(tx=tx, items=added)


def _spans(adjudication: Record | None, tasks: list[Task]) -> list[Record] | None:
    """Give a sentence's entities or, if it is left to the manager, those that are agreed. None while it is open."""
    if adjudication is not None:
        return list(adjudication["spans"])
    if not tasks or tasks[0].state == "open":
        return None
    return list(tasks[0].label if tasks[0].state == "settled" else tasks[0].detail.get("agreed", ()))
