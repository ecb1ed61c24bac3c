"""How a worker's answers are divided into batches, for the plugins that pay, check or limit by the batch."""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from typing import Final, NamedTuple

from gated import Config, Worker, hookspec

DEFAULT_SIZE: Final = 20


class Batches(NamedTuple):
    """Each batch has `size` answers, hidden gold included. A worker does at most `limit` batches; 0 is no limit."""

    size: int
    limit: int

    def position(self, worker: Worker) -> tuple[int, int]:
        """Count the batches that a worker has finished, and their answers in the one after them."""
        return divmod(worker.answered, self.size)

    def batch_of(self, number: int) -> int:
        """Say which batch, from 1, holds a worker's answer of this number."""
        return (number - 1) // self.size + 1

    def is_complete(self, worker: Worker) -> bool:
        """Say whether a worker has answered every batch that they may do."""
        return 0 < self.limit <= self.position(worker)[0]


@hookspec(firstresult=True)
def batch_plan(config: Config) -> Batches | None:
    """Say how work is divided into batches. It is asked once for each version of the settings."""


def plan(config: Config) -> Batches:
    """Give the batches of a project. If no plugin plans them, there is no limit, and `batches.size` still counts."""
    return config.derived(_ask)


def _ask(config: Config) -> Batches:
    return config.hook.batch_plan(config=config) or Batches(config.values().get("batches.size", DEFAULT_SIZE), 0)
