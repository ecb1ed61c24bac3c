"""What the report says of a project. None of it names a worker, or gives away gold or a completion code."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import median
from typing import Any, Final, NamedTuple

from gated.config.version import DEFAULT_ORDER, Config
from gated.engine.loading import LAYOUT
from gated.engine.transaction import Transaction
from gated.engine.workers import STOPS
from gated.models import Record, Worker
from gated.services.figures import Figures, work_out
from gated.services.payouts.accounts import accounts, totals
from gated.services.questions import label_titles
from gated.store.database import parse

PRIVATE: Final = re.compile(r"completion\..*|recruiting\.contact|consent\.text|.*(url|password|token|\.enabled)")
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
    first, last = tx.db.one("SELECT MIN(created), MAX(created) FROM answers")
    verdicts = tx.db.all(
        "SELECT verdict_by, COUNT(*) FROM items WHERE verdict IS NOT NULL AND removed = 0 GROUP BY verdict_by"
    )
    imported, suggested = tx.db.one(
        """SELECT COUNT(CASE WHEN role = 'imported' THEN 1 END), COUNT(suggestion)
           FROM steps JOIN votes ON votes.answer = steps.answer WHERE status = 'counted'"""
    )
    earned: Counter[str] = Counter()
    for account in found:
        earned.update(account.kinds)
    return {
        "config": tx.config,
        "now": tx.now,
        "first": first,
        "last": last,
        "figures": figures,
        "titles": label_titles(tx.config),
        "imported": imported,
        "suggested": suggested,
        "verdicts": dict(verdicts),
        "depth": dict(tx.db.all("SELECT votes, COUNT(*) FROM tasks WHERE votes > 0 GROUP BY votes ORDER BY votes")),
        "gold": dict(tx.db.all("SELECT origin, COUNT(*) FROM gold WHERE retired = 0 GROUP BY origin")),
        "crowd": _crowd(tx, figures, workers),
        "metrics": tx.notes.get("metrics", "summary", {}).get("stages", {}),
        "pay": totals(tx, found),
        "cost": sum(account.cost for account in found),
        "earned": {kind: cents for kind, cents in earned.items() if cents},
        "rules": _rules(tx.config),
        "consent": tx.config.values().get("consent.text") if "consent" in tx.config.plugins else None,
        "settings": list(_settings(tx.config)),
        "changes": [] if first is None else [change for change in _changes(tx) if change.time > first],
    }


def _crowd(tx: Transaction, figures: Figures, workers: list[Worker]) -> Record:
    votes = dict(tx.db.all("SELECT worker, COUNT(*) FROM votes WHERE status = 'counted' GROUP BY worker"))
    scores = [accuracy for own in figures.workers.values() if (accuracy := own.accuracy) is not None]
    bands = Counter(next(name for low, name in BANDS.items() if score >= low) for score in scores)
    stops = """SELECT made_by, COUNT(DISTINCT worker) FROM decisions
               WHERE undone IS NULL AND kind IN (:values) GROUP BY made_by ORDER BY 2 DESC"""
    groups = []
    for standing, size in Counter(worker.standing for worker in workers).most_common():
        members = [worker.id for worker in workers if worker.standing == standing]
        own = [figures.workers[number] for number in members]
        groups.append(
            {
                "standing": standing,
                "workers": size,
                "votes": sum(votes.get(number, 0) for number in members),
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
        "stops": dict(tx.db.among(stops, STOPS)),
    }


def _rules(config: Config) -> list[tuple[str, str]]:
    """Let each plugin that acts on workers or labels describe itself, in the order in which they act."""
    acting = {found.plugin_name for hook in RULE_HOOKS for found in getattr(config.hook, hook).get_hookimpls()}
    plugins = sorted(config.plugins.items(), key=lambda pair: getattr(pair[1], "ORDER", DEFAULT_ORDER))
    return [(name, (module.__doc__ or "").strip().partition("\n\n")[0]) for name, module in plugins if name in acting]


def _settings(config: Config) -> Iterator[Setting]:
    for name, value in config.values().items():
        section, _, key = name.rpartition(".")
        if not PRIVATE.fullmatch(name) and getattr(config.sections[section], "enabled", True):
            yield Setting(name, value, type(config.sections[section]).model_fields[key].description or "")


def _changes(tx: Transaction) -> Iterator[Change]:
    before: tuple[Any, ...] | None = None
    for time, settings_text, files_text, gold in tx.db.stream(
        "SELECT created, settings, files, gold FROM configs ORDER BY id"
    ):
        settings, files = parse(settings_text), parse(files_text) | {"project.toml": "", "The gold": gold}
        if before:
            for name in sorted((settings.keys() | before[0].keys()) - {LAYOUT}):
                if (pair := (before[0].get(name), settings.get(name)))[0] != pair[1]:
                    hidden = PRIVATE.fullmatch(name) and not name.endswith(".enabled")
                    yield Change(time, name) if hidden else Change(time, name, *pair)
            yield from (Change(time, name) for name in sorted(files) if files[name] != before[1].get(name))
        before = settings, files


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None
