"""Makes up well-formed answers of every shape: guesses, and near misses of a right answer."""

from __future__ import annotations

import random
import re
import string
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Final

from gated.errors import AnswerError
from gated.models import Answer, Record
from gated.template import Stage

TRIES: Final = 20
EVERYDAY_WORDS: Final = (
    "please could you now today tomorrow soon again for me us the a my our some more next last first "
    "find show tell give make need want help with about near after before morning evening home work"
)


@dataclass(frozen=True, slots=True)
class Question:
    """A question as a worker sees it."""

    stage: Stage
    options: Sequence[str]
    data: Record

    def guess(self, rng: random.Random) -> Answer:
        """Answer without reading."""
        if self.stage.shape.kind == "text":
            return " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(4))
        return self._first_valid(lambda: self._parts(rng, rng.choice((0, 1, 1, 1, 1, 2))), [])

    def plausible(self, rng: random.Random) -> Answer:
        """Make up an answer that could be the right one."""
        if self.stage.shape.kind == "text":
            return " ".join(rng.sample(EVERYDAY_WORDS.split(), 8))
        return self.guess(rng)

    def slip(self, rng: random.Random, right: Answer) -> Answer:
        """Get an answer nearly right: drop a part of it, add one, or do both."""
        if self.stage.shape.kind == "text":
            return self.guess(rng)

        def change() -> Answer:
            drop, add = rng.choice(((1, 0), (0, 1), (1, 1)))
            return rng.sample(right, max(0, len(right) - drop)) + self._parts(rng, add)

        return self._first_valid(change, right, unlike=right)

    def without(self, rng: random.Random, right: Answer, label: str) -> Answer:
        """Answer as one who never sees where a label applies."""
        if label not in self.stage.shape.labels(right):
            return right
        rest = self.stage.shape.restrict(right, [name for name in self.options if name != label])
        return self._first_valid(lambda: rest, self.slip(rng, right))

    def _parts(self, rng: random.Random, count: int) -> list[object]:
        labels = rng.choices(self.options, k=count)
        if self.stage.shape.kind != "spans":
            return list(labels)
        words = rng.choices(list(re.finditer(r"\S+", self.data["text"])), k=count)
        return [{"start": w.start(), "end": w.end(), "label": label} for w, label in zip(words, labels, strict=True)]

    def _first_valid(self, make: Callable[[], object], otherwise: Answer, unlike: Answer = None) -> Answer:
        for _ in range(TRIES):
            with suppress(AnswerError):
                if (answer := self.stage.shape.clean(make(), self.options, self.data)) != unlike:
                    return answer
        return otherwise
