"""What the crowd gets wrong most, where the right answer is known, and the way from such an item to practice."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Final, NamedTuple

from gated.config.starters import TUTORIAL_FILE
from gated.engine.transaction import Transaction
from gated.errors import AnswerError, InputError
from gated.models import Answer, Record
from gated.project import Project
from gated.services import figures
from gated.services.actors import Actor
from gated.services.authoring import tutorial
from gated.services.editing import editing
from gated.services.pilot import deciding, teaching
from gated.services.pilot.records import BY_EXPERT, PilotRecords
from gated.services.questions import ItemView
from gated.store.corpus import CorpusQueries
from gated.store.database import fingerprint
from gated.store.history import History
from gated.store.pilot import PilotQueries
from gated.template import Stage

MOST_ITEMS: Final = 200
"""How many of the items that people have labelled outright are looked at."""


class Misreading(NamedTuple):
    """A question that workers `missed` in so many of the times that it was `asked` in a stage.

    :param key: names it in a form or a command: `gold-N` or `item-N`.
    :param wrong: the commonest wrong answer.
    :param items: the corpus items that ask it.
    """

    key: str
    question: ItemView
    stage: Stage
    expected: Answer
    wrong: Answer
    missed: int
    asked: int
    items: Sequence[int]


def misreadings(tx: Transaction, actor: Actor) -> list[Misreading]:
    """List the gold, and the items that a person has labelled, that workers got wrong: the most missed first."""
    actor.require("expert", "viewer")
    template, found = tx.config.template, dict[str, Misreading]()
    practised = {fingerprint(template.content(one)) for own in tx.hook.own_items(config=tx.config) for one in own}
    expert = tx.workers.find(actor.name) if actor.role == "expert" else None
    blind = {item for items in tx.hook.blind_items(tx=tx, expert=expert) for item in items} if expert else set()
    for one in sorted([*_on_gold(tx), *_on_items(tx)], key=lambda one: (-one.missed, one.asked)):
        if blind.isdisjoint(one.items) and fingerprint(template.content(one.question.record)) not in practised:
            found.setdefault(one.key, one)
    return list(found.values())


def confusions(found: Iterable[Misreading]) -> list[tuple[str, int]]:
    """Sum the misses by what each question's commonest mistake does to its labels, in words. The most come first."""
    counts = Counter[str]()
    for one in found:
        right, wrong = (one.stage.shape.labels(answer) for answer in (one.expected, one.wrong))
        lost, added = _titles(one.stage, right - wrong), _titles(one.stage, wrong - right)
        if lost or added:
            words = f"{lost} taken for {added}" if lost and added else f"{lost} left out" if lost else f"{added} added"
            counts[words] += one.missed
    return counts.most_common()


def practise(project: Project, key: str, explanation: str | None = None, *, actor: Actor) -> str:
    """Add a misread question to the tutorial, and say what that did. With its answer public, it stops being gold.

    :param explanation: None keeps the one that it has.
    :raises InputError: if that would leave too little gold to check workers.
    """
    actor.require("expert")
    with editing(project, actor=actor) as files:
        with project.write() as tx:
            if not (found := next((one for one in misreadings(tx, actor) if one.key == key), None)):
                raise InputError("That is not among the misread questions. It may be practice already.")
            record = {name: value for name, value in found.question.record.items() if name != "starter"}
            record |= {} if explanation is None else {"explanation": deciding.checked(explanation)}
            (digest,), gold = files.by_question([record]), files.gold()
            pooled = (one for name in tx.config.stages for one in tx.gold.pool(name).values())
            in_use = {one.id for one in pooled if digest in files.by_question([one.record])}
            if shortage := teaching.shortage_without(tx, in_use):
                why = shortage if actor.role == "manager" else "Too little would be left to check workers."
                raise InputError(f"This gold cannot be spared for practice. {why}")
        pages = tutorial.pages(project.config)
        teaching.add_practice(project.config, pages, teaching.MISREAD, [record], catch_up=True)
        files[TUTORIAL_FILE] = tutorial.written(files[TUTORIAL_FILE], pages)
        if gold.pop(digest, None):
            files.set_gold(gold.values())
    with project.write() as tx:
        for number in in_use:
            tx.gold.retire(number)
        for item in found.items:  # it had its label from the gold, and nobody should be paid for it now
            if CorpusQueries(tx).direct_label(item).by is None:
                tx.items.adjudicate(item, tx.config.template.verdict(record), BY_EXPERT)
            if (case := PilotRecords(tx).case(item)) and case.entry.used:
                case.entry.used, case.entry.explanation = "practice", record.get("explanation") or ""
                PilotRecords(tx).save(case)
    figures.note_gold_change(project)
    return "It is now practice, for newcomers and for those at work" + (", and no longer gold." if in_use else ".")


def _on_gold(tx: Transaction) -> Iterator[Misreading]:
    """Score first tries at gold. Promoted gold is left out, since the crowd labelled it."""
    for stage in tx.config.stages.values():
        pool, tries = tx.gold.pool(stage.name), defaultdict[int, list[tuple[Answer, Sequence[str]]]](list)
        for answer in History(tx).first_tries(stage.name):
            if answer.gold and answer.gold in pool and pool[answer.gold].origin != "promoted":
                tries[answer.gold].append((answer.value, answer.options))
        for number, given in tries.items():
            gold = pool[number]
            items = CorpusQueries(tx).duplicates(gold.item) if gold.item else []
            yield from _judged(tx, f"gold-{number}", gold.record, stage, given, items)


def _on_items(tx: Transaction) -> Iterator[Misreading]:
    corpus, template = CorpusQueries(tx), tx.config.template
    workers = {worker.id for worker in tx.workers.all()}
    for stored in PilotQueries(tx).items(PilotQueries(tx).outvoted(MOST_ITEMS)):
        try:
            field = template.answer_field_of(stored.record)
            record = template.parse_gold(
                stored.record | {field: (corpus.direct_label(stored.item).fields or {})[field]}
            )
        except (KeyError, ValueError, AnswerError):
            continue
        votes = [one for one in corpus.answers(stored.item) if one.worker in workers and one.status == "counted"]
        for stage in (tx.config.stages[name] for name in {vote.stage for vote in votes} & tx.config.stages.keys()):
            given = [(vote.value, stage.names) for vote in votes if vote.stage == stage.name]
            yield from _judged(tx, f"item-{stored.item}", record, stage, given, [stored.item])


def _judged(
    tx: Transaction,
    key: str,
    record: Record,
    stage: Stage,
    given: Sequence[tuple[Answer, Sequence[str]]],
    items: Sequence[int],
) -> Iterator[Misreading]:
    """Give a question's misreading in a stage, if any of these answers, each with its options, is wrong."""
    shape, expected = stage.shape, tx.config.template.expected(record, stage) if stage.checked else None
    answers = [(value, options) for value, options in given if expected is not None and not stage.abstains(value)]
    if wrong := [value for value, options in answers if not shape.is_right(value, expected, options)]:
        counts = Counter(map(shape.to_cell, wrong))
        commonest = max(wrong, key=lambda value: counts[shape.to_cell(value)])
        question = ItemView(tx.config.template, record)
        yield Misreading(key, question, stage, expected, commonest, len(wrong), len(answers), items)


def _titles(stage: Stage, names: frozenset[str]) -> str:
    return " and ".join(f"“{option.title}”" for option in stage.among([*names]))
