"""Finishes a pilot: what the experts agreed on becomes gold, and what they argued over becomes the tutorial."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Final, NamedTuple

from gated.config import starters
from gated.config.starters import TUTORIAL_FILE
from gated.config.version import Config
from gated.engine.transaction import Transaction
from gated.errors import InputError, advice
from gated.language import gettext, speaking, translatable
from gated.models import Record
from gated.project import Project
from gated.services import figures
from gated.services.actors import Actor
from gated.services.authoring import tutorial
from gated.services.authoring.gold import remove_starters
from gated.services.editing import Draft, editing
from gated.services.pilot.deciding import KIND
from gated.services.pilot.records import QUORUM, PilotCase, PilotRecords
from gated.services.questions import ItemView
from gated.store.corpus import CorpusQueries

WELCOME: Final = (
    translatable("Before you begin"),
    translatable(
        "You will read what the task is, and then practise on examples that our experts have answered. "
        "A wrong answer costs you nothing here: you see the right one, and try again."
    ),
)
CLEAR: Final = translatable("Clear cases"), translatable("Our experts agreed on each of these.")
HARD: Final = (
    translatable("Harder cases"),
    translatable("Our experts had to discuss these. If you answer otherwise, read their reason."),
)
MISREAD: Final = (
    translatable("Common mistakes"),
    translatable("Many people get these wrong at first. Read them closely."),
)
SPARE: Final = 3
"""A label gives up an agreed item for practice only if it has at least this many, so that gold still covers it."""


class Made(NamedTuple):
    """How much `gold` and `practice` finishing made, and what became of any starter gold, in words.

    So many items are `left` out for want of a second answer.
    """

    gold: int
    practice: int
    left: int = 0
    starters: str = ""

    def describe(self) -> str:
        """Tell the manager."""
        left = f" Left out, since only one expert answered them: {self.left:,}." * bool(self.left)
        return f"Made {self.gold:,} gold, and {self.practice:,} practice questions.{left} {self.starters}".strip()


def unfinished(pilot: PilotRecords, cases: Sequence[PilotCase]) -> list[str]:
    """Name the experts who have more to answer."""
    return [
        expert.shown_name
        for expert in (pilot.experts if pilot.phase.name != "finished" else ())
        if not pilot.phase.complete or any(case.awaits(expert.id) for case in cases)
    ]


def finish(project: Project, *, early: bool = False, actor: Actor) -> Made:
    """Make gold and a tutorial of the pilot's items, in the place of any starter's, and ask the experts no more.

    :param early: do so although some expert has more to answer. An item still takes two experts, if two took part
        who are not revoked.
    :raises InputError: while any split is undecided.
    """
    actor.require()
    project.confirm_all()
    with project.write() as tx:  # from here on no answer or decision changes
        before, cases = (pilot := PilotRecords(tx)).phase, pilot.cases()
        _require_ready(pilot, cases, early)
        took_part = sum(any(expert.id in case.answers for case in cases) for expert in pilot.experts)
        pilot.advance(name="finished", quorum=max(1, min(QUORUM, took_part)))
        unused = [case for case in pilot.cases() if not case.entry.used]
        new = [case for case in unused if case.answer is not None]
        if not new and (before.name == "finished" or len(unused) == len(cases)):
            raise InputError("The pilot has no new item that the experts agree on or decided, so nothing was made.")
    try:
        with editing(project, actor=actor) as files:
            gold, practice = _write(files, project.config, new)
    except BaseException:
        with project.write() as tx:
            PilotRecords(tx).advance(name=before.name, quorum=before.quorum)
        raise
    with project.write() as tx:
        pilot = PilotRecords(tx)
        for case in filter(None, (pilot.case(one.item) for one in unused)):
            pilot.save(case)  # its label follows the quorum, which is now fixed
            if case.answer is None:
                continue
            case.entry.used = "gold" if case.item in gold else "practice" if case.item in practice else "label"
            pilot.save(case)
            for item in CorpusQueries(tx).duplicates(case.item) if case.item in gold else ():
                tx.items.adjudicate(item, tx.config.template.verdict(example(case)), "gold")  # so it follows an edit
        figures.note_adjudication(tx)
        made = Made(len(gold), len(practice), sum(bool(case.answers) for case in unused if case.answer is None))
        tx.history.record(actor, KIND, f"Finished the pilot. {made.describe()}")
    return made._replace(starters=_drop_starters(project, actor))


def example(case: PilotCase) -> Record:
    """Give a case as a gold or a practice question. A draft is no explanation, and is left out."""
    record = {
        name: value for name, value in case.answered(case.answer).items() if name not in ("explanation", "starter")
    }
    return record | ({"explanation": case.entry.explanation} if case.entry.explanation else {})


def add_practice(
    config: Config, pages: list[Record], words: tuple[str, str], records: Iterable[Record], catch_up: bool = False
) -> None:
    """Add practice questions to the page with this title and text, which is made if there is none.

    :param catch_up: have those who have finished the tutorial take the page's practice too.
    """
    if questions := [{name: value for name, value in one.items() if _fits_toml(value)} for one in records]:
        title, text = _translated(config, words)
        if not (page := next((page for page in pages if page.get("title") == title), None)):
            pages.append(page := {"title": title, "text": text})
        page |= {"catch_up": True} if catch_up else {}
        page["practice"] = [*page.get("practice", []), *questions]


def practice_in(files: Draft, config: Config, pages: Sequence[Record]) -> dict[int, Record]:
    """Give the pages' practice questions as they stand there, by the fingerprint of each one's question."""
    listed = (fields for page in pages for fields in page.get("practice", []))
    return {next(iter(files.by_question([config.template.parse_gold(fields)]))): fields for fields in listed}


def shortage_without(tx: Transaction, gold: Collection[int]) -> str | None:
    """Say why workers could not be checked without some gold that is in use, if they could not. It takes a writer."""

    def fatal() -> set[str]:
        return {problem.message for found in tx.hook.check_project(tx=tx) for problem in found if problem.fatal}

    if not gold:
        return None
    before = fatal()
    for number in gold:
        tx.gold.flag(number, "Could it be spared?")
    caused = fatal() - before
    for number in gold:
        tx.gold.flag(number, None)
    return min(caused, default=None)


def _drop_starters(project: Project, actor: Actor) -> str:
    """Remove the starter gold if the project's own is enough, and say which it was."""
    with project.write() as tx:
        pools = (tx.gold.pool(name).values() for name in tx.config.stages)
        if not (shipped := {gold.id for pool in pools for gold in pool if gold.origin == "starter"}):
            return ""
        if shortage := shortage_without(tx, shipped):
            return f"The starter gold stays, since yours alone is too little. {shortage}"
    return f"Removed {remove_starters(project, actor=actor):,} starter gold."


def _require_ready(pilot: PilotRecords, cases: Sequence[PilotCase], early: bool) -> None:
    if not any(case.answers for case in cases):
        raise InputError("No expert has answered anything yet.")
    if splits := sum(case.status == "split" for case in cases):
        how = advice(command="`gated pilot review DIR` shows them.", console="They are under Disagreements.")
        raise InputError(f"There are disagreements that nobody has decided: {splits:,}. {how}")
    if (waited := unfinished(pilot, cases)) and not early:
        how = advice(command="add --early", console="tick “Go on without them”")
        raise InputError(f"These experts have more to answer: {', '.join(waited)}. Wait for them, or {how}.")


def _write(files: Draft, config: Config, cases: Sequence[PilotCase]) -> tuple[set[int], set[int]]:
    """Write the gold file and the tutorial. Give the items that became gold and practice."""
    old, pages = files.gold(), _own_pages(config)
    own = {digest for digest, record in old.items() if not record.get("starter")}
    taken = own | practice_in(files, config, pages).keys()
    fit = [case for case in cases if case.teaches and case.entry.digest not in taken]
    agreed, hard = ([case for case in fit if case.status == status] for status in ("agreed", "decided"))
    clear = _clear_cases(agreed, _practised_labels(config, pages))
    gold = [case for case in agreed if case not in clear]
    if not pages:
        pages.append(dict(zip(("title", "text"), _translated(config, WELCOME), strict=True)))
    add_practice(config, pages, CLEAR, map(example, clear))
    add_practice(config, pages, HARD, map(example, hard))
    files.set_gold([*old.values(), *map(example, gold)])
    files[TUTORIAL_FILE] = tutorial.written(files[TUTORIAL_FILE], pages)
    return {case.item for case in gold}, {case.item for case in (*clear, *hard)}


def _own_pages(config: Config) -> list[Record]:
    """Leave out the pages that are still a starter's, but not the practice that the manager has added to them."""
    shipped = starters.nearest(config).pages
    words = {(page.get("title"), page.get("text", "").strip()) for page in shipped}
    known = [fields.get("text") for page in shipped for fields in page.get("practice", [])]
    kept = []
    for page in tutorial.pages(config):
        if (page.get("title"), page.get("text", "").strip()) not in words:
            kept.append(page)
        elif own := [fields for fields in page.get("practice", []) if fields.get("text") not in known]:
            kept.append(page | {"practice": own})
    return kept


def _practised_labels(config: Config, pages: Sequence[Record]) -> set[str | None]:
    records = (config.template.parse_gold(fields) for page in pages for fields in page.get("practice", []))
    views = (ItemView(config.template, record) for record in records)
    return {name for view in views if view.known is not None for name in view.stage.shape.labels(view.known) or [None]}


def _clear_cases(agreed: Sequence[PilotCase], practised: set[str | None]) -> list[PilotCase]:
    """Pick an agreed case for each label that has no practice, and one with no label. Explained ones go first."""
    left = Counter[str | None](name for case in agreed for name in case.labels or [None])
    picked = []
    for case in sorted(agreed, key=lambda case: (not case.entry.explanation, len(case.labels))):
        names: set[str | None] = {*case.labels} or {None}
        if names - practised and all(left[name] >= SPARE for name in names):
            picked.append(case)
            practised |= names
            left.subtract(names)
    return picked


def _fits_toml(value: object) -> bool:
    """Say whether a field can stand in the tutorial's file, where a list cannot hold a null."""
    if isinstance(value, dict):
        return all(map(_fits_toml, value.values()))
    return not isinstance(value, list) or all(inner is not None and _fits_toml(inner) for inner in value)


def _translated(config: Config, words: tuple[str, str]) -> tuple[str, str]:
    with speaking(config.language):
        return gettext(words[0]), gettext(words[1])
