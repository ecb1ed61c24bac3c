"""Takes items through their cluster's subsets, and keeps a worker on one cluster for a while (Re-TACRED)."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gated import (
    Config,
    Lookups,
    PluginSettings,
    Problem,
    Record,
    Stage,
    Task,
    Transaction,
    Turn,
    WorkerState,
    advice,
    hookimpl,
    setting,
)
from task_templates.relations_clustered.entity_types import pair_name, type_pair
from task_templates.relations_clustered.passage import follow
from task_templates.relations_clustered.task import clustered

GUESSED = 'start in the nearest one. If their types are right, spare those votes with task.unmatched = "manager".'
UNMATCHED = 'types may be wrong or missing, let workers find the cluster with task.unmatched = "nearest".'


class Settings(PluginSettings):
    stay: int = setting(100, "Questions in one cluster before a worker goes where the next items are.", ge=1)


@dataclass
class Stay(WorkerState, name="super_clusters"):
    """A worker stays in their cluster `until` they have given so many answers. `met` are the stages that they know."""

    until: int = 0
    met: list[str] = field(default_factory=list)


@hookimpl
def route_item(tx: Transaction, record: Record, tasks: Mapping[str, Task]) -> Sequence[str]:
    template = clustered(tx.config)
    return follow(template.subsets[home.name], tasks).stages if (home := template.home(record)) else ()


@hookimpl
def choose_stage(turn: Turn) -> Stage | None:
    template, state = clustered(turn.config), Stay.of(turn.worker)
    staying = turn.worker.stage is not None and turn.worker.answered < state.until
    if staying:
        for stage in (turn.stage, *template.subsets[turn.stage.group]):
            if turn.peek(stage):
                return stage
    heads = {task.id: stage for stage in template.stages if (task := turn.peek(stage))}
    if staying:  # their cluster ran dry, and one that they know saves them an exam
        heads = {task: stage for task, stage in heads.items() if stage.name in state.met} or heads
    if not heads:
        return None
    stage = heads[Lookups(turn.tx).first_in_queue(list(heads))]
    state.until, state.met = turn.worker.answered + turn.settings(Settings).stay, sorted({*state.met, stage.name})
    return stage


@hookimpl
def check_config(config: Config) -> None:
    clustered(config)


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    template = clustered(tx.config)
    records = Lookups(tx).unadjudicated_items()
    for pair, count in Counter(type_pair(record) for record in records if not template.matching(record)).most_common():
        mend = advice(command="Add the pair to a cluster in labels.toml or, if the", console="If the")
        fate = GUESSED if template.guesses(pair) else f"wait for your decision. {mend} {UNMATCHED}"
        yield Problem(f"The types {pair_name(pair)} have no cluster, so {count:,} items {fate}", fatal=False)
    for relation in template.set.offered.values():
        for pair in itertools.product(relation.subject_types, relation.object_types):
            if not any(relation.name in template.members[name] for name in template.fitting(pair)):
                yield Problem(f"The types {pair_name(pair)} have no cluster that offers {relation.name}.", False)
