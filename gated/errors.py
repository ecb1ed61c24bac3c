"""The failures that a user can mend. Each message names the cause and the mend."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gated.interfaces import advice

if TYPE_CHECKING:
    from pydantic import ValidationError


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
