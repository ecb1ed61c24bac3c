"""Reads an edit of a project's files as a change of labels, and makes the other files follow it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from gated.config import tutorial_file
from gated.config.folder import CONFIG_FILE, Folder
from gated.config.label_intent import require_said, require_same_stages, resolve
from gated.config.starters import LABELS_FILE, TUTORIAL_FILE
from gated.config.version import Config
from gated.engine.loading import saved_gold_rows
from gated.engine.money import money
from gated.engine.relabelling.material import Material
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.files.rows import parse_rows
from gated.files.writing import to_json
from gated.store.corpus import CorpusQueries
from gated.store.counts import Counts
from gated.store.relabelling import RelabellingQueries
from gated.template import LabelChange, LabelIntent


@dataclass(frozen=True)
class Edit:
    """A `change` of labels, from the version `old` to `new`. `folder` has the files as they are once they follow it.

    `begun` says whether the store holds any answer or decision.
    """

    old: Config
    new: Config
    change: LabelChange
    folder: Folder
    material: Material
    begun: bool


def may_change_labels(stored: dict[str, str] | None, folder: Folder) -> bool:
    """Say, from the text of the files in force, whether a folder can have other labels."""
    return stored is not None and (
        folder.intent is not None or any(stored.get(n) != folder.files.get(n) for n in (LABELS_FILE, CONFIG_FILE))
    )


def has_begun(tx: Transaction) -> bool:
    """Say whether the store holds anything that rests on the labels, besides the project's files."""
    return tx.assignments.any_question() or bool(CorpusQueries(tx).adjudicated())


def read_edit(tx: Transaction, folder: Folder) -> Edit | None:
    """Compare a folder with the version in force. Give None if there is no change of labels to follow.

    Until someone has begun, files that are edited by hand are taken as they are, unless they have a `[changes]` table.
    With one, gold and practice that no longer fit are set aside even if the labels are the same.

    :raises InputError: if the table does not say what the edit means, or the project cannot make that change.
    """
    old, begun, asked = tx.config, has_begun(tx), RelabellingQueries(tx).any_crowd_question()
    if not (begun or folder.intent):
        return None
    intent = folder.intent or LabelIntent()
    files = {**folder.files, **old.template.fit_labels(folder.files, intent, asked)}
    new = Config(files)
    if new.project.template != old.project.template or not ((change := resolve(old, new, intent)) or folder.intent):
        return None
    if asked and change:
        if not (old.template.can_relabel and new.template.can_relabel):
            raise InputError(
                f"In a project of the kind {old.project.template}, labels cannot be added, renamed, merged or retired "
                f"once workers have begun ({'; '.join(change.describe())}), because earlier answers would be misread. "
                "Keep the labels' names, or start a new project. Titles and definitions may change."
            )
        require_same_stages(old, new, change)
    require_said(change, intent, begun, _at_stake(tx) if change.added else None)

    material, gold = Material(old, new, change, tx.assignments.any_question()), folder.gold
    edited = gold != RelabellingQueries(tx).gold_file()
    with saved_gold_rows(old.template, gold, folder.path) as rows:
        records = list(parse_rows(rows, dict))
    if (kept := [one for record in records if (one := material.record(record, "Gold", edited))]) != records:
        gold = "".join(f"{to_json(record)}\n" for record in kept)
    edited, pages = files.get(TUTORIAL_FILE) != old.files.get(TUTORIAL_FILE), tutorial_file.pages(new)
    if (taught := [one for page in pages if (one := material.page(page, edited))]) != pages:
        files[TUTORIAL_FILE] = tutorial_file.written(files[TUTORIAL_FILE], taught)
    return Edit(old, Config(files), change, replace(folder, files=files, gold=gold), material, begun)


def _at_stake(tx: Transaction) -> str | None:
    """Put the project's votes and decisions in words, with what workers have earned, or give None if it has neither."""
    counts = {"vote": Counts(tx).votes(), "decision": len(CorpusQueries(tx).adjudicated())}
    held = " and ".join(f"{count:,} {what}{'s' * (count != 1)}" for what, count in counts.items() if count)
    spent = tx.ledger.spent()
    return f"{held} ({money(spent, tx.ledger.currency() or '')} earned)" if held and spent else held or None
