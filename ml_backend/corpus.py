"""Sorts a project's items, gold and tutorial by what the model may do with each."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gated import Answer, History, Record, Transaction, fingerprint, results
from gi_plugins.teaching._lessons import lessons
from gi_plugins.voters.casting import MODELS
from ml_backend import live
from ml_backend.bindings import Binding, SpanBinding, binding_of
from ml_backend.examples import Example, Item, Part
from ml_backend.settings import Retraining


class Unscored(NamedTuple):
    """An item to score. `number` is None for a gold, and `begun` says that it has some of its votes.

    Its `record` is kept only for another backend, which is sent what a worker sees.
    """

    digest: int
    item: Item
    record: Record | None
    number: int | None = None
    begun: bool = False


@dataclass
class Corpus:
    """What a retraining reads. Nothing that it trains on has a held-out text.

    :param known: gold and practice. A gold's text is in no voted or distant example, so a fold can leave it out wholly.
    :param labelled: the other settled items.
    :param voted: model voters' answers, which a label overrules. The items in `distant` have neither.
    :param tests: the settled items of the held-out share, whose open ones are `reserved`.
    """

    binding: Binding
    known: list[Example] = field(default_factory=list)
    labelled: list[Example] = field(default_factory=list)
    distant: list[Example] = field(default_factory=list)
    voted: list[Example] = field(default_factory=list)
    tests: list[Unscored] = field(default_factory=list)
    truths: list[tuple[Part, ...]] = field(default_factory=list)
    pool: list[Unscored] = field(default_factory=list)
    reserved: list[Unscored] = field(default_factory=list)
    gold: list[Unscored] = field(default_factory=list)


def gather(tx: Transaction, settings: Retraining) -> Corpus:
    """Read a project's corpus. Where there are too many of something, the same random ones are kept each time."""
    binding, answer_field = binding_of(tx.config), tx.config.template.answer_field
    corpus, voted = Corpus(binding), _model_answers(tx, binding) if settings.start else {}

    def unscored(record: Record, number: int | None = None, begun: bool = False) -> Unscored:
        kept = record if settings.backend_url else None
        return Unscored(live.digest(tx, record), binding.item(record), kept, number, begun)

    corpus.gold = [unscored(record) for record in filter(binding.covers, History(tx).gold_records())]
    gold_texts = {question.item.passage for question in corpus.gold}
    given = _known(tx, binding) if settings.start else ()
    known = {one.item.digest: one for one in given if not settings.holds_out(one.item.passage)}
    unlearnt = {question.item.passage for question in corpus.gold if question.item.digest not in known}
    corpus.known = list(known.values())

    for number, record, status, fields in results(tx):
        if not binding.covers(record):
            continue
        item = binding.item(record)
        held_out = settings.holds_out(item.passage)
        if status == "open":
            (corpus.reserved if held_out else corpus.pool).append(unscored(record, number, fields["votes"] > 0))
        if status == "settled" and held_out:
            corpus.tests.append(unscored(record))
            corpus.truths.append(binding.parts(fields[answer_field]))
        elif status == "settled" and item.digest not in known and item.passage not in unlearnt:
            corpus.labelled.append(Example(item, binding.parts(fields[answer_field])))
            corpus.voted += [Example(item, voted[number])] if number in voted else []
        elif status != "settled" and not held_out and item.passage not in gold_texts:
            if number in voted:
                corpus.voted.append(Example(item, voted[number]))
            elif (distant := binding.distant(record)) is not None:
                corpus.distant.append(Example(item, distant))

    corpus.pool = heapq.nsmallest(settings.most_scored, corpus.pool, _scoring_order)
    corpus.reserved = heapq.nsmallest(settings.most_scored, corpus.reserved, _scoring_order)
    corpus.distant = heapq.nsmallest(settings.most_distant, corpus.distant, lambda e: fingerprint(e.item.names))
    corpus.voted = heapq.nsmallest(settings.most_distant, corpus.voted, lambda e: e.item.digest)
    return corpus


def _known(tx: Transaction, binding: Binding) -> Iterator[Example]:
    """Give the practice, and then the gold in use. Practice in marking only some of the labels is left out."""
    template, records = tx.config.template, []
    labels = {option.name for option in binding.options}
    offered: defaultdict[int, set[str]] = defaultdict(set)
    practice = [one for course in tx.config.derived(lessons).values() for one in course if one.record]
    for lesson in practice:
        offered[fingerprint(lesson.record)].update(lesson.options)
    for lesson in practice:
        if lesson.record and (not isinstance(binding, SpanBinding) or offered[fingerprint(lesson.record)] >= labels):
            records.append(lesson.record)
    records += {
        number: one.record for stage in tx.config.stages for number, one in tx.gold.pool(stage).items()
    }.values()
    for record in filter(binding.covers, records):
        if verdict := template.verdict(record):
            yield Example(binding.item(record), binding.parts(verdict[template.answer_field]))


def _model_answers(tx: Transaction, binding: Binding) -> dict[int, tuple[Part, ...]]:
    """Give each item the commonest answer of the model voters that answered it in all its stages."""
    if not (models := set(MODELS.get(tx))):
        return {}
    items = {task: item for task, item, _ in History(tx).voted_tasks()}
    votes: defaultdict[int, defaultdict[int, dict[str, Answer]]] = defaultdict(lambda: defaultdict(dict))
    for stage in tx.config.stages.values():
        for vote in tx.votes.of_stage(stage.name):
            if vote.worker in models and vote.task in items and not stage.abstains(vote.value):
                votes[items[vote.task]][vote.worker][stage.name] = vote.value
    template, answers = tx.config.template, {}
    for item, by_model in votes.items():
        if (record := tx.items.record(item)) and binding.covers(record):
            whole = (own for own in by_model.values() if own.keys() >= set(template.place(record)))
            counts = Counter(
                tuple(sorted({part for one in own.values() for part in binding.parts(one)})) for own in whole
            )
            for parts, _ in counts.most_common(1):
                if binding.is_label(parts):
                    answers[item] = parts
    return answers


def _scoring_order(question: Unscored) -> tuple[bool, int]:
    return not question.begun, question.digest
