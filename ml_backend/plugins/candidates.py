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
from gi_plugins.voters.casting import MODELS
from ml_backend import hooks, live
from ml_backend.ranking import prior
from ml_backend.ranking.sample import LeftBehind, candidates, left_behind
from ml_backend.ranking.settings import Candidates
from task_templates.relations.candidate_ids import is_candidate

HOOKSPECS = (hooks,)
JOB: Final = "candidates"
CHECK_SECONDS: Final = 10
GROWTH: Final = 0.05
"""While labels keep coming, the pairs are ranked again each time that they have grown by this share."""
PAIRS_PER_LABEL: Final = 500
"""Nor is that before there is a new label for every so many unasked pairs, which bounds the work for each label."""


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
    return [Job(JOB, rank_when_due, CHECK_SECONDS)]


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


@hookimpl
def refresh_queue(project: Project) -> None:
    if _is_ranked(project):
        with project.claim(JOB) as held:
            if held:
                rank_when_due(project, after_pause=False)


def rank_when_due(project: Project, after_pause: bool = True) -> None:
    """Rank the pairs after a change of items, facts, settings, model or models' votes, and when labels have grown.

    :param after_pause: also rank for a few new labels, if no more have come since the last call.
    """
    if not _is_ranked(project):
        return
    with project.read() as tx:
        history, last = History(tx), LAST.get(tx)
        labels = history.count_tasks("settled") + history.count_tasks("unresolved") + history.count_adjudicated()
        inputs = [tx.versions["config"], tx.items.edition(), live.VERSION.get(tx), *tx.hook.distant_version(tx=tx)]
        inputs += map(history.last_answer, MODELS.get(tx))
    if last and last.inputs == inputs:
        has_grown = abs(labels - last.labels) > max(GROWTH * last.labels, last.left.unasked / PAIRS_PER_LABEL)
        if labels == last.labels or not (has_grown or after_pause):
            return
        if labels != last.seen and not has_grown:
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


def _is_ranked(project: Project) -> bool:
    """Say whether ranking is on, and the project has had pairs from documents."""
    with project.read() as tx:
        if not tx.config.settings(Settings).rank:
            return False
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
