"""Grows the pilot's sample one item at a time, from a random part of the corpus."""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import Final

from gated import PilotCase, PilotRecords, Record, Template, Transaction, parse_toml
from gi_plugins.pilot.search import Label, Search
from gi_plugins.pilot.similarity import Candidate

POOL: Final = 4000
"""How many items are searched, so that an expert waits no longer in a large corpus."""


class Pool:
    """The items among which the sample is picked, no two of which ask the same question."""

    def __init__(self, tx: Transaction, cases: Sequence[PilotCase]) -> None:
        template, numbers, asked = tx.config.template, tx.items.numbers(), {case.item for case in cases}
        drawn = random.Random(len(numbers)).sample(numbers, min(POOL, len(numbers)))
        stored = PilotRecords(tx).items(sorted({*drawn, *asked}))
        fit = {one.digest: one for one in stored if not one.adjudicator and _is_fit(template, one.record)}
        kept = list((fit | {one.digest: one for one in stored if one.item in asked}).values())
        self.edition: Final = tx.items.edition()
        self.items: Final = [one.item for one in kept]
        self.rows: Final = {item: row for row, item in enumerate(self.items)}
        candidates = [Candidate.of(one.record, template.text(template.content(one.record))) for one in kept]
        self.search: Final = Search(candidates, labels(tx)) if candidates else None


def grow(tx: Transaction, cases: Sequence[PilotCase], per_label: int) -> int | None:
    """Add to the sample the item that is likeliest to be of use, and give its number, or None if none is left."""
    pool: Pool | None = tx.cache.get(Pool)
    if pool is None or pool.edition != tx.items.edition() or any(case.item not in pool.rows for case in cases):
        pool = tx.cache[Pool] = Pool(tx, cases)
    asked = {pool.rows[case.item]: case.given_labels if case.answers else None for case in cases}
    guessed = tx.hook.guessed_labels(tx=tx, items=pool.items) or {}
    guesses, pilot, barred = {pool.rows[item]: names for item, names in guessed.items()}, PilotRecords(tx), set[int]()
    while pool.search and (row := pool.search.pick(asked, per_label, tx.rng, guesses, barred)) is not None:
        for stored in pilot.items([pool.items[row]]):
            if not stored.adjudicator:  # it may have got a label since the pool was drawn
                pilot.add(stored, cases[-1].entry.place + 1 if cases else 1)
                return stored.item
        barred.add(row)
    return None


def labels(tx: Transaction) -> list[Label]:
    """Describe the labels that an item's answer can have, with the types that labels.toml lets each one take."""
    table = parse_toml(tx.config.files.get("labels.toml", ""), "labels.toml")
    listed = (entry for value in table.values() if isinstance(value, list) for entry in value)
    types = {
        entry.get("name"): {key.removesuffix("_types"): names for key, names in entry.items() if key.endswith("_types")}
        for entry in listed
        if isinstance(entry, dict)
    }
    return [
        Label(option.name, f"{option.name} {option.title} {option.definition}", types.get(option.name, {}))
        for option in PilotRecords(tx).options()
    ]


def _is_fit(template: Template, record: Record) -> bool:
    """Say whether workers would be asked an item, and it has a right answer."""
    question = template.question(record)
    return (question.checked or question.shape.has_right_answer) and bool(template.place(record))
