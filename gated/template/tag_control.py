"""The base of the control for one tag of a Label Studio labelling config."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

from gated.models import Answer, Record
from gated.template.control import Control
from gated.template.shape import Alignment, Option
from gated.template.tag import Tag


class TagControl(Control):
    """A control whose answer is its tag's entries in a Label Studio result list. The empty list is "left blank".

    A subclass gives `clean`, `nearness`, `describe`, `merge`, `guess`, `slip` and `vary`. Their `options` are the names
    of its own `options`, and `data` holds the item's variables. `clean` keeps only the fields that it has checked.
    The config as a whole sees to `required`, `visibleWhen`, `perItem` and `perRegion`.

    A module under the `gated.controls` entry point names its subclass `control`.
    """

    tags: ClassVar[Sequence[str]] = ()
    """The kinds of tag that it runs, such as `("Rating",)`."""

    objects: ClassVar[Sequence[str]] = ()
    """The kinds of tag that `toName` may name, such as `("Image",)`. Empty for any."""

    options: Sequence[Option] = ()
    """The labels that the config lists for it. Those that come with each item are not among them."""

    per_item_values: bool = False
    """Whether its answers mean nothing for another item, as with a transcript or options that come with the item."""

    seconds: float = 3.0
    """About how long a careful worker needs for it, once they have taken in the item."""

    allow_none = True
    """Whether a blank is an opinion, such as "there are none". If not, gold that leaves it blank does not check it."""

    labelling_config = "<View/>"

    def __init__(self, tag: Tag) -> None:
        """Read the tag's attributes, or raise `tag.fault(cause)`."""
        self.tag = tag
        self.name = tag.name

    def owns(self, entry: Record) -> bool:
        """Say whether an entry of a result list is this control's."""
        return entry.get("from_name") == self.name

    def entry(self, value: Record) -> Record:
        """Make this tag's entry of a result list, from its `value`, such as `{"rating": 4}`."""
        return {
            "from_name": self.name,
            "to_name": self.tag.targets[0].name,
            "type": self.tag.kind.lower(),
            "value": value,
        }

    def from_value(self, value: object, data: Record) -> object:
        """Read a table's column that has this control's name, for `clean` to check. By default it has the entries."""
        return self.from_cell(value, self.options, data) if isinstance(value, str) else value

    def rename(self, answer: Answer, names: Mapping[str, str | None]) -> Answer:
        """Leave the answer as it is. A control that has `options` must give its labels their new names."""
        return answer

    def align(self, answers: Sequence[Answer]) -> Alignment | None:
        return None

    def task_data(self, data: Record, options: Sequence[Option]) -> Record:
        return data

    def to_result(self, answer: Answer, data: Record) -> list[Record]:
        return list(answer)

    def from_result(self, result: list[Record]) -> object:
        return result
