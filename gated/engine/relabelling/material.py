"""Carries the gold and the tutorial over to new labels.

What the manager wrote follows a renamed label, and is set aside in a file if it no longer fits. What came with a
starter set follows too, unless the label was given another meaning before anyone began.
"""

from __future__ import annotations

from typing import Final

from gated.config import starters
from gated.config.label_intent import options_of
from gated.config.version import Config
from gated.errors import AnswerError
from gated.models import Record
from gated.store.database import fingerprint
from gated.template import LabelChange, Template


class Material:
    """Carries records and pages one by one, and notes what does not fit.

    `losses` describes the manager's own work that does not, and `set_aside` has its records. `starters` counts the
    shipped material that doesn't. `related` says whether any label has kept its meaning.
    """

    def __init__(self, old: Config, new: Config, change: LabelChange, begun: bool) -> None:
        self._old, self._new, self._change = old, new, change
        before, self._after = options_of(old), options_of(new)
        self._repurposed = {
            was
            for was, name in change.renamed.items()
            if not begun and name not in change.merged
            if before[was].definition.split() != self._after[name].definition.split()
        }
        self.related: Final = begun or not before or bool(before.keys() - change.retired - self._repurposed)
        starter = starters.nearest(old)
        practice = [record for page in starter.pages for record in page.get("practice", ())]
        self._shipped_pages = {_page_words(page) for page in starter.pages}
        self._shipped = {words for record in (*starter.gold, *practice) if (words := self._words(record))}
        self.starters = 0
        self.set_aside: Final[list[Record]] = []
        self.losses: Final = [
            f"Definition of {name}: {meaning[:120]}"
            for name in change.retired
            if (meaning := before[name].definition) and not starter.has(meaning)
        ]

    def record(self, fields: Record, what: str, edited: bool = False) -> Record | None:
        """Carry a gold or a practice question over, or note that it does not fit and give None.

        :param edited: whether its file was edited together with the labels, so that it may have the new ones already.
        """
        template, change = self._old.template, self._change
        if (edited and parsed(self._new.template, fields)) or not (record := parsed(template, fields)):
            return fields
        field, stage = template.answer_field_of(record), self._new.template.question(record)
        used = template.question(record).shape.labels(record[field])
        own = self._words(record) not in self._shipped
        carried = record | {field: change.carry(stage, record[field])} if used & {*change.renamed} else fields
        meant = used.isdisjoint(change.retired) and (own or (self.related and used.isdisjoint(self._repurposed)))
        if meant and parsed(self._new.template, carried):
            return carried
        if own:
            self.losses.append(f"{what}: {template.text(template.content(record))[:120]}")
            self.set_aside.append(fields | {"was": what.lower()})
        else:
            self.starters += 1
        return None

    def page(self, page: Record, edited: bool = False) -> Record | None:
        """Carry a tutorial page over. Only an untouched starter page with nothing left to teach gives None."""
        own, names = _page_words(page) not in self._shipped_pages, self._change.names
        taught = (name for name in page.get("labels", ()) if own or name not in self._repurposed)
        renamed = (name if edited and name in self._after else names.get(name, name) for name in taught)
        practice = (self.record(one, "Practice question", edited) for one in page.get("practice", ()))
        lists = {
            "labels": [name for name in dict.fromkeys(renamed) if name],
            "stages": [name for name in page.get("stages", ()) if name in self._new.stages],
            "practice": [kept for kept in practice if kept],
        }
        if own or lists["practice"] or (self.related and (lists["labels"] or not page.get("labels"))):
            return page | {name: listed for name, listed in lists.items() if name in page}
        self.starters += 1
        return None

    def _words(self, fields: Record) -> int | None:
        """Hash a question's text and explanation, whatever its labels are called."""
        try:
            record = self._old.template.parse(fields)
        except (ValueError, AnswerError):
            return None
        text = self._old.template.text(self._old.template.content(record))
        return fingerprint([text, (record.get("explanation") or "").split()])


def parsed(template: Template, fields: Record) -> Record | None:
    """Read a gold or a practice question, or give None if it is not one under this template."""
    try:
        return template.parse_gold(fields)
    except (ValueError, AnswerError):
        return None


def _page_words(page: Record) -> int:
    return fingerprint([page.get("title"), page.get("text", "").split()])
