"""The failures that a user can mend. Each message names the cause and the mend.

A message gives its cause in words that are true everywhere, and takes any mend that names a command, an option or
a page from `advice`. The choice is made when the message is written, so it lasts through any wrapping or joining.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Final, Literal, TypeAlias

if TYPE_CHECKING:
    from pydantic import ValidationError

Interface: TypeAlias = Literal["command", "console", "api"]

_interface: Final[ContextVar[Interface]] = ContextVar("interface", default="command")


class GatedError(Exception):
    """A failure that the command line and the console show as one plain message."""


class InputError(GatedError):
    """A file, a row or a setting cannot be used."""


class AnswerError(GatedError):
    """An answer does not fit its question. The message is written for the worker."""


class UnknownStepError(GatedError):
    """The worker was never shown a step with that id."""


class UnknownWorkerError(GatedError):
    """A link or a cookie is missing or wrong, or its worker was erased."""


class StudioError(GatedError):
    """Label Studio cannot be started, reached or understood."""


class StoreError(GatedError):
    """The database cannot be reached, written or understood."""


class PluginError(GatedError):
    """A plugin raised an exception."""


def explain(error: ValidationError, prefix: str = "") -> str:
    """Put pydantic's findings on one line, each under its dotted name."""
    findings = []
    for finding in error.errors(include_url=False):
        name = ".".join(str(part) for part in (prefix, *finding["loc"]) if part != "")
        message = finding["msg"].removeprefix("Value error, ")
        if finding["type"] == "string_pattern_mismatch":
            message = advice(command=message, console=f"“{finding['input']}” does not have the form that this needs")
        findings.append(f"{name}: {message}" if name else message)
    return "; ".join(findings)


def advice(*, command: str, console: str, api: str | None = None) -> str:
    """Give the words for whoever will read them: `command` on the command line and in scripts, else `console`.

    A caller of the REST API gets `api` or, where the mend is not one that a request can make, `command`.
    Call it where the message is made, and not when a module is imported.
    """
    return {"command": command, "console": console, "api": command if api is None else api}[current_interface()]


def current_interface() -> Interface:
    """Say whom messages are being written for."""
    return _interface.get()


@contextmanager
def read_in(interface: Interface) -> Iterator[None]:
    """Write the messages of a block for one interface."""
    token = _interface.set(interface)
    try:
        yield
    finally:
        _interface.reset(token)
