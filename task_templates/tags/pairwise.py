"""`<Pairwise>`: the better of two objects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gated import Answer, Option, Record, Tag, gettext
from task_templates.tags.choices import Choices


class Pairwise(Choices):
    """A single choice of `left` or `right`: the first or the second tag of its `toName`."""

    tags = ("Pairwise",)
    key = "selected"

    def __init__(self, tag: Tag) -> None:
        if len(set(tag.targets)) != 2:
            raise tag.fault('its toName must name the two things to compare, such as toName="first,second".')
        super().__init__(tag)

    def entry(self, value: Record) -> Record:
        return super().entry({self.key: value[self.key][0]}) | {"to_name": self.name}  # as the editor has it

    def value_of(self, answer: Answer) -> Any:
        return [answer[0]["value"][self.key]] if answer else None

    def check(self, value: Any, data: Record) -> Any:
        return None if value == "none" else super().check([str(value)], data)

    def words(self, value: Sequence[str], data: Record) -> str:
        return gettext("the first one") if value[0] == "left" else gettext("the second one")

    def _read_options(self, data: Record) -> dict[str, Option]:
        return {"left": Option("left", gettext("The first one")), "right": Option("right", gettext("The second one"))}


control = Pairwise
