"""A group of voters who err together, and the words for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple


class Group(NamedTuple):
    """Voters who err together, with the figures of their clearest pair.

    Those two both answered `common` questions. They `differed` on some where `expected` differences were due, and
    on `shared` ones gave the same answer against the gold or the other voters.
    """

    voters: list[Any]
    common: int
    differed: int
    expected: int
    shared: int

    def describe(self, names: Sequence[str]) -> str:
        """Tell the manager what was found, given the voters' names."""
        return (
            f"These voters share their mistakes, and may be using one chatbot: {', '.join(names)}. Two of them differ "
            f"on {self.differed:,} of {self.common:,} questions, where about {self.expected:,} would be expected, and "
            f"on {self.shared:,} they agree against the gold or other voters."
        )
