"""What an import does, counted before it is done, so that its preview and its summary cannot differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Final

from pydantic import TypeAdapter

from gated.errors import InputError
from gated.files.rows import Row
from gated.files.writing import to_json
from gated.models import ImportRequest, Record
from gated.template import Template

EXAMPLES: Final = 5
CHANGES_SHOWN: Final = 20
EFFECTS: Final = {  # the words that follow each count, before the import and after it
    "same": ("are there already", "were there already"),
    "extended": ("of those will gain new fields", "of those gained new fields"),
    "differing": ("of those will keep earlier values that differ", "of those kept earlier values that differ"),
    "twins": ("of the new ones ask the same as an item with another id",) * 2,
    "answers": ("answer{s} will change", "answer{s} changed"),
    "details": ("will keep their answer and change other fields", "kept their answer and changed other fields"),
    "repeats": ("rows repeat an earlier one",) * 2,
    "removed": ("earlier {kind} will be removed", "earlier {kind} were removed"),
}


@dataclass
class Plan:
    """The effects of importing some files of one `kind`.

    :param rows: how many different items or gold the files hold.
    :param effects: counts by the keys of EFFECTS.
    :param skipped: what the files' reader left out or could not keep, by the words that follow each count.
    :param examples: the files' first records.
    :param changes: the first gold whose answer changes, each as it was and as it will be.
    :param changed_fields: the field with the answer of each of those.
    :param total: how much gold the project has afterwards.
    """

    kind: str
    rows: int = 0
    added: int = 0
    effects: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    examples: list[Record] = field(default_factory=list)
    changes: list[tuple[Record, Record]] = field(default_factory=list)
    changed_fields: list[str] = field(default_factory=list)
    total: int | None = None

    @classmethod
    def from_json(cls, fields: Record) -> Plan:
        """Read a plan that a job has stored as its result."""
        return TypeAdapter(cls).validate_python(fields)

    def headline(self, done: bool = True) -> str:
        """Give every count in one sentence, as past or as still to come."""
        parts = [f"{'Imported' if done else 'Import will add'} {self.added:,} {self.kind}"]
        for name, words in EFFECTS.items():
            if count := self.effects.get(name):
                parts.append(f"{count:,} {words[done].format(kind=self.kind, s='s' * (count > 1))}")
        parts += self._skipped()
        if self.total is not None:
            parts.append(f"the project {'now has' if done else 'will have'} {self.total:,}")
        return "; ".join(parts) + "."

    def summary(self, done: bool = True) -> str:
        """Give the headline, and a line for each of the first answers that change."""
        lines = (
            f"{old.get('id') or str(old.get('text'))[:60]}: from {to_json(old[name])} to {to_json(new[name])}"
            for (old, new), name in zip(self.changes, self.changed_fields, strict=False)
        )
        return "\n".join([self.headline(done), *lines])

    def nothing_found(self) -> InputError:
        """Refuse files that hold nothing to import, with the reasons."""
        return InputError("; ".join([f"The files hold no {self.kind}", *self._skipped()]) + ".")

    def _skipped(self) -> list[str]:
        return [f"{count:,} {why}" for why, count in self.skipped.items()]


def requested_rows(template: Template, request: ImportRequest) -> Iterator[Row]:
    """Read the rows of every file in turn."""
    return (row for path in request.paths for row in template.read(path, request.columns))


@contextmanager
def nothing_imported(dry_run: bool) -> Iterator[None]:
    """Add to a refusal that it changed nothing."""
    try:
        yield
    except InputError as error:
        if dry_run:
            raise
        raise InputError(f"{error} Nothing was imported.") from error
