"""Makes up well-formed answers, from the guesses and mistakes that a question's control proposes."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Final

from gated.errors import AnswerError
from gated.models import Answer, Record
from gated.template import Stage

TRIES: Final = 20


@dataclass(frozen=True, slots=True)
class ShownQuestion:
    """A question as a worker sees it. `examples` are answers to fall back on if the control cannot guess."""

    stage: Stage
    options: Sequence[str]
    data: Record
    examples: Sequence[Answer] = ()

    def guess(self, rng: random.Random) -> Answer:
        """Answer without reading. Give None if no answer can be made up."""
        guess = self._first_valid(lambda: self.stage.shape.guess(rng, self.options, self.data))
        return rng.choice(self.examples) if guess is None and self.examples else guess

    def vary(self, rng: random.Random, right: Answer) -> Answer:
        """Give the right answer as a careful worker would."""
        varied = self._first_valid(lambda: self.stage.shape.vary(rng, right, self.options, self.data))
        return right if varied is None else varied

    def slip(self, rng: random.Random, right: Answer) -> Answer:
        """Make the mistake of a worker who tries, if one can be made."""
        shape = self.stage.shape
        wrong = self._first_valid(lambda: shape.slip(rng, right, self.options, self.data), unlike=right)
        if wrong is None:
            return rng.choice([other for other in self.examples if not shape.agree(other, right)] or [right])
        return wrong

    def without(self, rng: random.Random, right: Answer, label: str) -> Answer:
        """Answer as one who never sees where a label applies."""
        rest = self.stage.shape.restrict(right, [name for name in self.options if name != label])
        answer = self._first_valid(lambda: rest, unlike=right)
        return self.slip(rng, right) if answer is None else answer

    def _first_valid(self, make: Callable[[], object], unlike: Answer = None) -> Answer:
        """Give the first value that the control accepts and that does not agree with `unlike`, or None."""
        shape = self.stage.shape
        for _ in range(TRIES):
            if (value := make()) is None:
                break
            with suppress(AnswerError):
                answer = shape.clean(value, self.options, self.data)
                if unlike is None or not shape.agree(answer, unlike):
                    return answer
        return None
