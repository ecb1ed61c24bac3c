"""What the two protocols have in common: a question goes out, and a reply comes back to be checked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import httpx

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
    """A call that failed.

    :param billed: whether the endpoint may have done the work, as after a timeout.
    :param of_request: whether the fault may lie with this one request, as when an item is too long.
    :param wait: the least seconds before another attempt, or None if that would fail too.
    """

    def __init__(
        self, message: str, *, billed: bool = False, of_request: bool = False, wait: float | None = None
    ) -> None:
        super().__init__(message)
        self.billed, self.of_request, self.wait = billed, of_request, wait

    @classmethod
    def of_status(cls, message: str, response: httpx.Response) -> Self:
        """Describe a reply whose status is an error."""
        status, after = response.status_code, response.headers.get("Retry-After", "")
        wait = (float(after) if after.isdecimal() else 0) if status in (408, 429) or status >= 500 else None
        return cls(message, billed=status == 504, of_request=status in (400, 413, 422, 500), wait=wait)

    @classmethod
    def of_transport(cls, error: BaseException) -> Self:
        """Describe a call that got no reply."""
        reached = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
        return cls(str(error) or repr(error), billed=reached, wait=0)


class Client(Protocol):
    """Asks one endpoint the questions of one stage. `tries` is how often it may answer one."""

    tries: int

    def request(self, view: Record, refused: Sequence[Refused]) -> Record:
        """Write the request about what a worker would see. Equal requests share a cached reply."""

    def send(self, request: Record) -> tuple[Reply, float | None]:
        """Make one attempt, and give the reply with its cost in cents if that is known, or raise CallError."""

    def read(self, text: str, view: Record) -> Answer:
        """Give the clean answer in a reply, or raise AnswerError."""

    def close(self) -> None:
        """Close the connections."""
