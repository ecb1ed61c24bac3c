"""Super-clusters: the pairs of entity types that are asked about together, and the relations that they offer."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Final, Self

from pydantic import Field, model_validator

from gated import Section, spelling
from task_templates.relations.pairs import ROLES
from task_templates.relations_clustered.entity_types import any_of, overlap, types_of
from task_templates.relations_clustered.refinements import RefinedSet
from task_templates.shared.label_sets import refuse_repeats
from task_templates.shared.span_pairs import Typed

WRONG_TYPE: Final = "wrong_type"


class Cluster(Section):
    """One `[[clusters]]` table. `subject` and `object` are what workers call the two entities.

    Without `relations` it offers those whose types fit its own. Each of the `subsets` is asked together.
    """

    name: Annotated[str, Field(pattern=r"^[\w.:-]+$", max_length=100)]
    title: str = ""
    guidance: str = ""
    subject: str = ""
    object: str = ""
    subject_types: list[str] = Field(default_factory=list)
    object_types: list[str] = Field(default_factory=list)
    relations: list[str] = Field(default_factory=list)
    subsets: list[list[str]] = Field(default_factory=list)


class ClusteredSet(RefinedSet):
    """A relation set with clusters. If it defines none, relations that share a pair of types make one."""

    clusters: list[Cluster] = Field(default_factory=list)

    @model_validator(mode="after")
    def _clusters_agree(self) -> Self:
        defined = {relation.name for relation in self.relations}
        if spelling(WRONG_TYPE) in map(spelling, defined):
            raise ValueError(f"every question offers {WRONG_TYPE} already. Remove that relation")
        refuse_repeats((cluster.name for cluster in self.clusters), "clusters")
        for first, second in itertools.combinations(self.clusters, 2):
            if overlap(first, second):
                raise ValueError(f"the clusters {first.name} and {second.name} share a pair of types. Give it to one")
        for cluster in self.clusters:
            if unknown := {*cluster.relations, *itertools.chain(*cluster.subsets)} - defined:
                raise ValueError(f"the cluster {cluster.name} lists {min(unknown)}, which is not a relation")
            if not self.members(cluster):
                raise ValueError(f"the cluster {cluster.name} has no relation. List its `relations`, or remove it")
        if left := self.offered.keys() - {name for cluster in self.in_force for name in self.members(cluster)}:
            raise ValueError(f"{min(left)} is in no cluster. List it in one, or give it types that fit one")
        return self

    @cached_property
    def in_force(self) -> list[Cluster]:
        """The clusters, as defined or as the relations' types imply."""
        if self.clusters:
            return self.clusters
        clusters: list[Cluster] = []
        for relation in self.offered.values():
            cluster = _covering([relation])
            while touching := [other for other in clusters if overlap(cluster, other)]:
                clusters = [other for other in clusters if other not in touching]
                cluster = _covering([*touching, cluster])
            clusters.append(cluster)
        return clusters

    def members(self, cluster: Cluster) -> list[str]:
        """Name the relations that a cluster offers."""
        listed = cluster.relations or [name for name, relation in self.offered.items() if overlap(relation, cluster)]
        return [name for name in self.renamed([*itertools.chain(*cluster.subsets), *listed]) if name in self.offered]

    def divide(self, cluster: Cluster, most: int) -> Iterator[list[str]]:
        """Divide a cluster's relations into its own subsets, and into even ones where there are more than `most`."""
        left = self.members(cluster)
        for subset in (*cluster.subsets, left):
            names = [name for name in self.renamed(subset) if name in left]
            left = [name for name in left if name not in names]
            parts = -(-len(names) // most)
            yield from (names[len(names) * n // parts : len(names) * (n + 1) // parts] for n in range(parts))

    def word(self, cluster: Cluster, role: str) -> str:
        """Say what workers call a cluster's subject or object."""
        own = getattr(cluster, role) or (role in self.model_fields_set and getattr(self, role))
        return own or " or ".join(types_of(cluster, role)).lower().replace("_", " ") or role


def _covering(parts: Sequence[Typed]) -> Cluster:
    subjects, objects = (any_of([types_of(part, role) for part in parts]) for role in ROLES)
    name = "2".join(spelling(types[0])[:40] if types else "any" for types in (subjects, objects))
    return Cluster(name=name, subject_types=subjects, object_types=objects)
