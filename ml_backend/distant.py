"""Distant supervision (Mintz et al. 2009): every pair that names a fact's two entities gets that fact's relation."""

from __future__ import annotations

import contextlib
import functools
import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Final, cast

from gated import ImportRequest, InputError, Option, Project, Record, Transaction, fingerprint, parse_rows, read_rows
from ml_backend.examples import Pair, plain_name
from ml_backend.live import chunks
from ml_backend.plugins.facts import Settings
from task_templates.relations.task import Relations
from task_templates.shared.label_sets import known_labels

OWNER: Final = "facts"
NAME_CHARACTERS: Final = 500
COLUMNS: Final = ("subject", "relation", "object")
SOURCE: Final = "distant_from"
"""Marks the `distant` fields that are ours to change. One that came with an item is left alone."""


def import_facts(project: Project, request: ImportRequest) -> str:
    """Store the facts whose relation is one of the project's, and label the items by all the facts there are."""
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
            tx.db.run("DELETE FROM facts")
    for chunk in chunks(sorted(facts)):
        with project.write() as tx:
            tx.db.many(
                "INSERT INTO facts VALUES (:subject, :object, :relation) ON CONFLICT DO NOTHING",
                ({"subject": subject, "object": target, "relation": name} for subject, target, name in chunk),
            )
            tx.notes.set(OWNER, "version", tx.notes.get(OWNER, "version", 0) + 1)
    skipped = f"; {others.total():,} rows have other relations, such as {named}" if others else ""
    return f"Imported {len(facts):,} facts{skipped}. {label_new_items(project)}"


def label_new_items(project: Project) -> str:
    """Bring distant labels up to date if there are facts and anything has changed, and say what they come to."""
    with project.read() as tx:
        version = tx.notes.get(OWNER, "version")
        inputs = [version, tx.config.settings(Settings).negatives, tx.db.value("SELECT MAX(id) FROM items")]
        if not version or inputs == tx.notes.get(OWNER, "labelled"):
            return ""
        changes, summary = _changes(tx)
    for chunk in chunks(changes):
        with project.write() as tx:
            for item, labels in chunk:
                if record := tx.items.record(item):
                    rest = {name: value for name, value in record.items() if name not in ("distant", SOURCE)}
                    tx.items.update(item, rest if labels is None else rest | {"distant": labels, SOURCE: OWNER})
    with project.write() as tx:
        tx.notes.set(OWNER, "labelled", inputs)
    return summary


def distant_items(project: Project) -> Iterator[Record]:
    """Give the items that have a distant label, for `gated train --distant`."""
    label_new_items(project)
    with project.read() as tx:
        yield from (record for _, record in tx.items.all() if record.get("distant") is not None)


def relation_namer(options: tuple[Option, ...]) -> Callable[[str], str | None]:
    """Make a function that gives the project's name for a relation, however it is spelled, or None if it has none."""

    @functools.cache
    def ours(relation: str) -> str | None:
        with contextlib.suppress(ValueError, IndexError):
            return known_labels([relation], options)[0]
        return None

    return ours


def _fact(fields: Record) -> list[str]:
    for name in COLUMNS:
        if not isinstance(fields.get(name), str | int) or not str(fields[name]).strip():
            raise ValueError(f"it has no `{name}`. Its fields are: {', '.join(fields)}")
        if len(str(fields[name])) > NAME_CHARACTERS:
            raise ValueError(f"its {name} is longer than {NAME_CHARACTERS} characters")
    return [str(fields[name]).strip() for name in COLUMNS]


def _changes(tx: Transaction) -> tuple[list[tuple[int, list[str] | None]], str]:
    """List the items whose distant label is to change, and describe the result."""
    bags: dict[tuple[str, str], list[tuple[int, list[str] | None]]] = defaultdict(list)
    own = 0
    for item, record in tx.items.all():
        if record.get("distant") is None or record.get(SOURCE) == OWNER:
            bags[Pair.of(record).names].append((item, record.get("distant")))
        else:
            own += 1

    labels: dict[tuple[str, str], list[str]] = defaultdict(list)
    subjects, mirrored = set(), set()
    for subject, target, relation in tx.db.stream("SELECT * FROM facts ORDER BY subject, object, relation"):
        subjects.add(subject)
        if (subject, target) in bags:
            labels[subject, target].append(relation)
        if (target, subject) in bags:
            mirrored.add((target, subject))
    related, matched = len(labels), sum(len(bags[names]) for names in labels)
    # Silence about a subject that the facts do know is better evidence, and a fact may hold both ways round.
    unrelated = heapq.nsmallest(
        round(related * tx.config.settings(Settings).negatives),
        bags.keys() - labels.keys() - mirrored,
        key=lambda names: (names[0] not in subjects, fingerprint(names)),
    )
    labels |= {names: [] for names in unrelated}

    changes = [(item, labels.get(names)) for names in bags for item, old in bags[names] if old != labels.get(names)]
    negatives = sum(len(bags[names]) for names in unrelated)
    summary = f"{matched:,} items in {related:,} bags match a fact, and {negatives:,} are sampled as negatives."
    return changes, summary + (f" {own:,} keep the distant label that they came with." if own else "")
