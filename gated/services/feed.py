"""Labels since a cursor. Whoever follows the cursor ends with the rows that `gated export DIR labels` gives.

One vote can change any label, through a refit or a calibration, so no list of the places that change labels could be
complete. Every write to the project only marks the feed as stale. `publish` then compares the export with the feed, and
appends what differs. Like the export, it changes nothing of the study.

A comparison is a pass over the whole project, so while workers are there, each is followed by a rest. A reader of a
small project waits for that to end. A reader of a large one is given the feed as it is, and told that it is behind.
"""

from __future__ import annotations

import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple, TypeAlias

import orjson

from gated.engine.events import LABELS_SETTLED, LABELS_WITHDRAWN, announce, listeners
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.files.writing import to_json
from gated.plugins.state import StateValue
from gated.project import Project
from gated.services import pacing
from gated.services.actors import Actor
from gated.services.exporting import exporters
from gated.store.activity import ActivityQueries
from gated.store.database import parse
from gated.store.feed import FRESHNESS, Entry, FeedQueries

CURSOR: Final = r"^[0-9]{1,15}\.[0-9a-f]{0,12}\.[01]$"
ENTRIES_PER_WRITE: Final = 2_000
LABELS_PER_MESSAGE: Final = 100
PAGE_CHARACTERS: Final = 16_000_000
LONGEST_WAIT_SECONDS: Final = 3
"""The most of a rest that a reader waits for, which is within the time that HTTP clients usually allow."""


@dataclass(frozen=True)
class _Pace:
    """The numbers of the last comparison that was `begun` and of the last that was `done`, and when its rest ends."""

    begun: int = 0
    done: int = 0
    rests_until: float = 0


_PACE: Final = StateValue("feed", "pace", _Pace, _Pace())
_turns: Final = defaultdict[int, threading.Lock](threading.Lock)  # by project


class LostCursorError(InputError):
    """A cursor is not one that this store gave out."""


class Cursor(NamedTuple):
    """A `place` in the feed, the `tag` of the write that gave it out, and whether there was `more` after it."""

    place: int = 0
    tag: str = ""
    more: bool = False

    @classmethod
    def parse(cls, text: str) -> Cursor:
        """Read a text that matches CURSOR."""
        place, tag, more = text.split(".")
        return cls(int(place), tag, more == "1")

    def __str__(self) -> str:
        return f"{self.place}.{self.tag}.{self.more:d}"


class Page(NamedTuple):
    """Some `changes` as a JSON list, oldest first, the cursor to go on from, and whether the feed was up to date."""

    changes: bytes
    cursor: Cursor
    current: bool


CatchUp: TypeAlias = Callable[[Project], None]
ReadPage: TypeAlias = Callable[[Project, Cursor, int], Page]


def changes(project: Project, cursor: Cursor, most: int, catch_up: CatchUp, read: ReadPage, *, actor: Actor) -> Page:
    """Give the next changes of labels past a cursor.

    A stale feed is brought up to date before a reader's first page, and again before their last. If workers answered
    during the second time, what it found is left for the reader's next visit, so that each visit has an end.

    :param catch_up: calls `publish_in_turn`.
    :param read: calls `read_page`, perhaps in another process.
    :raises LostCursorError: if the cursor is another project's, or newer than the backup that the store came from.
    """
    actor.require("viewer")
    page = _fresh_page(project, cursor, most, catch_up, read)
    if page.cursor.place and not cursor.place:
        with project.write(keeps_labels=True) as tx:
            tx.history.record(actor, "export", "Began to follow the labels through the API.")
    return page


def behind(project: Project, cursor: Cursor) -> int:
    """Give a bound on the number of changes past a cursor, without reading them."""
    with project.read() as tx:
        return FeedQueries(tx).last_place() - cursor.place


def read_page(project: Project, cursor: Cursor, most: int) -> Page:
    """Read the changes past a cursor, from the feed as it is."""
    rows, place, size = [], cursor.place, 0
    with project.read() as tx:
        feed = FeedQueries(tx)
        for place, key, label in feed.after(cursor.place, most):  # noqa: B007
            rows.append({"id": key, "withdrawn": not label, "label": label and orjson.Fragment(label)})
            if (size := size + len(label or "")) > PAGE_CHARACTERS:
                break
        after = Cursor(place, (place and feed.tag(place)) or "", place < feed.last_place())
        return Page(orjson.dumps(rows), after, FRESHNESS.get(tx) == "current")


def publish(project: Project) -> None:
    """Make the feed agree with the labels export as it is now, and tell webhooks of the labels that changed."""
    with project.database.claim("feed of labels", wait=True):
        started = time.monotonic()
        with project.write(keeps_labels=True) as tx:
            if FRESHNESS.get(tx) == "current":
                return
            FRESHNESS.set(tx, "comparing")
            before = _PACE.get(tx)
            done, number = before.done, before.begun + 1
            _PACE.set(tx, _Pace(number, done, tx.now + pacing.rest_after(tx, None)))
        try:
            for changed in _differences(project):
                with pacing.giving_way(project, keeps_labels=True) as tx:
                    _announce(tx, changed)
                    FeedQueries(tx).append(changed)
            done = number
        finally:
            with project.write(keeps_labels=True) as tx:
                _PACE.set(tx, _Pace(number, done, tx.now + pacing.rest_after(tx, time.monotonic() - started)))
                if done == number and FRESHNESS.get(tx) == "comparing":
                    FRESHNESS.set(tx, "current")


def publish_in_turn(project: Project, call_publish: Callable[[Project], None]) -> None:
    """Have the feed published for a reader, after any rest. Readers who wait together share one comparison.

    :param call_publish: calls `publish`, perhaps in another process.
    """
    with project.read() as tx:
        begun = _PACE.get(tx).begun
    with _turns[project.id]:
        with project.read() as tx:
            if _PACE.get(tx).done > begun or (wait := _wait(tx)) is None:
                return
        time.sleep(wait)
        call_publish(project)


def publish_for_webhooks(project: Project) -> None:
    """Publish, if a webhook wants labels and the feed is stale and has rested."""
    with project.read() as tx:
        is_due = FRESHNESS.get(tx) != "current" and tx.now >= _PACE.get(tx).rests_until
        if not (is_due and listeners(tx, LABELS_SETTLED, LABELS_WITHDRAWN)):
            return
    publish(project)


def _wait(tx: Transaction) -> float | None:
    """Give the seconds that a reader waits before a comparison, or None if they get none for now."""
    if FRESHNESS.get(tx) == "current":
        return None
    if (left := _PACE.get(tx).rests_until - tx.now) <= 0 or not pacing.is_live(tx):
        return 0
    return None if pacing.is_large(tx) else min(left, LONGEST_WAIT_SECONDS)


def _fresh_page(project: Project, cursor: Cursor, most: int, catch_up: CatchUp, read: ReadPage) -> Page:
    with project.read() as tx:
        if cursor.place and FeedQueries(tx).tag(cursor.place) != cursor.tag:
            raise LostCursorError(
                "This cursor is not one of this project's, or the project was made anew from an older backup. "
                "Drop the labels that you hold, and read again without a cursor."
            )
        is_due, answers = _wait(tx) is not None, ActivityQueries(tx).last_ids().answers
    page = read(project, cursor, most) if cursor.more or not is_due else None
    if page and (page.cursor.more or not is_due):
        return page
    catch_up(project)
    with project.read() as tx:
        is_overtaken = ActivityQueries(tx).last_ids().answers != answers
    return page if page and is_overtaken else read(project, cursor, most)


def _differences(project: Project) -> Iterator[list[Entry]]:
    """Give, some at a time, the rows of the export that the feed lacks, and then the labels that only it has."""
    with project.read() as tx:
        left = set(FeedQueries(tx).labelled())
    rows = (Entry(str(row["id"]), to_json(row)) for row in exporters(project)["labels"](project))
    while some := list(itertools.islice(rows, ENTRIES_PER_WRITE)):
        with project.read() as tx:
            published = FeedQueries(tx).labels([key for key, _ in some if key in left])
        left.difference_update(published)
        if changed := [entry for entry in some if published.get(entry.key) != entry.label]:
            yield changed
    withdrawn = (Entry(key, None) for key in sorted(left))
    while some := list(itertools.islice(withdrawn, ENTRIES_PER_WRITE)):
        yield some


def _announce(tx: Transaction, changed: Sequence[Entry]) -> None:
    """Tell webhooks of new answers and of withdrawals, but not of a change of confidence alone."""
    if ids := [key for key, label in changed if label is None]:
        announce(tx, LABELS_WITHDRAWN, {"ids": ids})
    if not listeners(tx, LABELS_SETTLED):
        return

    def answer(label: str | None) -> object:
        return (row := parse(label)) and [row.get(tx.config.template.answer_field_of(row))]

    before = FeedQueries(tx).labels([key for key, _ in changed])
    settled = [orjson.Fragment(label) for key, label in changed if label and answer(label) != answer(before.get(key))]
    for start in range(0, len(settled), LABELS_PER_MESSAGE):
        announce(tx, LABELS_SETTLED, {"labels": settled[start : start + LABELS_PER_MESSAGE]})
