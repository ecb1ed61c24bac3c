"""Collects what goes wrong in a conformance check, so that one run tells of all of it."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from gated.errors import GatedError, PluginError


def require(condition: object, otherwise: str) -> None:
    """Raise PluginError with these words unless the condition holds."""
    if not condition:
        raise PluginError(otherwise)


class Faults:
    """The distinct faults so far, each with the step in which it was first met."""

    def __init__(self) -> None:
        self._steps: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._steps)

    @contextmanager
    def of(self, step: str) -> Iterator[None]:
        """Note an exception in the block as a fault of this step, and go on after the block."""
        try:
            yield
        except GatedError as error:
            self._steps.setdefault(str(error), step)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            self._steps.setdefault(f"{error!r} in {frame.name} ({frame.filename}, line {frame.lineno})", step)

    def raise_any(self, subject: str) -> None:
        """Raise PluginError with every fault, if there is one."""
        lines = "".join(f"\n- {step}: {fault}" for fault, step in self._steps.items())
        require(not self, f"{subject} does not conform.{lines}")
