"""What the report says of a project. None of it names a worker, or gives away gold or a completion code."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import median
from typing import Final, NamedTuple

from pydantic.fields import FieldInfo

from gated.config.version import PROJECT_FILE, Config
from gated.engine.loading import LAYOUT
from gated.engine.transaction import Transaction
from gated.engine.workers import STOPS
from gated.models import Record, Worker
from gated.plugins.ordering import in_order
from gated.services.figures import Figures, work_out
from gated.services.payouts.accounts import accounts, totals
from gated.store.exports import ExportQueries
from gated.store.label_history import LabelHistory
from gated.store.totals import TotalQueries

SECRET_NAME: Final = re.compile(r".*(url|password|token)")
"""Settings that are left out even if their plugin does not declare them private."""
RULE_HOOKS: Final = (
    *("admit_worker", "choose_stage", "next_step", "bar_task", "suggest_answer", "review_answer", "refuse_skip"),
    *("answer_accepted", "judge_worker", "decide_task", "route_item", "task_decided", "refresh_labels"),
)
BANDS: Final = {0.9: "90% or more", 0.8: "80% to 90%", 0.7: "70% to 80%", 0.5: "50% to 70%", 0.0: "Under 50%"}


class Setting(NamedTuple):
    name: str
    value: object
    description: str


class Change(NamedTuple):
    """Something that the manager changed after the first answer."""

    time: float
    what: str
    before: object = None
    after: object = None


def facts(tx: Transaction) -> Record:
    """Gather everything from one moment of the store."""
    figures, found = work_out(tx), accounts(tx)
    workers = [account.worker for account in found if account.worker.standing != "invited"]
    counts = TotalQueries(tx)
    first, last = counts.first_and_last_answer()
    imported, suggested = counts.imported_and_suggested_votes()
    earned: Counter[str] = Counter()
    for account in found:
        earned.update(account.kinds)
    return {
        "config": tx.config,
        "now": tx.now,
        "first": first,
        "last": last,
        "figures": figures,
        "imported": imported,
        "suggested": suggested,
        "adjudications": counts.adjudications_by_source(),
        "depth": counts.tasks_by_votes(),
        "gold": counts.gold_by_origin(),
        "crowd": _crowd(tx, figures, workers),
        "sections": [panel for added in tx.hook.report_sections(tx=tx) for panel in added],
        "pay": totals(tx, found),
        "cost": sum(account.cost for account in found),
        "earned": {kind: cents for kind, cents in earned.items() if cents},
        "rules": _rules(tx.config),
        "settings": list(_settings(tx.config)),
        "changes": [] if first is None else [change for change in _changes(tx) if change.time > first],
        "relabellings": [one for one in LabelHistory(tx).changes() if first is not None and one.created >= first],
    }


def _crowd(tx: Transaction, figures: Figures, workers: list[Worker]) -> Record:
    votes = TotalQueries(tx).votes_by_worker()
    scores = [accuracy for own in figures.workers.values() if (accuracy := own.accuracy) is not None]
    bands = Counter(next(name for low, name in BANDS.items() if score >= low) for score in scores)
    groups = []
    for standing, size in Counter(worker.standing for worker in workers).most_common():
        members = [worker.id for worker in workers if worker.standing == standing]
        own = [figures.workers[number] for number in members]
        groups.append(
            {
                "standing": standing,
                "workers": size,
                "votes": sum(votes[number] for number in members),
                "gold": sum(one.gold for one in own),
                "right": sum(one.right for one in own),
                "seconds": _median(one.seconds for one in own),
            }
        )
    return {
        "voters": len(votes),
        "usual_votes": _median(votes.values()),
        "most_votes": max(votes.values(), default=0),
        "hours": sum(worker.seconds for worker in workers) / 3600,
        "groups": groups,
        "accuracy": {name: bands[name] for name in BANDS.values()} if scores else {},
        "stops": TotalQueries(tx).workers_by_decider(STOPS),
    }


def _rules(config: Config) -> list[tuple[str, str]]:
    """Let each plugin that acts on workers or labels describe itself, in the order in which they act."""
    acting = {found.plugin_name for hook in RULE_HOOKS for found in getattr(config.hook, hook).get_hookimpls()}
    names = (name for name in in_order(config.plugins) if name in acting)
    return [(name, (config.plugins[name].__doc__ or "").strip().partition("\n\n")[0]) for name in names]


def _public_field(config: Config, name: str) -> FieldInfo | None:
    """Give the declaration of a setting whose value may be published. One that nothing declares now may not."""
    section, _, key = name.rpartition(".")
    field = type(config.sections[section]).model_fields.get(key) if section in config.sections else None
    private = field and isinstance(field.json_schema_extra, dict) and field.json_schema_extra.get("private")
    return None if private or SECRET_NAME.fullmatch(name) else field


def _settings(config: Config) -> Iterator[Setting]:
    for name, value in config.values().items():
        section, _, key = name.rpartition(".")
        field = _public_field(config, name)
        if field and key != "enabled" and getattr(config.sections[section], "enabled", True):
            yield Setting(name, value, field.description or "")


def _changes(tx: Transaction) -> Iterator[Change]:
    for old, new in itertools.pairwise(ExportQueries(tx).file_versions()):
        for name in sorted((new.settings.keys() | old.settings.keys()) - {LAYOUT}):
            if (values := (old.settings.get(name), new.settings.get(name)))[0] != values[1]:
                public = name.endswith(".enabled") or _public_field(tx.config, name)
                yield Change(new.created, name, *(values if public else ()))
        if new.gold != old.gold:
            yield Change(new.created, "The gold")
        for name in sorted(new.files.keys() - {PROJECT_FILE}):
            if new.files[name] != old.files.get(name):
                yield Change(new.created, name)


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None
