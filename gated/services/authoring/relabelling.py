"""Changes a project's labels, and carries its gold, tutorial and decided items over to the new ones.

What the manager wrote follows a renamed label, and is removed only once they have agreed to a list of it. What
came with a starter set follows too, unless the label was given another meaning.
"""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from typing import Final

from gated.config import starters
from gated.config.folder import Folder
from gated.config.starters import LABELS_FILE, TUTORIAL_FILE
from gated.config.version import Config
from gated.errors import AnswerError, InputError
from gated.models import Record
from gated.project import Project
from gated.services.actors import Actor
from gated.services.authoring import definitions, tutorial
from gated.services.editing import editing
from gated.services.questions import ItemView, label_titles
from gated.store.corpus import CorpusQueries
from gated.store.database import fingerprint


class LossError(InputError):
    """A change would remove what the manager wrote. Giving `consent` with the same change lets it."""

    def __init__(self, losses: list[str]) -> None:
        super().__init__("Nothing is saved yet, because some of your own work does not fit these labels.")
        self.losses: Final = losses
        self.consent: Final = str(fingerprint(losses))


class Change:
    """The step from one version of the labels to the next.

    `losses` gathers the manager's own work that does not fit, and `starters` counts the shipped material that doesn't.
    """

    def __init__(self, old: Config, new: Config, renames: Mapping[str, str]) -> None:
        self.old, self.new, self.renames = old, new, renames
        self.losses: list[str] = []
        self.starters = 0
        before, after = _entries(old), _entries(new)
        self.names = label_titles(new).keys()
        self.removed = [name for name in before if renames.get(name, name) not in after]
        self.repurposed = {was for was, name in renames.items() if _meaning(before[was]) != _meaning(after[name])}
        self.related = not before or bool(before.keys() - self.removed - self.repurposed)
        starter = starters.nearest(old)
        practice = [record for page in starter.pages for record in page.get("practice", ())]
        self.losses += [
            f"Definition of {name}: {words[:120]}"
            for name in self.removed
            if (words := before[name].get("definition", "").strip()) and not starter.has(words)
        ]
        self._shipped_pages = {_page_words(page) for page in starter.pages}
        self._shipped = {words for record in (*starter.gold, *practice) if (words := self._words(record))}

    def record(self, fields: Record, what: str) -> Record | None:
        """Carry a gold, a practice question or a decided item over, or note that it does not fit and give None."""
        template, field = self.old.template, self.old.template.answer_field
        if ItemView(template, fields).known is None:  # no question asked it before, either
            return fields
        record = template.parse_gold(fields)
        shape = template.question(record).shape
        used = shape.labels(record[field])
        own = what == "Decision" or self._words(record) not in self._shipped
        carried = record | {field: shape.rename(record[field], self.renames)} if used & {*self.renames} else fields
        meant = used.isdisjoint(self.removed) and (own or (self.related and used.isdisjoint(self.repurposed)))
        if meant and ItemView(self.new.template, carried).known is not None:
            return carried
        if own:
            self.losses.append(f"{what}: {template.text(template.content(record))[:120]}")
        else:
            self.starters += 1
        return None

    def page(self, page: Record) -> Record | None:
        """Carry a tutorial page over. Only an untouched starter page with nothing left to teach gives None."""
        own = _page_words(page) not in self._shipped_pages
        taught = (name for name in page.get("labels", ()) if own or name not in self.repurposed)
        lists = {
            "labels": [self.renames.get(name, name) for name in taught if self.renames.get(name, name) in self.names],
            "stages": [name for name in page.get("stages", ()) if name in self.new.stages],
            "practice": [kept for one in page.get("practice", ()) if (kept := self.record(one, "Practice question"))],
        }
        if own or lists["practice"] or (self.related and (lists["labels"] or not page.get("labels"))):
            return page | {name: listed for name, listed in lists.items() if name in page}
        self.starters += 1
        return None

    def _words(self, fields: Record) -> int | None:
        """Hash a question's text and explanation, whatever its labels are called."""
        try:
            record = self.old.template.parse(fields)
        except (ValueError, AnswerError):
            return None
        text = self.old.template.text(self.old.template.content(record))
        return fingerprint([text, (record.get("explanation") or "").split()])


def save(
    project: Project, text: str, seen: str, renames: Mapping[str, str] | None = None, consent: str = "", *, actor: Actor
) -> str:
    """Replace the edition `seen` of labels.toml, and say what came of it.

    :param renames: the new name of each renamed label. Without it, they are read from the two files.
    :raises LossError: if some of the manager's work would go, and `consent` is not for just that work.
    """
    actor.require()
    with editing(project) as files:
        files.require(LABELS_FILE, seen)
        old = project.config
        new = Config({**old.files, LABELS_FILE: text})
        change = Change(old, new, _likely_renames(old, new) if renames is None else renames)
        stale = [] if change.related else starters.unchanged_wording(new)
        files[LABELS_FILE] = definitions.without(text, stale)
        records, pages = [*files.gold().values()], tutorial.pages(old)
        if (kept := [one for record in records if (one := change.record(record, "Gold"))]) != records:
            files.set_gold(kept)
        if (taught := [one for page in pages if (one := change.page(page))]) != pages:
            files[TUTORIAL_FILE] = tutorial.written(files[TUTORIAL_FILE], taught)
        decided = _decided(project, change)
        if change.losses and consent != (error := LossError(change.losses)).consent:
            with project.taking_in(Folder.read(project.folder, files.changes), dry_run=True):
                raise error  # only a change that the project would take is worth asking about
    with project.write() as tx:
        for item, (fields, by) in decided.items():
            tx.items.adjudicate(item, fields, by)
    return _summary(change, stale)


def _decided(project: Project, change: Change) -> dict[int, tuple[Record | None, str]]:
    """Give the new label of each item that the manager decided with a label that is renamed or removed."""
    template, touched, found = change.old.template, {*change.renames, *change.removed}, {}
    field = template.answer_field
    with project.read() as tx:
        for item, fields, by in CorpusQueries(tx).adjudicated() if touched else ():
            if not (fields and by and field in fields):
                continue
            record = tx.items.record(item) | fields
            if touched & template.question(record).shape.labels(fields[field]):
                carried = change.record(record, "Decision")
                found[item] = carried and fields | {field: carried[field]}, by
    return found


def _likely_renames(old: Config, new: Config) -> dict[str, str]:
    """Pair each name that went with a new one that has the same definition, or else nearly the same spelling."""
    before, after = _entries(old), _entries(new)
    added, renames = [name for name in after if name not in before], {}
    for was in (name for name in before if name not in after):
        alike = [name for name in added if _meaning(before[was]) == _meaning(after[name])]
        if not _meaning(before[was]) or len(alike) != 1:
            alike = difflib.get_close_matches(was, alike, cutoff=0.85)
        if len(alike) == 1:
            renames[was] = added.pop(added.index(alike[0]))
    return renames


def _summary(change: Change, stale: list[str]) -> str:
    titles = {key.name: key.title for key in definitions.keys(change.old)}
    reset = ", ".join(f"“{titles.get(key, key)}”" for key in stale)
    sentences = {
        "The labels are saved.": True,
        "Your gold and tutorial use the new names.": change.renames,
        f"{change.starters} starter gold, practice questions and pages no longer fit, and are gone.": change.starters,
        f"Removed from your own work, as you agreed: {len(change.losses)}.": change.losses,
        f"These spoke of the starter's labels, and are reset: {reset}.": stale,
    }
    return " ".join(sentence for sentence, holds in sentences.items() if holds)


def _entries(config: Config) -> dict[str, Record]:
    return {entry["name"]: entry for entry in definitions.table(config)[1]}


def _meaning(entry: Record) -> list[str]:
    return str(entry.get("definition", "")).split()


def _page_words(page: Record) -> int:
    return fingerprint([page.get("title"), page.get("text", "").split()])
