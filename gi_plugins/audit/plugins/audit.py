"""Has an expert answer a random sample of the labels blind, and reports the accuracy that this shows.

Each answer becomes its item's label, and the confidence of the other labels is recalibrated.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Final

from gated import (
    Answer,
    Assignment,
    ConsolePage,
    End,
    History,
    Job,
    LabelChange,
    Offer,
    Panel,
    Project,
    Record,
    Reply,
    StateValue,
    Transaction,
    Turn,
    announce,
    fingerprint,
    gettext,
    hookimpl,
    up_to_date,
)
from gi_plugins.audit import certificate, checks, panels, relabelling, sample
from gi_plugins.audit.proposals import crowd_is_at_work
from gi_plugins.audit.settings import Audit
from gi_plugins.audit.summary import Summary, summarise
from gi_plugins.hooks import audits

AFTER = ("adaptive_votes", "aggregation", "target")
HOOKSPECS = (audits,)
Settings = Audit

SUMMARY: Final = StateValue[Summary | None]("audit", "summary", Summary, None)
VERSION: Final = StateValue("audit", "version", tuple[int, int], (0, 0))
"""Hashes of what the stored summary rests on: the counters, and the adjudications."""

EVENT: Final = "certificate.issued"
FEW_ITEMS: Final = 5000
"""With up to this many, the console works the figures out as it shows them."""


@hookimpl
def expert_step(turn: Turn) -> Offer | End | None:
    if certificate.plan(turn.tx) and certificate.target(turn.tx):
        return None
    return checks.offer(turn, sample.ROLE, gettext("Audit"), checks.queued(turn.tx, sample.ROLE, sample.waiting))


@hookimpl
def take_expert_answer(turn: Turn, step: Assignment, value: Answer) -> Reply | None:
    return checks.take(turn, step, value) if step.role == sample.ROLE else None


@hookimpl
def calibration(tx: Transaction) -> Callable[[float], float] | None:
    if not ((found := SUMMARY.get(tx)) and (line := found.line)):
        return None
    from gi_plugins.audit.calibration import chances

    return functools.cache(lambda confidence: float(chances(line, confidence)))


@hookimpl
def measured_accuracy(project: Project) -> Record | None:
    with project.read() as tx:
        if not _has_begun(tx):
            return None
    with up_to_date(project) as tx:
        found = SUMMARY.get(tx)
    if found is None:
        return None
    return (found.accuracy._asdict() if found.accuracy else {}) | {
        "audited": found.audited,
        "certified": found.certified,
    }


@hookimpl
def refresh_labels(project: Project) -> None:
    _store(project, only_if_changed=False)


@hookimpl
def labels_changed(tx: Transaction, change: LabelChange) -> None:
    relabelling.follow(tx, change)
    if change.added or change.retired:
        SUMMARY.set(tx, None)


@hookimpl
def jobs() -> Iterator[Job]:
    yield Job("audit", functools.partial(_store, only_if_changed=True), 60)
    yield Job("certificate", _store_if_newly_walked, 5)


@hookimpl
def event_types() -> Mapping[str, str]:
    return {
        EVENT: "The labels are certified to reach the target accuracy. It has the `target` and its `risk`, "
        "the `estimate`, `low` and `high` of their accuracy, and how many were `audited`."
    }


@hookimpl
def overview_panels(tx: Transaction) -> Iterable[Panel]:
    return panels.overview(tx, _shown(tx))


@hookimpl
def console_pages() -> Mapping[str, ConsolePage]:
    about = "What an expert's blind answers show about the labels."
    return {"accuracy": ConsolePage("Accuracy", lambda tx: panels.details(tx, _shown(tx)), about)}


@hookimpl
def report_sections(tx: Transaction) -> Iterable[Panel]:
    return panels.details(tx, summarise(tx) if _has_begun(tx) else None)


def _has_begun(tx: Transaction) -> bool:
    return checks.ANY.get(tx) or certificate.CURRENT.get(tx) is not None


def _shown(tx: Transaction) -> Summary | None:
    """Give figures for the console. Stored ones show no certificate once anything has changed."""
    if not _has_begun(tx):
        return None
    found = SUMMARY.get(tx)
    if found is None or found.items <= FEW_ITEMS:
        return summarise(tx)
    return found if VERSION.get(tx)[0] == _counters(tx) else replace(found, certified=False)


def _counters(tx: Transaction) -> int:
    labels = [*tx.votes.version(), History(tx).count_adjudicated(), tx.tasks.count_decided()]
    return fingerprint([*labels, tx.items.edition(), tx.versions["config"], tx.versions["gold"]])


def _store_if_newly_walked(project: Project) -> None:
    """Work the figures out soon after an expert's last answer, since a program may be waiting for the certificate."""
    with project.read() as tx:
        walked, stored = certificate.CURRENT.get(tx), SUMMARY.get(tx)
        if not (walked and walked[1]) or (stored and stored.certified) or VERSION.get(tx)[0] == _counters(tx):
            return
        if crowd_is_at_work(tx):
            return
    _store(project, only_if_changed=True)


def _store(project: Project, only_if_changed: bool) -> None:
    with project.read() as tx:
        if not _has_begun(tx):
            return
        walked = certificate.WALKED.get(tx)
        decided = [tx.tasks.adjudicated(stage) for stage in tx.config.stages] if only_if_changed else None
        version = _counters(tx), fingerprint([decided, walked and walked.edition])
        if only_if_changed and version == VERSION.get(tx):
            return
        found = summarise(tx)
        if not only_if_changed and found == SUMMARY.get(tx):
            return
    with project.write() as tx:
        if found.certified and not ((before := SUMMARY.get(tx)) and before.certified):
            asked = dict(zip(("target", "risk"), certificate.target(tx) or (), strict=False))
            announce(
                tx, EVENT, asked | (found.accuracy._asdict() if found.accuracy else {}) | {"audited": found.audited}
            )
        SUMMARY.set(tx, found)
        VERSION.set(tx, version)
