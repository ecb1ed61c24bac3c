"""Distant supervision (Mintz et al. 2009): every pair that names a fact's two entities gets that fact's relation."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from typing import Final, TypeAlias, cast

from gated import (
    History,
    ImportRequest,
    InputError,
    Project,
    Record,
    StateValue,
    Transaction,
    fingerprint,
    parse_rows,
    read_rows,
)
from ml_backend.examples import Pair, plain_name, relation_namer
from ml_backend.tables import FACTS, ROWS_PER_WRITE, chunks
from task_templates.relations.pairs import is_pair
from task_templates.relations.task import Relations

OURS: Final = "facts"
NAME_CHARACTERS: Final = 500
COLUMNS: Final = ("subject", "relation", "object")
SOURCE: Final = "distant_from"
"""Marks the `distant` fields that are ours to change. One that came with an item is left alone."""

VERSION: Final = StateValue("facts", "version", int, 0)
"""Rises whenever facts are imported."""
_Inputs: TypeAlias = tuple[int, float, int | None]
_LABELLED: Final = StateValue[_Inputs | None]("facts", "labelled", _Inputs, None)
"""The version of the facts, the share of negatives and a digest of the items' edition when they were last labelled."""


def import_facts(project: Project, request: ImportRequest) -> str:
    """Store the facts whose relation is one of the project's, and say how many they were."""
    options = cast(Relations, project.config.template).options
    ours = relation_namer(options)
    facts, others = set(), Counter[str]()
    rows = (row for path in request.paths for row in read_rows(path, COLUMNS, request.columns))
    for subject, relation, target in parse_rows(rows, _fact):
        if name := ours(relation):
            facts.add((plain_name(subject), plain_name(target), name))
        else:
            others[relation] += 1
    named = ", ".join(name for name, _ in others.most_common(5))
    if not facts:
        wanted = ", ".join(option.name for option in options)
        raise InputError(f"No fact has a relation of the project's ({wanted}). The files have: {named or 'no rows'}.")

    if request.replace:
        with project.write() as tx:
            tx.tables.execute(FACTS.delete())
    for chunk in chunks(sorted(facts)):
        with project.write() as tx:
            tx.tables.insert_new(FACTS, [dict(zip(FACTS.c.keys(), fact, strict=True)) for fact in chunk])
            VERSION.set(tx, VERSION.get(tx) + 1)
    skipped = f"; {others.total():,} rows have other relations, such as {named}" if others else ""
    return f"Imported {len(facts):,} facts{skipped}."


def label_items(project: Project, negatives: float) -> str:
    """Bring distant labels up to date if there are facts and anything has changed, and say what they come to.

    :param negatives: how many bags with no fact are labelled as unrelated, for each bag with one.
    """
    with project.read() as tx:
        newest = [record["id"] for record in History(tx).newest_items(1)]  # a label may add items
        inputs = VERSION.get(tx), negatives, fingerprint([tx.items.edition(), newest])
        if not inputs[0] or inputs == _LABELLED.get(tx):
            return ""
        changes, summary = _changes(tx, negatives)
    for chunk in chunks(changes):
        with project.write() as tx:
            for item, labels in chunk:
                if record := tx.items.record(item):
                    rest = {name: value for name, value in record.items() if name not in ("distant", SOURCE)}
                    tx.items.update(item, rest if labels is None else rest | {"distant": labels, SOURCE: OURS})
    with project.write() as tx:
        _LABELLED.set(tx, inputs)
    return summary


def _fact(fields: Record) -> list[str]:
    for name in COLUMNS:
        if not isinstance(fields.get(name), str | int) or not str(fields[name]).strip():
            raise ValueError(f"it has no `{name}`. Its fields are: {', '.join(fields)}")
        if len(str(fields[name])) > NAME_CHARACTERS:
            raise ValueError(f"its {name} is longer than {NAME_CHARACTERS} characters")
    return [str(fields[name]).strip() for name in COLUMNS]


def _changes(tx: Transaction, negatives: float) -> tuple[list[tuple[int, list[str] | None]], str]:
    """List the items whose distant label is to change, and describe the result."""
    bags: dict[tuple[str, str], list[tuple[int, list[str] | None]]] = defaultdict(list)
    own = 0
    for item, record in tx.items.all():
        if not is_pair(record):  # a sentence whose entities are to be marked
            continue
        if record.get("distant") is None or record.get(SOURCE) == OURS:
            bags[Pair.of(record).names].append((item, record.get("distant")))
        else:
            own += 1

    labels: dict[tuple[str, str], list[str]] = defaultdict(list)
    subjects, mirrored = set(), set()
    every_fact = FACTS.select().order_by(*FACTS.c).execution_options(yield_per=ROWS_PER_WRITE)
    for fact in tx.tables.execute(every_fact):
        subject, target = fact.subject, fact.object
        subjects.add(subject)
        if (subject, target) in bags:
            labels[subject, target].append(fact.relation)
        if (target, subject) in bags:
            mirrored.add((target, subject))
    related, matched = len(labels), sum(len(bags[names]) for names in labels)
    # Silence about a subject that the facts do know is better evidence, and a fact may hold both ways round.
    unrelated = heapq.nsmallest(
        round(related * negatives),
        bags.keys() - labels.keys() - mirrored,
        key=lambda names: (names[0] not in subjects, fingerprint(names)),
    )
    labels |= {names: [] for names in unrelated}

    changes = [(item, labels.get(names)) for names in bags for item, old in bags[names] if old != labels.get(names)]
    sampled = sum(len(bags[names]) for names in unrelated)
    summary = f"{matched:,} items in {related:,} bags match a fact, and {sampled:,} are sampled as negatives."
    return changes, summary + (f" {own:,} keep the distant label that they came with." if own else "")
