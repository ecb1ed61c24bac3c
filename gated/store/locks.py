"""Locks on files, which end with the process that holds them."""

from __future__ import annotations

import fcntl
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO


def lock(file: BinaryIO, *, shared: bool = False, wait: bool = False) -> bool:
    """Lock an open file, and say whether that worked. It does not if someone else has it and we do not `wait`."""
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True


def hold(stack: ExitStack, path: Path, wait: bool = False) -> bool:
    """Lock a file for as long as the stack lasts, and say whether that worked."""
    return lock(stack.enter_context(path.open("ab")), wait=wait)
