"""A stage for each subset of each cluster, and what an item's answers in them come to."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Final, Literal, TextIO

from gated import (
    Answer,
    Config,
    InputError,
    Option,
    Record,
    Section,
    Stage,
    Task,
    Template,
    Writer,
    data_file,
    gettext,
    setting,
    to_json,
    translatable,
)
from task_templates.relations import pairs, tacred
from task_templates.relations.task import Relations
from task_templates.relations_clustered.clusters import WRONG_TYPE, Cluster, ClusteredSet
from task_templates.relations_clustered.entity_types import fits, implied, misfits, pair_name, type_pair
from task_templates.relations_clustered.passage import Passage, follow
from task_templates.relations_clustered.refinements import Refinements
from task_templates.shared import label_sets
from task_templates.shared.soft_labels import joined_soft_label
from task_templates.shared.span_pairs import Typed

UNMATCHED: Final = "Its entity types fit no one cluster."
REFUSED: Final = "Workers found its types wrong in every cluster that it went to."
WRONG_TITLE: Final = translatable("A highlight is the wrong type")
WRONG_DEFINITION: Final = translatable(
    "The question calls the blue highlight “{first}” and the orange one “{second}”. Choose this if either is "
    "something else, as when a company is taken for a person."
)


class ClusterSettings(Section):
    max_relations: int = setting(9, "The most relations in one question. A cluster with more has subsets.", ge=1)
    unmatched: Literal["known", "manager", "nearest"] = setting(
        "known",
        "Where an item goes if its types fit no one cluster: to you, to workers in the nearest cluster, or "
        "(`known`) to workers if the set knows both types and otherwise to you.",
    )


class Clustered(Relations):
    """Relation annotation in super-clusters (Stoica, Platanios and Póczos 2021).

    A cluster's first subset is a stage of the cluster's name, and the next ones end in `/2`, `/3` and so on.
    """

    Settings = ClusterSettings
    preset = "retacred"
    can_relabel = False  # a label decides the rounds that an item goes through
    defaults: ClassVar[Mapping[str, Any]] = {
        **Relations.defaults,
        "super_clusters": {},
        "wrong_type": {},
        "relabelling": {},
    }
    starting_settings: ClassVar[Mapping[str, Any]] = {  # the paper's pay is far under a platform's floor
        "batches.limit": 30,
        "pay.batch_cents": 30,
        "pay.training_cents": 75,
        "pay.screened_out_cents": 15,
        "pay.part_batches": True,
    }
    columns = (*Relations.columns, "cluster")
    default_set = data_file("relations", "retacred")
    set_model = ClusteredSet
    set: ClusteredSet

    def make_stages(self) -> Sequence[Stage]:
        self.options = tuple(relation.option for relation in self.set.offered.values())
        self.clusters = {cluster.name: cluster for cluster in self.set.in_force}
        self.members = {name: frozenset(self.set.members(cluster)) for name, cluster in self.clusters.items()}
        self.subsets = {name: list(self._subsets(cluster)) for name, cluster in self.clusters.items()}
        self.placing = [self.settings.unmatched, *([c.subject_types, c.object_types] for c in self.set.in_force)]
        self.fitting = functools.lru_cache(maxsize=4096)(self._fitting)
        return [stage for subsets in self.subsets.values() for stage in subsets]

    def home(self, record: Record) -> Cluster | None:
        """Find the cluster in which an item starts."""
        if (cluster := self.matching(record)) or not self.guesses(type_pair(record)):
            return cluster
        return min(self.clusters.values(), key=functools.partial(misfits, type_pair(record)))

    def guesses(self, pair: Sequence[str | None]) -> bool:
        """Say whether types that fit no one cluster are left to workers. Known types suggest a tagger's mistake."""
        if self.settings.unmatched != "known":
            return bool(self.settings.unmatched == "nearest")
        known = [name for cluster in self.clusters.values() for name in (*cluster.subject_types, *cluster.object_types)]
        return all(name and fits(name, known) for name in pair)

    def matching(self, record: Record) -> Cluster | None:
        """Find the cluster that an item names, or else the only one that its types fit."""
        if isinstance(name := record.get("cluster"), str) and name in self.clusters:
            return self.clusters[name]
        return self.clusters[found[0]] if len(found := self.fitting(type_pair(record))) == 1 else None

    def place(self, record: Record) -> Sequence[str]:
        return (home.name,) if (home := self.home(record)) else ()

    def view(self, record: Record, stage: Stage) -> Record:
        data = self.content(record)
        for role in pairs.ROLES if stage.group else ():
            data[role]["kind"] = self.set.word(self.clusters[stage.group], role)
        return data

    def render(self, data: Record) -> str:
        subject, target = (data[role].get("kind") or getattr(self.set, role) for role in pairs.ROLES)
        return pairs.question(data, subject, target, own=self.set.question)

    def question(self, record: Record) -> Stage:
        wrong = (Option(WRONG_TYPE, gettext(WRONG_TITLE)),) if record.get("relations") == [WRONG_TYPE] else ()
        return Stage("relations", self.set.title, self.shape, self.options + wrong, self.set.guidance)

    def parse_gold(self, fields: Record) -> Record:
        """Take merged names and `wrong_type` too, and refuse a gold that no cluster could ask."""
        record = Template.parse_gold(self, fields)
        names = [*(relation.name for relation in self.set.relations), WRONG_TYPE]
        known = {name: Option(name, name) for name in (*names, *self.set.renames)} | {o.name: o for o in self.options}
        relations = self.set.renamed(label_sets.known_labels(record["relations"], tuple(known.values())))
        if WRONG_TYPE in relations and len(relations) > 1:
            raise ValueError(f"{WRONG_TYPE} cannot go with a relation")
        if record.get("refinement") not in (None, "", *Refinements.model_fields):
            raise ValueError(f"its `refinement` is not one of: {', '.join(Refinements.model_fields)}")
        record["relations"] = self.shape.clean(relations, names, record)
        if self._in_use(record) and not self._true_cluster(record):
            raise ValueError(
                f"no one cluster fits its types ({pair_name(type_pair(record))}) and relations. Give its "
                f"subject_type and object_type, or a `cluster` field with one of: {', '.join(self.clusters)}"
            )
        return record

    def expected(self, record: Record, stage: Stage) -> Answer:
        """Ask a gold in each subset of its cluster. One with wrong types is `wrong_type` in the other clusters."""
        if not stage.group:
            return super().expected(record, stage)
        cluster, relations = self._true_cluster(record), record["relations"]
        if cluster is None:
            return None
        if cluster.name == stage.group:
            return super().expected(record, stage) if self._in_use(record) else None
        if cluster.name in self.fitting(type_pair(record)) or relations == [WRONG_TYPE]:
            return None
        return [WRONG_TYPE] if self.members[stage.group].isdisjoint(relations) else None

    def verdict(self, gold: Record) -> Record | None:
        if gold["relations"] == [WRONG_TYPE] or not self._in_use(gold):
            return None
        cluster = self._true_cluster(gold)
        return self._fields(gold, cluster, gold["relations"]) if cluster else super().verdict(gold)

    def label(self, record: Record, tasks: Sequence[Task]) -> Record | None:
        cluster, passage = self._current(tasks)
        if cluster is None or passage.answer is None or self.shape.clash(passage.answer):
            return None
        return self._fields(record, cluster, passage.answer)

    def detail(self, tasks: Sequence[Task]) -> Record:
        """Tell of the cluster that the item is in now, and of why only the manager can label it."""
        cluster, passage = self._current(tasks)
        if cluster is None:
            return {"reason": REFUSED if tasks else UNMATCHED}
        own = [task for task in tasks if task.stage in passage.stages]
        detail = {"cluster": cluster.name} | super().detail(own) | joined_soft_label(own)
        if clash := self.shape.clash(passage.answer or ()):
            detail["reason"] = f"Workers chose {' and '.join(clash)}, which exclude each other."
        return detail

    def writers(self) -> Mapping[str, Writer]:
        return {**super().writers(), "id2label": _write_id2label}

    def _subsets(self, cluster: Cluster) -> Iterator[Stage]:
        first, second = (self.set.word(cluster, role) for role in pairs.ROLES)
        wrong = Option(WRONG_TYPE, gettext(WRONG_TITLE), gettext(WRONG_DEFINITION, first=first, second=second))
        guidance = f"{self.set.guidance.strip()}\n\n{cluster.guidance}".strip()
        for number, names in enumerate(self.set.divide(cluster, self.settings.max_relations), 1):
            exclusive = [*self.set.exclusive, *((name, WRONG_TYPE) for name in names)]
            yield Stage(
                cluster.name if number == 1 else f"{cluster.name}/{number}",
                cluster.title or self.set.title,
                self.control(exclusive),
                (*(self.set.offered[name].option for name in names), wrong),
                guidance,
                group=cluster.name,
            )

    def _current(self, tasks: Sequence[Task]) -> tuple[Cluster | None, Passage]:
        """Find the one cluster among an item's tasks that has not refused it."""
        by_stage = {task.stage: task for task in tasks}
        for name in by_stage:
            if name in self.subsets and not (passage := follow(self.subsets[name], by_stage)).refused:
                return self.clusters[name], passage
        return None, Passage([], None)

    def _fitting(self, pair: tuple[str | None, str | None]) -> list[str]:
        return [name for name, cluster in self.clusters.items() if not misfits(pair, cluster)]

    def _in_use(self, gold: Record) -> bool:
        """Say whether a gold's answer holds under the refinements that are switched on."""
        offered = all(name in self.set.offered or name == WRONG_TYPE for name in gold["relations"])
        return offered and getattr(self.set.refinements, str(gold.get("refinement")), True)

    def _true_cluster(self, gold: Record) -> Cluster | None:
        """Find the cluster that offers a known answer: the item's own, or else the one nearest to its types."""
        relations, home = set(gold["relations"]) - {WRONG_TYPE}, self.matching(gold)
        if not relations or (home and relations <= self.members[home.name]):
            return home
        distance = {n: misfits(type_pair(gold), c) for n, c in self.clusters.items() if relations <= self.members[n]}
        nearest = [name for name in distance if distance[name] == min(distance.values())]
        return self.clusters[nearest[0]] if len(nearest) == 1 else None

    def _fields(self, record: Record, cluster: Cluster, relations: list[str]) -> Record:
        """Give a label's fields, with an entity's type corrected where its cluster and relations leave only one."""
        fields: Record = {"relations": relations, "cluster": cluster.name}
        if (home := self.home(record)) and home is not cluster:
            fields["moved_from"] = home.name
        limits: list[Typed] = [cluster, *(self.set.offered[name] for name in relations)]
        for role in pairs.ROLES:
            types, given = implied(role, limits), record[role]["type"]
            if len(types) == 1 and (given is None or not fits(given, types)):
                fields[role] = record[role] | {"type": types[0]}
        return fields


def clustered(config: Config) -> Clustered:
    """Give a project's template to a plugin that works with no other."""
    if not isinstance(config.template, Clustered):
        raise InputError("super_clusters, wrong_type and relabelling need the template relations-clustered.")
    return config.template


def _write_id2label(records: Iterable[Record], file: TextIO) -> None:
    """Write one object from id to relation, the form in which Re-TACRED is published."""
    labels = {str(record.get("id")): "|".join(record["relations"]) or tacred.NO_RELATION for record in records}
    file.write(f"{to_json(labels)}\n")
