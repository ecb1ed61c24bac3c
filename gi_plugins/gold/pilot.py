"""Has experts answer the same small sample blind, picked for variety and to find every label.

It starts by itself in a project that has no votes and no gold of its own. Where there are votes, experts audit them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final

from gated import (
    Answer,
    Assignment,
    End,
    InputError,
    Offer,
    PilotCase,
    PilotRecords,
    PluginSettings,
    Reply,
    Transaction,
    Turn,
    Worker,
    gettext,
    hookimpl,
    setting,
)
from gi_plugins.hooks import models, quality

BEFORE = ("audit", "target")
HOOKSPECS = (models, quality)
OFF_IN = ("simulation", "walk-through")
ROLE: Final = "pilot"
NOT_YET: Final = End("wait", ROLE, "")
"""Nothing follows the sample's last answer while it can be taken back. This is never shown."""


class Settings(PluginSettings):
    size: int = setting(60, "How many items each expert answers at least.", ge=1, le=1000)
    per_label: int = setting(5, "The sample grows until it has so many examples of every label.", ge=0, le=100)
    most: int = setting(140, "The sample grows no larger than this in search of a rare label.", ge=1, le=1000)


@hookimpl
def expert_step(turn: Turn) -> Offer | End | None:
    tx, pilot, settings = turn.tx, PilotRecords(turn.tx), turn.settings(Settings)
    if not _is_running(tx, pilot):
        return None
    cases = pilot.cases()
    given = [step.note["item"] for step in turn.unanswered.values() if step.role == ROLE]
    left = [case.item for case in cases if case.awaits(turn.worker.id) and case.item not in given]
    number = len(cases) - len(left) + 1
    if not left and _needs_more(pilot, cases, settings):
        from gi_plugins.pilot.sample import grow

        if item := grow(tx, cases, settings.per_label):
            left = [item]
            pilot.advance(complete=False)
    if left:
        count = max(min(max(pilot.phase.least, settings.size), pilot.corpus_size()), len(cases), number)
        title = gettext("Pilot · question {number} of about {count}", number=number, count=count)
        return Offer(ROLE, title, record=tx.items.record(left[0]), note={"item": left[0]})
    if not cases:
        return None
    if given:
        return NOT_YET
    pilot.advance(complete=True)
    if pilot.has_votes():
        return None
    thanks = gettext("You have answered the whole sample. Thank you.")
    link = gettext("See where the experts differ")
    return End("finished", ROLE, f"{thanks}\n\n[{link}]({pilot.address})")


@hookimpl
def take_expert_answer(turn: Turn, step: Assignment, value: Answer) -> Reply | None:
    if step.role != ROLE:
        return None
    pilot, content = PilotRecords(turn.tx), turn.config.template.content
    case = pilot.case(step.note["item"]) if pilot.phase.name != "finished" else None
    shown = content(turn.tx.assignments.record(step)), step.options
    if not case or shown != (content(case.question.record), [option.name for option in case.question.options]):
        return Reply(False, gettext("This item was decided or changed meanwhile."), stale=True)
    try:
        pilot.answer(case, turn.worker.id, value)
    except InputError as error:
        return Reply(False, str(error))
    return Reply(True)


@hookimpl
def blind_items(tx: Transaction, expert: Worker) -> Iterator[int]:
    if _is_running(tx, pilot := PilotRecords(tx)):
        yield from (case.item for case in pilot.cases() if case.awaits(expert.id))


@hookimpl
def labels_changed(tx: Transaction) -> None:
    """Label the sample's items anew, since a merge may have ended a split."""
    for case in (pilot := PilotRecords(tx)).cases():
        pilot.save(case)


def _is_running(tx: Transaction, pilot: PilotRecords) -> bool:
    """Say whether the pilot is open, or is what the project needs first.

    One expert alone starts it only where there is no gold at all and no target for them to certify.
    """
    if pilot.phase.name != "new":
        return pilot.phase.name == "open"
    if pilot.has_votes() or (origins := pilot.gold_origins()) - {"starter"}:
        return False
    return len(pilot.experts) > 1 or not (origins or tx.hook.least_confidence(config=tx.config))


def _needs_more(pilot: PilotRecords, cases: Sequence[PilotCase], settings: Settings) -> bool:
    """Say whether the sample is too small, or lacks a label. Any expert's word counts, so a later one never adds."""
    if len(cases) < max(pilot.phase.least, settings.size):
        return True
    found = Counter(name for case in cases for name in case.given_labels)
    return len(cases) < settings.most and any(found[option.name] < settings.per_label for option in pilot.options())
