"""Moves an item whose types workers find wrong to the cluster likeliest to be right (Re-TACRED).

A cluster is likely if it is common in the corpus and few of the item's types must be wrong for it to fit. Each move
that ends well adds to what is known: which type is mistaken for which, and what the entity of that name really is.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Final

from gated import Config, Counts, PluginSettings, Record, StateMap, Task, Transaction, fingerprint, hookimpl, setting
from task_templates.relations.pairs import ROLES
from task_templates.relations_clustered.clusters import WRONG_TYPE, Cluster
from task_templates.relations_clustered.entity_types import fits, type_key, types_of
from task_templates.relations_clustered.passage import follow
from task_templates.relations_clustered.task import clustered

BEFORE = ("super_clusters",)  # which knows of an item's first cluster only
MISTYPED: Final = 0.05  # the share that Re-TACRED's authors found
SAMPLE: Final = 500
TOTAL: Final = ""
FOUND_TYPES: Final = StateMap(WRONG_TYPE, Counter[str])  # what mistyped entities proved to be, by `_keys`


class Settings(PluginSettings):
    max_moves: int = setting(0, "The most moves before an item goes to the manager. 0 tries every cluster.", ge=0)


@hookimpl
def route_item(tx: Transaction, record: Record, tasks: Mapping[str, Task]) -> Sequence[str]:
    template, most = clustered(tx.config), tx.config.settings(Settings).max_moves
    stages: list[str] = []
    cluster, left = template.home(record), dict(template.clusters)
    while cluster:
        del left[cluster.name]
        passage = follow(template.subsets[cluster.name], tasks)
        stages += passage.stages
        if not passage.refused or not left or 0 < most < len(template.clusters) - len(left):
            break
        # A move that was made once is made again, whatever has been learned since, so no vote is wasted.
        cluster = next((left[name] for name in tasks if name in left), None) or _likeliest(tx, record, left)
    return stages


@hookimpl
def task_decided(tx: Transaction, task: Task) -> None:
    cluster = clustered(tx.config).clusters.get(task.stage)
    if not cluster or task.state != "settled" or WRONG_TYPE in task.label:
        return
    record = tx.items.record(task.item)
    for role in ROLES:
        if not fits(record[role]["type"], types := types_of(cluster, role)):
            for key in _keys(record, role):
                found = FOUND_TYPES.get(tx, key, Counter[str]()) + Counter({TOTAL, *map(type_key, types)})
                FOUND_TYPES.set(tx, key, found)


@hookimpl
def check_config(config: Config) -> None:
    clustered(config)


def _likeliest(tx: Transaction, record: Record, left: Mapping[str, Cluster]) -> Cluster:
    shares, even = _shares(tx), 1 / len(clustered(tx.config).clusters)
    learned = {role: [FOUND_TYPES.get(tx, key, Counter[str]()) for key in _keys(record, role)] for role in ROLES}

    def odds(cluster: Cluster, role: str) -> float:
        if fits(record[role]["type"], types := types_of(cluster, role)):
            return 1.0
        by_type, by_name = (max(found[type_key(name)] for name in types) for found in learned[role])
        return by_name + MISTYPED * (by_type + 1) / (learned[role][0][TOTAL] + 2)

    return max(left.values(), key=lambda c: (even + shares.get(c.name, 0)) * math.prod(odds(c, r) for r in ROLES))


def _keys(record: Record, role: str) -> tuple[str, str]:
    """Give the keys under which an entity's given type, and its name, are counted."""
    entity = record[role]
    name = record["text"][entity["start"] : entity["end"]].casefold()
    return f"type/{fingerprint(type_key(entity['type'] or ''))}", f"name/{fingerprint(name)}"


def _shares(tx: Transaction) -> dict[str, float]:
    """Estimate each stage's share of the corpus from a sample of tasks."""
    version, shares = tx.cache.get(WRONG_TYPE, (None, {}))
    if version != tx.versions["queue"]:
        counts = Counts(tx).tasks_by_stage(SAMPLE)
        shares = {stage: count / counts.total() for stage, count in counts.items()}
        tx.cache[WRONG_TYPE] = tx.versions["queue"], shares
    return dict(shares)
