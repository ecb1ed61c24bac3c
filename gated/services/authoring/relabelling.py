"""Adds, renames, merges and retires labels for the manager, who first hears what that comes to.

It writes labels.toml with a `[changes]` table, as the manager could by hand. `gated.engine.relabelling` does the rest.
"""

from __future__ import annotations

import difflib
from collections.abc import Collection, Mapping, Sequence
from typing import Final, NamedTuple

from gated.config import starters
from gated.config.folder import Folder
from gated.config.label_intent import options_of, split_intent, with_intent
from gated.config.starters import LABELS_FILE
from gated.config.version import Config
from gated.engine.relabelling.edits import read_edit
from gated.engine.relabelling.forecast import Forecast, forecast, known_answers
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.models import Record
from gated.project import Project
from gated.services.actors import Actor
from gated.services.authoring import definitions
from gated.services.editing import Draft, editing
from gated.store.database import fingerprint
from gated.store.gold_entries import GoldEntryQueries
from gated.store.label_history import UNCHECKED, LabelHistory
from gated.template import LabelIntent


class ConsentError(InputError):
    """A change cannot be taken back, and waits for a yes. Giving `consent` with the same change is that yes.

    `sentences` say what it comes to, and `losses` list the manager's own work that would go.
    """

    def __init__(self, expected: Forecast) -> None:
        self.losses: Final = expected.losses
        self.sentences: Final = expected.sentences()
        self.consent: Final = str(fingerprint([expected.edit.change.describe(), self.losses]))
        why = "some of your own work does not fit these labels" if self.losses else "this change cannot be undone"
        super().__init__(f"Nothing is saved yet, because {why}.")


class ToCheck(NamedTuple):
    """A gold, with its id, or a practice question that may have one of some new `labels`."""

    digest: int
    record: Record
    gold: int | None
    labels: list[str]


def save(project: Project, text: str, intent: LabelIntent | None = None, consent: str = "", *, actor: Actor) -> str:
    """Replace labels.toml, and say what came of it.

    :param intent: what the edit means. Without it, that is read from the text's `[changes]` table.
    :raises ConsentError: if the change cannot be taken back, and `consent` is not for just that change.
    """
    actor.require()
    with editing(project, actor=actor) as files:
        files.require(LABELS_FILE)
        text, said = split_intent(text)
        return _draft(files, text, intent or said or _unsaid(project, text), consent)


def change(
    project: Project,
    intent: LabelIntent,
    wording: Mapping[str, Mapping[str, str]] | None = None,
    consent: str = "",
    *,
    dry_run: bool = False,
    actor: Actor,
) -> str:
    """Add, rename, merge or retire labels, and say what came of it.

    :param wording: a `title` and a `definition` for some labels, by their names after the change.
    :param dry_run: say what would come of it, and change nothing.
    :raises ConsentError: as `save` does.
    """
    actor.require()
    with editing(project, actor=actor, dry_run=dry_run) as files:
        text = definitions.changed(project.config, intent, wording or {})
        return _draft(files, text, intent, None if dry_run else consent)


def to_check(tx: Transaction) -> list[ToCheck]:
    """List the gold and practice questions that have not been checked for a new label."""
    if not UNCHECKED.get(tx):
        return []
    gold, labels, content = GoldEntryQueries(tx).all(), LabelHistory(tx), tx.config.template.content
    ids = {fingerprint(content(entry.record)): entry.id for entry in gold}
    known = known_answers(tx.config, (entry.record for entry in gold)).items()
    return [ToCheck(key, one, ids.get(key), names) for key, one in known if (names := labels.unchecked(one))]


def confirm(project: Project, digests: Collection[int] | None = None, *, actor: Actor) -> int:
    """Take some gold and practice questions, or all, to be right under the new labels, and count them."""
    actor.require()
    with project.write() as tx:
        right = {one.digest for one in to_check(tx) if digests is None or one.digest in digests}
        if right:
            UNCHECKED.set(tx, {digest: one for digest, one in UNCHECKED.get(tx).items() if digest not in right})
            tx.gold.changed()
            tx.history.record(actor, "gold", f"Checked {len(right):,} gold and practice questions for new labels.")
    return len(right)


def _draft(files: Draft, text: str, intent: LabelIntent, consent: str | None) -> str:
    """Put labels.toml into a draft, and say what it comes to. A `consent` of None is a dry run, which needs none."""
    project, saved = files.project, [] if consent is None else ["The labels are saved."]
    files[LABELS_FILE] = with_intent(text, intent)
    with project.read() as tx:
        edit = read_edit(tx, Folder.read(project.folder, files.changes))
        expected = edit and forecast(tx, edit)
    assert edit and expected  # a file with the table is always an edit
    if not (edit.change or edit.material.set_aside or edit.material.starters):
        files[LABELS_FILE] = text
        return " ".join(saved)
    stale = [] if edit.material.related else starters.unchanged_wording(edit.new)
    files[LABELS_FILE] = with_intent(definitions.without(text, stale), intent)
    lasting = edit.change.merged or (edit.begun and (edit.change.retired or edit.change.added))
    asked = ConsentError(expected)
    if (lasting or asked.losses or expected.impact.items) and consent not in (None, asked.consent):
        edit.new.hook.check_config(config=edit.new)  # only a change that the project would take is worth asking about
        raise asked
    agreed = [f"Removed from your own work, as you agreed: {len(asked.losses):,}."] if asked.losses and consent else []
    return " ".join([*saved, *expected.sentences(), *agreed, *_reset(edit.old, stale)])


def _unsaid(project: Project, text: str) -> LabelIntent:
    """Say what a whole file without a `[changes]` table means. Only before anyone has begun are new names inferred."""
    with project.read() as tx:
        old, begun = tx.config, tx.assignments.any_question()
    before = options_of(old)
    after = options_of(Config({**old.files, LABELS_FILE: text}))
    added, renamed = [name for name in after if name not in before], {}
    gone = [name for name in before if name not in after]
    if begun and gone and added:
        return LabelIntent()  # so that the edit is refused as ambiguous
    for was in gone:
        meaning = before[was].definition.split()
        alike = [name for name in added if meaning == after[name].definition.split()]
        if not meaning or len(alike) != 1:
            alike = difflib.get_close_matches(was, alike, cutoff=0.85)
        if len(alike) == 1:
            renamed[was] = added.pop(added.index(alike[0]))
    return LabelIntent(renamed=renamed, retired=[name for name in gone if name not in renamed], added=added)


def _reset(old: Config, stale: Sequence[str]) -> list[str]:
    titles = {key.name: key.title for key in definitions.keys(old)}
    reset = ", ".join(f"“{titles.get(key, key)}”" for key in stale)
    return [f"These spoke of the starter's labels, and are reset: {reset}."] if stale else []
