"""What is kept about a worker whose page runs ahead of the server: held steps, and a provisional answer.

A held step is issued before it is needed, so that the page can show it the moment that the one before is submitted.
A provisional answer has been reviewed and is on disk, but is no answer yet, so that the worker can take it back.
Scripts that call `Project.next_step` and `Project.answer` have neither.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Final

from gated import limits
from gated.plugins.state import StateMap, WorkerState

PROVISIONAL_SECONDS: Final = 2 * limits.TAKE_BACK_SECONDS
DEADLINES: Final = StateMap("provisional", float)
"""For each worker who has a provisional answer, the time from which it can no longer be taken back."""


@dataclass
class Draw:
    """The `seed` of the random choices about the step for a worker's answer of this `number`, counted from 1.

    Plugins may be asked about that step more than once. With one seed they draw the same each time, so that
    nothing which they do by chance becomes rarer or commoner.
    """

    number: int
    seed: int


@dataclass
class Held(Draw):
    """A held step, by its `token`. It holds for one version of the project's files, `config`."""

    token: int
    config: int


@dataclass
class Provisional:
    """An answer to the step with this `token`, which took so many `seconds`. `browser` is for `turn.browser`."""

    token: int
    value: Any
    seconds: float
    browser: dict[str, Any] | None


@dataclass
class Line(WorkerState, name="line"):
    """A worker's `held` steps and `provisional` answer.

    :param blocked: the place at which plugins want something other than more work, such as a page.
    :param since: when the worker gave their last answer, if their page said. It showed the held step no sooner.
    """

    held: list[Held] = field(default_factory=list)
    provisional: Provisional | None = None
    blocked: Draw | None = None
    since: float | None = None

    def at(self, number: int) -> Held | None:
        """Find the step that is held for the answer of this number."""
        return next((held for held in self.held if held.number == number), None)

    def is_blocked(self, number: int) -> bool:
        """Say whether something other than work comes before the answer of this number."""
        return self.blocked is not None and self.blocked.number <= number
