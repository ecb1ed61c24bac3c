"""Imports documents as pairs of entities, and asks first about those that are likeliest to have a relation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Final

from gated import (
    Figure,
    History,
    Importer,
    ImportRequest,
    Job,
    Panel,
    PluginSettings,
    Project,
    Record,
    StateValue,
    Transaction,
    hookimpl,
)
from ml_backend import hooks, live
from ml_backend.ranking import prior
from ml_backend.ranking.sample import LeftBehind, candidates, left_behind
from ml_backend.ranking.settings import Candidates
from task_templates.relations.candidate_ids import is_candidate

HOOKSPECS = (hooks,)
CHECK_SECONDS: Final = 10
GROWTH: Final = 0.05
"""While labels keep coming, the pairs are ranked again each time that they have grown by this share."""


class Settings(PluginSettings, Candidates):
    pass


@dataclass(frozen=True)
class Ranking:
    """The last ranking: the versions of its inputs, its labels, the labels `seen` since, and what it left behind."""

    inputs: list[int]
    labels: int
    seen: int
    left: LeftBehind


LAST: Final = StateValue[Ranking | None]("candidates", "last", Ranking, None)
HAS_ANY: Final = StateValue("candidates", "any", bool, False)
"""Whether the project has had pairs from documents. One that has only pairs of the manager's own keeps its order."""
SEARCHED: Final = StateValue("candidates", "searched", int, 0)
"""The edition of the items that was last found to have none."""


@hookimpl
def importers() -> dict[str, Importer]:
    return {"text": _import}


@hookimpl
def jobs() -> list[Job]:
    return [Job("candidates", rank_when_due, CHECK_SECONDS)]


@hookimpl
def orders_queue(tx: Transaction) -> bool:
    return tx.config.settings(Settings).rank and HAS_ANY.get(tx)


@hookimpl(optionalhook=True)
def pairs_added(tx: Transaction, items: Sequence[int]) -> None:
    """Give new pairs a place by their cues alone, until the job has ranked them."""
    HAS_ANY.set(tx, True)
    if orders_queue(tx):
        cues = prior.cues(tx.config, [tx.items.record(item) for item in items])
        tx.tasks.prioritise(zip(items, map(prior.chance, cues), strict=True))


@hookimpl
def status_entries(tx: Transaction) -> dict[str, Record] | None:
    if not orders_queue(tx):
        return None
    left = left_behind(candidates(tx))
    return {"left_behind": asdict(left) | {"summary": left.summary}}


@hookimpl
def overview_panels(tx: Transaction) -> Iterator[Panel]:
    if orders_queue(tx) and (last := LAST.get(tx)):
        left = last.left
        interval = None if left.estimate is None else f"{left.low:,} to {left.high:,}"
        figures = [Figure("Found", left.found), Figure("Unasked pairs", left.unasked), Figure("Left behind", interval)]
        yield Panel("Relations in the documents", [*figures, left.summary], about="The likeliest pairs are asked first")


def rank_when_due(project: Project) -> None:
    """Rank the pairs after a change of items, facts, settings or model, and when labels have grown or stop coming."""
    if not (project.config.settings(Settings).rank and _has_any(project)):
        return
    with project.read() as tx:
        history, last = History(tx), LAST.get(tx)
        labels = history.count_tasks("settled") + history.count_tasks("unresolved") + history.count_adjudicated()
        inputs = [tx.versions["config"], tx.items.edition(), live.VERSION.get(tx), *tx.hook.distant_version(tx=tx)]
    if last and last.inputs == inputs:
        if labels == last.labels:
            return
        if labels != last.seen and abs(labels - last.labels) < GROWTH * last.labels:
            with project.write() as tx:
                LAST.set(tx, replace(last, seen=labels))
            return
    from ml_backend.ranking.queueing import rank

    with project.read() as tx:
        pairs = candidates(tx)
    if pairs:
        rank(project, pairs, project.config.settings(Settings).random_share)
    done = Ranking(inputs, labels, labels, left_behind(pairs))
    with project.write() as tx:
        LAST.set(tx, done)


def _has_any(project: Project) -> bool:
    with project.read() as tx:
        if HAS_ANY.get(tx) or SEARCHED.get(tx) == (edition := tx.items.edition()):
            return HAS_ANY.get(tx)
        found = any(is_candidate(record) for _, record in tx.items.all())
    with project.write() as tx:
        SEARCHED.set(tx, edition)
        HAS_ANY.set(tx, found or HAS_ANY.get(tx))
    return found


def _import(project: Project, request: ImportRequest) -> str:
    from ml_backend.documents import import_text

    added = import_text(project, request, project.config.settings(Settings))
    labelled = project.config.hook.label_distantly(project=project)
    rank_when_due(project)
    return " ".join(filter(None, [added, *labelled]))
