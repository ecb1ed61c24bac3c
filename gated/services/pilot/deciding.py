"""What people do in a pilot: start it, comment, decide the splits, and mend the definitions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Final, NamedTuple

import tomlkit

from gated import limits
from gated.config.starters import LABELS_FILE
from gated.engine.history import quoted
from gated.engine.transaction import Transaction
from gated.errors import InputError, advice
from gated.models import Answer
from gated.project import Project
from gated.services import figures, people
from gated.services.actors import Actor
from gated.services.authoring import definitions, tutorial
from gated.services.editing import editing
from gated.services.pilot.records import Comment, Decision, PilotCase, PilotRecords
from gated.services.questions import ItemView

KIND: Final = "pilot"
MOST_MORE: Final = 500


class Remark(NamedTuple):
    """What someone says of an item: a `comment` for the other experts, a decision for an `answer`, or both.

    :param reason: what a worker reads after a wrong answer. None takes the comments for it.
    :param teach: false keeps a decided item out of the tutorial and the gold, as one that is too unclear.
    """

    item: int
    comment: str = ""
    answer: Answer = None
    reason: str | None = None
    teach: bool = True


def start(project: Project, experts: Sequence[str] = (), *, actor: Actor) -> list[str]:
    """Open the pilot, whatever votes and gold the project has. Invite any `experts`, and give their links."""
    actor.require()
    links = people.invite(project, *experts, role="expert", actor=actor) if experts else []
    with project.write() as tx:
        if (pilot := PilotRecords(tx)).phase.name == "new":
            pilot.advance(name="open")
            tx.history.record(actor, KIND, "Started the pilot.")
    return links


def extend(project: Project, count: int, *, actor: Actor) -> None:
    """Have the experts answer `count` more items, which opens a finished pilot again."""
    actor.require()
    if not 1 <= count <= MOST_MORE:
        raise InputError(f"Ask for 1 to {MOST_MORE} more items.")
    with project.write() as tx:
        pilot = PilotRecords(tx)
        pilot.advance(name="open", complete=False, least=len(pilot.cases()) + count, quorum=None)
        tx.history.record(actor, KIND, f"Asked the experts for {count:,} more items.")


def visible(tx: Transaction, actor: Actor) -> list[PilotCase]:
    """List the cases that someone may see. An expert sees none that they may yet be asked."""
    actor.require("expert", "viewer")
    pilot, signed = PilotRecords(tx), signature(tx, actor)
    is_blind = actor.role == "expert"
    return [case for case in pilot.cases() if not (is_blind and (isinstance(signed, str) or case.awaits(signed)))]


def signature(tx: Transaction, actor: Actor) -> str | int:
    """Give what stands for someone in the pilot's records: an expert's number, or else the name."""
    voter = tx.workers.find(actor.name) if actor.role == "expert" else None
    return voter.id if voter else actor.name


def picked(cases: Sequence[PilotCase], item: int) -> PilotCase:
    """Find an item's case, or raise InputError."""
    for case in cases:
        if case.item == item:
            return case
    raise InputError("That item is not in the pilot, or you have yet to answer it.")


def remark(project: Project, remarks: Sequence[Remark], *, actor: Actor) -> None:
    """Store comments and decisions, all or none. A decision becomes its item's label."""
    actor.require("expert")
    with project.write() as tx:
        pilot, cases, by = PilotRecords(tx), visible(tx, actor), signature(tx, actor)
        tx.history.check(*(subject(one.item) for one in remarks if one.answer is not None))
        for one in remarks:
            case = picked(cases, one.item)
            entry, key = case.entry, case.question.record["id"]
            if (said := Comment(by, checked(one.comment))).text and entry.comments[-1:] != [said]:
                entry.comments.append(said)
                tx.history.record(actor, KIND, f"Commented on {key}.")
            if one.answer is not None:
                _decide(pilot, case, one, by)
                tx.history.record(actor, KIND, f"Decided {key}.", subject(case.item))
            pilot.save(case)
        figures.note_adjudication(tx)


def read_answer(question: ItemView, text: str) -> Answer:
    """Read an answer that is written as in a table, such as `positive` or `lived_in|travel`, or as JSON."""
    shape = question.stage.shape
    value = shape.from_cell(text, question.options, question.data)
    return shape.clean(value, [option.name for option in question.options], question.data)


def define(project: Project, typed: Mapping[str, str], *, actor: Actor) -> None:
    """Give some labels, by name, a new definition. Their meaning is taken to be the same, so no answer is lost."""
    actor.require("expert")
    with editing(project, actor=actor) as files:
        key, entries = definitions.table(project.config)
        places = {entry["name"]: place for place, entry in enumerate(entries)}
        document: Any = tomlkit.parse(files[LABELS_FILE])
        for name, text in typed.items():
            if name not in places:
                raise InputError(f"There is no label {quoted(name)}. The labels are: {', '.join(places) or 'none'}.")
            document[key][places[name]]["definition"] = tutorial.toml_value(checked(text))
        files[LABELS_FILE] = tomlkit.dumps(document)


def subject(item: int) -> str:
    """Name an item of the pilot in the history, so that two people's changes to it are seen to collide."""
    return f"{KIND}/{item}"


def checked(text: str) -> str:
    """Give someone's words without the space around them, or raise InputError if they cannot be stored."""
    if len(text) > limits.NOTE_CHARACTERS:
        raise InputError(f"{quoted(text[:60])} is longer than {limits.NOTE_CHARACTERS:,} characters. Shorten it.")
    return text.replace("\0", "").encode(errors="replace").decode().strip()


def _decide(pilot: PilotRecords, case: PilotCase, one: Remark, by: str | int) -> None:
    entry = case.entry
    if entry.used or pilot.phase.name == "finished":
        where = advice(command="in gold.jsonl or tutorial.toml", console="on the Teaching page")
        raise InputError(f"The pilot is finished with this item. A manager can change its answer {where}.")
    case.answered(one.answer)
    entry.decision, entry.draft = Decision(by, pilot.given(one.answer), one.teach), ""
    entry.explanation = reasons(case) if one.reason is None else checked(one.reason)


def reasons(case: PilotCase) -> str:
    """Join what the experts said of an item, as a start for its explanation."""
    return " ".join(comment.text for comment in case.entry.comments)[: limits.NOTE_CHARACTERS]
