"""Labels since a cursor. Whoever follows the cursor ends with the rows that `gated export DIR labels` gives.

One vote can change any label, through a refit or a calibration, so no list of the places that change labels could be
complete. Every write to the project only marks the feed as stale. `publish` then compares the export with the feed, and
appends what differs. Like the export, it changes nothing of the study.
"""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Final, NamedTuple

import orjson

from gated.engine.events import LABELS_SETTLED, LABELS_WITHDRAWN, announce, listeners
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.files.writing import to_json
from gated.plugins.state import StateValue
from gated.project import Project
from gated.services.actors import Actor
from gated.services.exporting import exporters
from gated.services.pacing import giving_way
from gated.store.activity import ActivityQueries
from gated.store.database import parse
from gated.store.feed import FRESHNESS, Entry, FeedQueries

CURSOR: Final = r"^[0-9]{1,15}\.[0-9a-f]{0,12}\.[01]$"
ENTRIES_PER_WRITE: Final = 2_000
LABELS_PER_MESSAGE: Final = 100
PAGE_CHARACTERS: Final = 16_000_000
REST_TIMES: Final = 9
"""For webhooks, the feed rests this many times as long as it took to compare, so it keeps no core busy."""
REST_PER_ITEM: Final = 0.001
"""The most seconds of that rest, so that a small project does not pay for the time that loading libraries took."""

_RESTS_UNTIL: Final = StateValue("feed", "rests until", float, 0.0)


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
    """Some changes, oldest first, and the cursor to go on from."""

    entries: list[Entry]
    cursor: Cursor


def changes(
    project: Project, cursor: Cursor, most: int, catch_up: Callable[[Project], object] | None = None, *, actor: Actor
) -> Page:
    """Give the next changes of labels past a cursor.

    A stale feed is brought up to date before a reader's first page, and again before their last. If workers answered
    during the second time, what it found is left for the reader's next visit, so that each visit has an end.

    :param catch_up: calls `publish`, for a caller who wants that done in another process.
    :raises LostCursorError: if the cursor is another project's, or newer than the backup that the store came from.
    """
    actor.require("viewer")
    page = _fresh_page(project, cursor, most, catch_up or publish)
    if page.entries and not cursor.place:
        with project.write(keeps_labels=True) as tx:
            tx.history.record(actor, "export", "Began to follow the labels through the API.")
    return page


def publish(project: Project) -> None:
    """Make the feed agree with the labels export as it is now, and tell webhooks of the labels that changed."""
    with project.database.claim("feed of labels", wait=True):
        with project.write(keeps_labels=True) as tx:
            if FRESHNESS.get(tx) == "current":
                return
            FRESHNESS.set(tx, "comparing")
        for changed in _differences(project):
            with giving_way(project, keeps_labels=True) as tx:
                _announce(tx, changed)
                FeedQueries(tx).append(changed)
        with project.write(keeps_labels=True) as tx:
            if FRESHNESS.get(tx) == "comparing":
                FRESHNESS.set(tx, "current")


def publish_for_webhooks(project: Project) -> None:
    """Publish, if a webhook wants labels and the feed is stale and has rested."""
    with project.read() as tx:
        is_due = FRESHNESS.get(tx) != "current" and tx.now >= _RESTS_UNTIL.get(tx)
        if not (is_due and listeners(tx, LABELS_SETTLED, LABELS_WITHDRAWN)):
            return
        started, longest = time.monotonic(), REST_PER_ITEM * ActivityQueries(tx).last_ids().items
    try:
        publish(project)
    finally:
        with project.write(keeps_labels=True) as tx:
            _RESTS_UNTIL.set(tx, tx.now + min(longest, REST_TIMES * (time.monotonic() - started)))


def _fresh_page(project: Project, cursor: Cursor, most: int, catch_up: Callable[[Project], object]) -> Page:
    with project.read() as tx:
        if cursor.place and FeedQueries(tx).tag(cursor.place) != cursor.tag:
            raise LostCursorError(
                "This cursor is not one of this project's, or the project was made anew from an older backup. "
                "Drop the labels that you hold, and read again without a cursor."
            )
        is_stale, answers = FRESHNESS.get(tx) != "current", ActivityQueries(tx).last_ids().answers
        page = _page(tx, cursor, most) if cursor.more or not is_stale else None
    if page and (page.cursor.more or not is_stale):
        return page
    catch_up(project)
    with project.read() as tx:
        return page if page and ActivityQueries(tx).last_ids().answers != answers else _page(tx, cursor, most)


def _page(tx: Transaction, cursor: Cursor, most: int) -> Page:
    feed, entries, place, size = FeedQueries(tx), [], cursor.place, 0
    for place, key, label in feed.after(cursor.place, most):  # noqa: B007
        entries.append(Entry(key, label))
        if (size := size + len(label or "")) > PAGE_CHARACTERS:
            break
    return Page(entries, Cursor(place, (place and feed.tag(place)) or "", place < feed.last_place()))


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
