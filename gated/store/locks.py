"""Locks on files, which end with the process that holds them."""

from __future__ import annotations

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

_this_thread = threading.local()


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


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Wait to be the only one who reads or changes a project's files. A thread that has the lock may take it again.

    Take it before a write transaction, never inside one.
    """
    held, place = vars(_this_thread).setdefault("folders", set()), folder.resolve()
    if place in held or not place.is_dir():
        yield
        return
    descriptor = os.open(place, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        held.add(place)
        yield
    finally:
        held.discard(place)
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # a child forked meanwhile would otherwise keep it
        os.close(descriptor)
