"""What a project still lacks between its raw data and a taught crowd."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from gated.engine.transaction import Transaction
from gated.services.actors import Actor
from gated.services.authoring import tutorial
from gated.services.pilot import teaching
from gated.services.pilot.records import PilotCase, PilotRecords
from gated.store.gold_entries import GoldEntryQueries

NAMES_SHOWN: Final = 8


class Check(NamedTuple):
    """One line of the checklist, and what there is to say `about` it. Workers can start without an `optional` one."""

    key: str
    title: str
    done: bool
    about: str
    optional: bool = False


def checklist(tx: Transaction, actor: Actor) -> list[Check]:
    """List the steps in order, each as done or not. An expert is told nothing of workers, pay or settings."""
    actor.require("expert", "viewer")
    pilot = PilotRecords(tx)
    cases = pilot.cases()
    return [*_preparing(tx, pilot), *_answering(pilot, cases), *_teaching(tx, pilot, cases, actor)]


def _preparing(tx: Transaction, pilot: PilotRecords) -> Iterator[Check]:
    items = pilot.corpus_size()
    about = f"Items so far: {items:,}." if items else "Upload a file with an item in each row."
    yield Check("items", "Load the items", bool(items), about)
    options = pilot.options() or [one for stage in tx.config.stages.values() for one in stage.options]
    bare = [option.title for option in options if not option.definition and not option.abstains]
    about = f"No definition yet: {_listed(bare)}. A rough one will do for now." if bare else "Each has a definition."
    yield Check("definitions", "Define the labels", not bare, about, optional=True)
    names = [expert.shown_name for expert in pilot.experts]
    about = f"Invited: {_listed(names)}." if names else "Two or three people who know the subject. You can be one."
    alone = " With one alone, no disagreement can show." * (len(names) == 1)
    yield Check("experts", "Invite the experts", bool(names), about + alone)


def _answering(pilot: PilotRecords, cases: Sequence[PilotCase]) -> Iterator[Check]:
    counts = Counter(expert for case in cases for expert in case.answers)
    done = bool(counts) and not teaching.unfinished(pilot, cases)
    each = ", ".join(f"{expert.shown_name} {counts[expert.id]:,}" for expert in pilot.experts)
    size = f"The sample has {len(cases):,} items" + ("." if pilot.phase.complete or done else " so far.")
    about = f"{size} Answered: {each}." if counts else "Each answers the same small sample, without seeing the others."
    yield Check("answers", "The experts answer the sample", done, about)
    statuses = Counter(case.status for case in cases)
    about = f"Open: {statuses['split']:,}. Decided: {statuses['decided']:,}."
    about = about if counts else "They talk over each item on which they differ, and decide it."
    yield Check("disagreements", "Decide the disagreements", done and not statuses["split"], about)


def _teaching(tx: Transaction, pilot: PilotRecords, cases: Sequence[PilotCase], actor: Actor) -> Iterator[Check]:
    gold = [entry for entry in GoldEntryQueries(tx).all() if entry.origin == "file"]
    practice = [fields for page in tutorial.pages(tx.config) for fields in page.get("practice", [])]
    is_made = pilot.phase.name == "finished" or (pilot.phase.name == "new" and bool(gold))
    about = f"The project has {len(gold):,} gold of its own, and {len(practice):,} practice questions."
    about = about if is_made else "What they agreed on will check workers, and what they argued over will teach them."
    if alone := sum(case.status == "waiting" and bool(case.answers) for case in cases):
        about += f" Items that wait for a second expert's answer: {alone:,}."
    yield Check("teaching", "Make gold and a tutorial", is_made, about)

    pools = (tx.gold.pool(name).values() for name in tx.config.stages)
    covered = {name for pool in pools for one in pool if one.origin != "starter" for name in one.labels}
    covered.update(name for case in cases if case.status == "agreed" and not case.entry.used for name in case.labels)
    missing = [option.title for option in pilot.options() if option.name not in covered]
    begun = bool(gold) or any(case.answer is not None for case in cases)
    about = f"No agreed example yet of: {_listed(missing)}." if missing else "Every label has an agreed example."
    about = about if begun else "The sample is picked to find even the rare ones."
    yield Check("coverage", "Find every label", begun and not missing, about, optional=True)

    made = [*(entry.record for entry in gold), *(practice if is_made else ())]
    coming = [case for case in cases if case.teaches and not case.entry.used]
    bare = sum(not one.get("explanation") for one in made) + sum(not case.entry.explanation for case in coming)
    drafts = sum(bool(case.entry.draft) for case in cases if case.teaches)
    about = f"Still to explain: {bare:,} of {len(made) + len(coming):,}." if bare else "Each has an explanation."
    about += f" Drafts that wait for an expert: {drafts:,}." * bool(drafts)
    about = about if begun else "A worker who gets one wrong reads why."
    yield Check("explanations", "Explain the gold and the practice", begun and not bare, about, optional=True)

    workers = len(tx.workers.all())
    faults = [problem.message for found in tx.hook.check_project(tx=tx) for problem in found if problem.fatal]
    about = f"Workers so far: {workers:,}." if workers else "They take the tutorial, and then start work."
    if cases and sum(case.answer is not None for case in cases) >= pilot.corpus_size():
        about = "The experts have labelled every item. Load more, or workers will have nothing to do."
    elif faults and is_made:
        about = " ".join(faults) if actor.role == "manager" else "A manager has something to mend first."
    yield Check("workers", "Invite the first worker", bool(workers) and not faults, about)


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(names[:NAMES_SHOWN]) + more
