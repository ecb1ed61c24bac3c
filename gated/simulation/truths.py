"""The right answer to each question in a simulation, and how hard it is. The engine is told neither."""

from __future__ import annotations

import random
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from gated.engine.items import fingerprint
from gated.engine.transaction import Transaction
from gated.errors import AnswerError
from gated.models import Answer, Record
from gated.simulation.guessing import Question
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
            question = Question(stage, stage.names, self.template.view(record, stage))
            answer = self._given(record, stage)
            if answer is None:
                answer = self._given(self._labelled.get(digest, {}), stage)
            if answer is None:
                like_gold = stage.shape.kind in ("single", "multiple") and self._gold[stage.name]
                answer = rng.choice(like_gold) if like_gold else question.plausible(rng)
            self._made[digest, stage.name] = Truth(answer, rng.random(), question.slip(rng, answer))
        return self._made[digest, stage.name]

    def commonest(self, stage: Stage) -> Answer:
        """Give the answer that a stage's gold has most often, or None if it has no gold."""
        return max(self._gold[stage.name], key=self._gold[stage.name].count, default=None)

    def _given(self, record: Record, stage: Stage) -> Answer:
        if record.get(self.template.answer_field) is not None:
            with suppress(ValueError, AnswerError):  # labels from another scheme
                return self.template.expected(self.template.parse_gold(record), stage)
        return None
