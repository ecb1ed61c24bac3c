"""The history of who did what, which also keeps two people from overwriting each other unawares.

Each action names its subjects, such as `item/12`. A form says how much of the history there was when it was opened.
An action is refused if a later one, which its sender has not been told of, had one of the same subjects.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Final, Protocol

from gated.errors import InputError
from gated.models import Worker
from gated.store.actions import Action, ActionQueries

LONGEST_TEXT: Final = 2_000
LONGEST_QUOTE: Final = 200
MOST_TOLD: Final = 10
MENTION: Final = re.compile(r"\{voter (\d{1,15})\}")


class Acting(Protocol):
    """Whoever an action is recorded under."""

    @property
    def name(self) -> str: ...
    @property
    def role(self) -> str: ...


class CollisionError(InputError):
    """Someone else has changed the same thing since the form was opened."""


@dataclass
class Seen:
    """What the sender of a form knows of the history: all `up_to` one action, and the later ones they were `told` of.

    `own` has the actions of the present request.
    """

    up_to: int
    told: set[int] = field(default_factory=set)
    own: set[int] = field(default_factory=set)

    @classmethod
    def parse(cls, text: str) -> Seen | None:
        """Read what `str` wrote, or give None for any other text."""
        if not re.fullmatch(r"[0-9]{1,15}(,[0-9]{1,15})*", text):
            return None
        up_to, *told = map(int, text.split(","))
        return cls(up_to, set(told))

    def __str__(self) -> str:
        return ",".join(map(str, [self.up_to, *sorted(self.told)]))


_seen: Final[ContextVar[Seen | None]] = ContextVar("seen", default=None)


@contextmanager
def having_seen(seen: Seen | None) -> Iterator[None]:
    """Refuse, within a block, each action that collides with one that is not `seen`. Elsewhere none is refused."""
    token = _seen.set(seen)
    try:
        yield
    finally:
        _seen.reset(token)


class History(ActionQueries):
    """Records actions, as `tx.history`."""

    def record(self, actor: Acting, kind: str, text: str, *subjects: str) -> None:
        """Record an action in the transaction that carries it out.

        :param kind: its topic in one word, such as `gold`, `settings`, `export` or `pay`.
        :param text: a sentence that starts with a verb in the past tense. Name a worker in it only by `mention`.
        :param subjects: what it changed that another person may be editing, such as `item/12`.
        :raises CollisionError: as `check` does.
        """
        self.check(*subjects)
        plain = text.replace("\0", "").encode(errors="replace").decode()
        plain = plain if len(plain) <= LONGEST_TEXT else f"{plain[:LONGEST_TEXT]}…"
        number = self._add(actor.name, actor.role, kind, plain, subjects)
        if seen := _seen.get():
            seen.own.add(number)

    def check(self, *subjects: str) -> None:
        """Raise CollisionError if someone has changed one of these since the form in hand was opened.

        The error says who changed what. The sender then knows, so the same form goes through the next time.
        """
        if not (subjects and (seen := _seen.get())):
            return
        wanted, known = set(subjects), seen.told | seen.own
        if missed := [one for one in self.since(seen.up_to) if one.id not in known and wanted & {*one.subjects}]:
            seen.told.update(action.id for action in missed)
            lines = [f"{one.actor}, {_moment(one)}: {self.words(one)}" for one in missed[-MOST_TOLD:]]
            raise CollisionError(
                "\n".join(["Nothing was saved, because this was changed elsewhere since you opened the page.", *lines])
                + "\nWhat you entered is still here. Send it again to put it in the place of that, or leave the page."
            )

    @staticmethod
    def mention(worker: Worker) -> str:
        """Stand for a worker in an action's text. Only their number is stored, so erasing them is enough."""
        return f"{{voter {worker.id}}}"

    def words(self, action: Action, named: bool = False) -> str:
        """Give an action's text with each worker's name or, unless `named`, with nothing that tells them apart."""

        def name(found: re.Match[str]) -> str:
            worker = self._tx.workers.get(int(found[1])) if named else None
            return worker.shown_name if worker else "a worker"

        return MENTION.sub(name, action.text)


def quoted(text: object) -> str:
    """Put someone's words in an action's text: on one line, shortened, and in quotes."""
    line = " ".join(str(text).split())
    return f"“{line[:LONGEST_QUOTE]}{'…' * (len(line) > LONGEST_QUOTE)}”"


def _moment(action: Action) -> str:
    return datetime.fromtimestamp(action.created, UTC).strftime("%d %b %H:%M UTC")
