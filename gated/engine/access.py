"""Whether a voter's links and cookies still hold. It is kept with the voter, so checking it costs no query."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

from gated.models import Worker
from gated.plugins.state import WorkerState

NAME: Final = "access"


@dataclass
class Access(WorkerState, name=NAME):
    """Only credentials that carry this `nonce` hold. Revoking draws a new one, and none is signed while `revoked`."""

    nonce: str = ""
    revoked: bool = False


def access_of(worker: Worker) -> Access:
    """Read a voter's access, without adding to the state of one who was never revoked."""
    return Access.of(worker) if NAME in worker.state else Access()
