"""Ends a process when its parent is killed, so that none is left holding a port. This is also gunicorn's config."""

from __future__ import annotations

import ctypes
import signal
import sys
from typing import Final

PR_SET_PDEATHSIG: Final = 1
PRCTL: Final = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def end_with_parent(how: signal.Signals) -> None:
    """Have Linux send this process a signal when its parent ends, even by kill -9."""
    if PRCTL:
        PRCTL(PR_SET_PDEATHSIG, how)


def post_fork(arbiter: object, worker: object) -> None:
    """Run in each of gunicorn's workers, which would otherwise go on for seconds without their arbiter."""
    end_with_parent(signal.SIGKILL)
