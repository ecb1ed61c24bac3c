"""What a model is asked about, a pair of entities or a text, and such an item with its answer."""

from __future__ import annotations

import contextlib
import functools
import sys
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, Final, NamedTuple, TypeAlias

from gated import Option, Record, Section, fingerprint
from task_templates.relations.task import Relations
from task_templates.shared.label_sets import known_labels

PLAIN_MARKS: Final = str.maketrans("_\0‘’ʼ“”‐‒–—−", "  '''\"\"-----")


class Pair(NamedTuple):
    """A sentence, and the start and end of its subject and of its object."""

    text: str
    subject: tuple[int, int]
    object: tuple[int, int]
    types: str

    @classmethod
    def of(cls, record: Record) -> Pair:
        """Take the pair out of a parsed item."""
        subject, target = record["subject"], record["object"]
        types = sys.intern(f"{subject['type'] or ''}|{target['type'] or ''}")
        return cls(record["text"], (subject["start"], subject["end"]), (target["start"], target["end"]), types)

    def record(self) -> Record:
        """Write the pair as an item."""
        spans = zip(("subject", "object"), (self.subject, self.object), self.types.split("|", 1), strict=True)
        return {"text": self.text} | {
            role: {"start": start, "end": end, "type": kind or None} for role, (start, end), kind in spans
        }

    @property
    def digest(self) -> int:
        """The number by which caches know the pair, whatever its types."""
        return fingerprint(self[:3])

    @property
    def passage(self) -> str:
        """The sentence. Items with the same passage are held out together."""
        return self.text

    @property
    def forward(self) -> bool:
        """Whether the subject comes first."""
        return self.subject < self.object

    @property
    def names(self) -> tuple[str, str]:
        """The subject and the object as facts name them. Pairs with the same names make a bag."""
        return plain_name(self.text[slice(*self.subject)]), plain_name(self.text[slice(*self.object)])

    def segments(self) -> tuple[str, str, str, str, str]:
        """Cut the text into what is before, the first entity, what is between, the second, and what is after."""
        (a, b), (c, d) = sorted((self.subject, self.object))
        return self.text[:a], self.text[a:b], self.text[b:c], self.text[c:d], self.text[d:]


class Text(NamedTuple):
    """A text, with the item's further texts, and the pair of terms that is highlighted in it, if there is one."""

    text: str
    others: tuple[str, ...] = ()
    pair: Pair | None = None

    @property
    def digest(self) -> int:
        """The number by which caches know the item."""
        return fingerprint([self.text, self.others, self.pair and self.pair[1:3]])

    @property
    def passage(self) -> str:
        """All its texts. Items with the same passage are held out together."""
        return "\n".join((self.text, *self.others))

    @property
    def names(self) -> str:
        """What distant labels are bagged by. A text is a bag of its own."""
        return self.passage


class Word(NamedTuple):
    """A text, and the start and end of one of its words."""

    text: str
    start: int
    end: int


Item: TypeAlias = Pair | Text
Part: TypeAlias = Any
"""One part of an answer: the name of a relation or a label, or a `Span`."""


class Example(NamedTuple):
    """An item and the parts of its answer."""

    item: Item
    answer: tuple[Part, ...]


class Start(NamedTuple):
    """What there is to learn from before the crowd has labelled much, besides gold and distant labels.

    :param definitions: the labels, each with its title and its definition.
    :param voted: the answers of another model, such as a language model.
    """

    definitions: Sequence[Option] = ()
    voted: Sequence[Example] = ()


def plain_name(name: str) -> str:
    """Spell an entity's name without regard to case, spacing, underscores, curly quotes, dashes or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().translate(PLAIN_MARKS).split())


def relation_namer(options: tuple[Option, ...]) -> Callable[[str], str | None]:
    """Make a function that gives the project's name for a relation, however it is spelled, or None if it has none."""

    @functools.cache
    def ours(relation: str) -> str | None:
        with contextlib.suppress(ValueError, IndexError):
            return known_labels([relation], options)[0]
        return None

    return ours


@functools.cache
def file_template() -> Relations:
    """Give a template to read items with, outside any project."""
    return Relations(Section(), Relations.starter_files(None))
