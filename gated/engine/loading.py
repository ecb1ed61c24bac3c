"""Takes a new version of a project's files into the store, or refuses it with the reason."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gated.config.folder import GOLD_FILE, Folder
from gated.config.version import PROJECT_FILE, Config
from gated.engine.transaction import Transaction
from gated.errors import InputError, advice
from gated.files.rows import Row, parse_rows
from gated.models import Record
from gated.store import configs
from gated.store.database import dump, fingerprint, parse
from gated.store.relabelling import RelabellingQueries
from gated.template import Template

LAYOUT, PLACING = "(stages)", "(placing)"


class GoldShortageError(InputError):
    """An edit would leave too little gold. The message names settings, and `in_brief` does not."""

    def __init__(self, in_brief: str, cause: str) -> None:
        super().__init__(f"{in_brief} {cause}")
        self.in_brief = in_brief


def read_gold(template: Template, rows: Iterable[Row]) -> list[Record]:
    """Parse gold, keeping one of each question. Two answers to one question are an error."""
    found: dict[int, Record] = {}

    def parse_row(fields: Record) -> None:
        record = template.parse_gold(fields)
        earlier = found.setdefault(fingerprint(template.content(record)), record)
        field = template.answer_field_of(record)
        if earlier[field] != record[field]:
            raise ValueError("an earlier row gives the same question another answer")

    for _ in parse_rows(rows, parse_row):
        pass
    return list(found.values())


def folder_gold(folder: Folder, config: Config) -> list[Record]:
    """Parse the folder's gold file."""
    return parse_gold_file(config.template, folder.gold, folder.path)


def parse_gold_file(template: Template, text: str, folder: Path) -> list[Record]:
    """Parse a text for a folder's gold file, which need not be on disk."""
    with saved_gold_rows(template, text, folder) as rows:
        return read_gold(template, rows)


@contextmanager
def saved_gold_rows(template: Template, text: str, folder: Path) -> Iterator[Iterable[Row]]:
    """Split a text for a folder's gold file into rows. An error in the block names that file."""
    if not text.strip():
        yield ()
        return
    with tempfile.TemporaryDirectory(prefix="gated-gold-") as scratch:  # templates read files
        (copy := Path(scratch, GOLD_FILE)).write_text(text, "utf-8")
        try:
            yield template.read_saved(copy)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), str(folder / GOLD_FILE))) from error


def load(
    tx: Transaction, folder: Folder, gold: list[Record], relabel: Callable[[Transaction], bool] | None = None
) -> None:
    """Store the version that `tx.config` was built from, and bring gold and tasks into line with it.

    :param relabel: brings the store into line with any new labels once the version is in force, and says if it did.
    """
    settings = tx.config.values() | {LAYOUT: {name: sorted(stage.names) for name, stage in tx.config.stages.items()}}
    settings[PLACING] = parse(dump(tx.config.template.placing))
    before = configs.settings(tx._db, tx.versions["config"])
    begun = RelabellingQueries(tx).any_crowd_question()
    if before and tx.assignments.any_question():  # an expert's answers rest on the template, but not on pay or batches
        _refuse_fixed(tx.config.fixed() if begun else ["template"], before, settings)
    tx.versions["config"] = configs.add(tx._db, folder.digest, folder.files, settings, folder.gold, tx.now)
    relabelled = bool(relabel and relabel(tx))
    if before and begun and not relabelled:
        _refuse_moves(before, settings)
    if before and (before[LAYOUT].keys(), before[PLACING]) != (settings[LAYOUT].keys(), settings[PLACING]):
        tx.tasks.place_again()
    _load_gold(tx, gold)
    if before and (relabelled or _bears_on_labels(tx.config, before, settings)):
        tx.tasks.decide_all()


def _load_gold(tx: Transaction, gold: list[Record]) -> None:
    """Take gold in, unless a study under way would lose most of it and so be left with too little.

    Smaller losses are let through, so that a bad gold can always be removed.
    """
    had = tx.gold.count_in_file()
    if 2 * len(gold) >= had or not RelabellingQueries(tx).any_crowd_question():
        tx.gold.load(gold)
        return
    before = _fatal_problems(tx)
    tx.gold.load(gold)
    if caused := [problem for problem in _fatal_problems(tx) if problem not in before]:
        raise GoldShortageError(
            f"The gold cannot go from {had:,} to {len(gold):,} once workers have begun, since that is too little "
            "to check them. Keep the old gold until you have enough new.",
            caused[0] + advice(command=f" If {GOLD_FILE} was lost, `gated backup` saves the one in force.", console=""),
        )


def _fatal_problems(tx: Transaction) -> list[str]:
    return [problem.message for found in tx.hook.check_project(tx=tx) for problem in found if problem.fatal]


def _bears_on_labels(config: Config, before: dict[str, Any], after: dict[str, Any]) -> bool:
    """Say whether a change needs every task decided again, which annotators must wait for."""
    changed = {name.partition(".")[0] for name in before | after if before.get(name) != after.get(name)}
    bystanders = {
        name
        for name, plugin in config.plugins.items()
        if not (hasattr(plugin, "decide_task") or hasattr(plugin, "route_item"))
    }
    return bool(changed - bystanders - {"title", "lease_minutes", "shuffle", "public_url", "recruiting"})


def _refuse_fixed(names: Iterable[str], before: dict[str, Any], after: dict[str, Any]) -> None:
    for name in names:
        if before.get(name, after[name]) != after[name]:
            raise InputError(
                f"{PROJECT_FILE}: {name} cannot change once workers have begun, because their progress and pay "
                f"rest on it. Set it back to {before[name]!r}, or start a new project."
            )


def _refuse_moves(before: dict[str, Any], after: dict[str, Any]) -> None:
    if before[LAYOUT] != after[LAYOUT]:
        old, new = (
            {*layout, *(n for names in layout.values() for n in names)} for layout in (before[LAYOUT], after[LAYOUT])
        )
        raise InputError(
            f"Stages cannot be added or removed, nor labels moved between them, once workers have begun "
            f"({', '.join(sorted(old ^ new)) or 'one was moved'}), because earlier answers would be misread. "
            "Put them back, or start a new project."
        )
