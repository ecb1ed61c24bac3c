"""What the two protocols have in common: a question goes out, and a reply comes back to be checked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from gated import Answer, GatedError, Record


class Reply(NamedTuple):
    """What an endpoint said, as text, and the confidence that goes with it, if any."""

    text: str
    confidence: float | None = None


class Refused(NamedTuple):
    """An earlier reply to the same question, and why it was no answer."""

    text: str
    why: str


class CallError(GatedError):
    """A call that failed after its retries.

    :param billed: whether the endpoint may have done the work, as after a timeout.
    :param of_request: whether the fault may lie with this one request, as when an item is too long.
    """

    def __init__(self, message: str, *, billed: bool = False, of_request: bool = False) -> None:
        super().__init__(message)
        self.billed, self.of_request = billed, of_request


class Client(Protocol):
    """Asks one endpoint the questions of one stage. `tries` is how often it may answer one."""

    tries: int

    def request(self, view: Record, refused: Sequence[Refused]) -> Record:
        """Write the request about what a worker would see. Equal requests share a cached reply."""

    def send(self, request: Record) -> tuple[Reply, float | None]:
        """Make the call, and give the reply with its cost in cents, if that is known. Raise CallError if it fails."""

    def read(self, text: str, view: Record) -> Answer:
        """Give the clean answer in a reply, or raise AnswerError."""

    def close(self) -> None:
        """Close the connections."""
