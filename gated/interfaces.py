"""Fits a message's advice to the interface in which it will be read.

A message gives its cause in words that are true everywhere, and takes any mend that names a command, an option or
a page from `advice`. The choice is made when the message is written, so it lasts through any wrapping or joining.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Final, Literal

VARIABLE: Final = "GATED_INTERFACE"  # tells a command that the console started it

_interface: Final[ContextVar[str]] = ContextVar("interface")


def advice(*, command: str, console: str) -> str:
    """Give the words for whoever will read them: `command` on the command line and in scripts, else `console`.

    Call it where the message is made, and not when a module is imported.
    """
    return console if _interface.get(os.environ.get(VARIABLE)) == "console" else command


@contextmanager
def read_in(interface: Literal["command", "console"]) -> Iterator[None]:
    """Write the messages of a block for one interface."""
    token = _interface.set(interface)
    try:
        yield
    finally:
        _interface.reset(token)
