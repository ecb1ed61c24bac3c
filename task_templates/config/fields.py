"""One control as a part of a config: its labels under names that no other control has, and its heading."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import Final

from gated import Answer, Option, TagControl

PASS: Final = 0.75
"""Controls differ in how near is near enough, so a config puts their scores on one scale, with this as its limit."""

JUST_UNDER: Final = PASS - 1e-6


class Field:
    """A label keeps its own name, unless another control has it too. Then it is `control: label`."""

    def __init__(self, control: TagControl, shared: Set[str], alone: bool) -> None:
        self.control = control
        self.names = [option.name for option in control.options]
        self.title = "" if alone or control.has_regions else control.name.replace("_", " ")
        self.outer = {name: f"{control.name}: {name}" if name in shared else name for name in self.names}
        self.inner = {outer: name for name, outer in self.outer.items()}
        self._shared = shared

    @classmethod
    def of_all(cls, controls: Sequence[TagControl]) -> list[Field]:
        """Make a field of each of a config's controls."""
        counts = Counter(option.name for control in controls for option in control.options)
        counts.update(control.name for control in controls if len(controls) > 1)
        shared = {name for name, count in counts.items() if count > 1}
        return [cls(control, shared, len(controls) == 1) for control in controls]

    @property
    def options(self) -> list[Option]:
        return [
            replace(
                one, name=self.outer[one.name], title=self.headed(one.title) if one.name in self._shared else one.title
            )
            for one in self.control.options
        ]

    def headed(self, words: str) -> str:
        """Say which control some words are about, if there are several."""
        return f"{self.title}: {words}" if self.title else words

    def part_name(self, part: str) -> str:
        """Give the name, among all the controls', of a part that this one scored or left open."""
        return self.outer.get(part) or (self.control.name if part == "answer" else f"{self.control.name}: {part}")

    def offered(self, options: Sequence[str]) -> list[str]:
        """Pick this control's labels out of the config's."""
        return [self.inner[name] for name in options if name in self.inner]

    def bare(self, name: str) -> str:
        """Give the name by which this control knows a label, which it need not have now."""
        return name.removeprefix(f"{self.control.name}: ")

    def renames(self, names: Mapping[str, str | None]) -> dict[str, str | None]:
        """Put new names for the config's labels in this control's own terms."""
        return {self.bare(old): new and self.bare(new) for old, new in names.items()}

    def score(self, value: Answer, expected: Answer, options: Sequence[str]) -> Mapping[str, float]:
        """Grade the control's parts on the config's one scale, on which `PASS` is near enough."""
        scores = self.control.score(value, expected, self.offered(options))
        passed, least = self.control.passed(scores), self.control.near_enough
        return {self.part_name(part): _rescaled(score, least, passed[part]) for part, score in scores.items()}


def _rescaled(score: float, least: float, passed: bool) -> float:
    """Stretch a score so that `least` falls on `PASS`, while 0 and 1 stay."""
    if passed:
        return max(PASS, 1 - (1 - PASS) * (1 - score) / (1 - least)) if least < 1 else 1.0
    return min(JUST_UNDER, PASS * score / least) if least > 0 else 0.0
