"""The right answer to each question in a simulation, and how hard it is. The engine is told neither."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from gated.engine.transaction import Transaction
from gated.errors import AnswerError, InputError
from gated.models import Answer, Record
from gated.simulation.guessing import ShownQuestion
from gated.store.database import fingerprint
from gated.template import Stage


class Truth(NamedTuple):
    """`hardness` runs evenly from 0 to 1 over the questions. `lure` is the mistake that people share."""

    answer: Answer
    hardness: float
    lure: Answer


class Truths:
    """An item's answer is its own if it has one, or that of a `labelled` item like it. Otherwise it is made up."""

    def __init__(self, tx: Transaction, seed: int, labelled: Iterable[Record] = ()) -> None:
        self.template, self.seed = tx.config.template, seed
        self._labelled = {fingerprint(self.template.content(record)): record for record in labelled}
        self._gold = {name: [gold.expected for gold in tx.gold.pool(name).values()] for name in tx.config.stages}
        self._made: dict[tuple[int, str], Truth] = {}

    def of(self, record: Record, stage: Stage) -> Truth:
        """Give the truth of an item in a stage. It does not depend on what was asked before."""
        digest = fingerprint(self.template.content(record))
        if (digest, stage.name) not in self._made:
            rng = random.Random(fingerprint([self.seed, digest, stage.name]))
            question = ShownQuestion(stage, stage.names, self.template.view(record, stage), self.examples(stage))
            answer = self._given(record, stage)
            if answer is None:
                answer = self._given(self._labelled.get(digest, {}), stage)
            if answer is None:
                answer = rng.choice(question.examples) if question.examples else _made_up(question, rng)
            self._made[digest, stage.name] = Truth(answer, rng.random(), question.slip(rng, answer))
        return self._made[digest, stage.name]

    def commonest(self, stage: Stage) -> Answer:
        """Give the answer that is right most often, going by a stage's gold, or None if that cannot be told."""
        if stage.shape.has_regions and stage.shape.allow_none and self._gold[stage.name]:
            return []
        return max(self.examples(stage), key=self._gold[stage.name].count, default=None)

    def examples(self, stage: Stage) -> Sequence[Answer]:
        """List the answers of a stage's gold, unless they mark regions and so mean nothing for another item."""
        return () if stage.shape.has_regions else self._gold[stage.name]

    def _given(self, record: Record, stage: Stage) -> Answer:
        if record.get(self.template.answer_field_of(record)) is not None:
            with suppress(ValueError, AnswerError):  # labels from another scheme
                return self.template.expected(self.template.parse_gold(record), stage)
        return None


def _made_up(question: ShownQuestion, rng: random.Random) -> Answer:
    if (guess := question.guess(rng)) is None:
        raise InputError(
            f"No answer can be made up for the stage {question.stage.name}. "
            "Add gold or items with their answers, or give its control a `guess` method."
        )
    return question.vary(rng, guess)
