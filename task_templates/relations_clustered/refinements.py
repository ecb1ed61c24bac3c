"""The four refinements of Re-TACRED (Stoica, Platanios and Póczos 2021), as switches of a relation set."""

from __future__ import annotations

from functools import cached_property
from typing import Self

from pydantic import Field, model_validator

from gated import Section, gettext
from task_templates.relations.relation_set import Relation, RelationSet
from task_templates.relations_clustered.entity_types import any_of


class Refinements(Section):
    """Each switch decides whether one key of the relations has effect."""

    identity: bool = True
    merged: bool = True
    relaxed: bool = True
    exclusive: bool = True


class RefinedRelation(Relation):
    """A relation, and what the refinements make of it.

    `identity` marks the relation between two mentions of one entity, and `relaxed` is a wider definition.
    `merges` names the relations that it takes in, and the names that it has in older data.
    """

    identity: bool = False
    merges: list[str] = Field(default_factory=list)
    relaxed: str = ""


class RefinedSet(RelationSet):
    """A relation set whose `offered` relations are those left after its refinements."""

    relations: list[RefinedRelation] = Field(min_length=1)  # type: ignore[assignment]
    refinements: Refinements = Refinements()

    @model_validator(mode="after")
    def _merges_are_flat(self) -> Self:
        merged = [name for relation in self.relations for name in relation.merges]
        for relation in self.relations:
            if relation.merges and relation.name in merged:
                raise ValueError(f"{relation.name} both merges and is merged. List them all under one relation")
            if twice := [name for name in relation.merges if merged.count(name) > 1]:
                raise ValueError(f"{twice[0]} is merged twice. List it under one relation")
        return self

    @cached_property
    def renames(self) -> dict[str, str]:
        """The relation that takes the place of each merged or older name."""
        defined = {relation.name for relation in self.relations}
        return {
            name: relation.name
            for relation in self._switched_on
            for name in relation.merges
            if self.refinements.merged or name not in defined
        }

    @cached_property
    def offered(self) -> dict[str, Relation]:
        """The relations that workers can choose, by name."""
        kept = (relation for relation in self._switched_on if relation.name not in self.renames)
        return {relation.name: self._joined(relation) for relation in kept}

    @property
    def exclusive(self) -> list[tuple[str, str]]:
        pairs = (self.renamed(list(pair)) for pair in super().exclusive if self.refinements.exclusive)
        return [(pair[0], pair[1]) for pair in pairs if len(pair) == 2]

    def renamed(self, names: list[str]) -> list[str]:
        """Give labels the names that they have after merging."""
        return list(dict.fromkeys(self.renames.get(name, name) for name in names))

    @property
    def _switched_on(self) -> list[RefinedRelation]:
        return [relation for relation in self.relations if self.refinements.identity or not relation.identity]

    def _joined(self, relation: RefinedRelation) -> Relation:
        parts = [relation, *(other for other in self.relations if self.renames.get(other.name) == relation.name)]
        definitions = ((self.refinements.relaxed and part.relaxed) or part.definition for part in parts)
        also = gettext("Also:")
        return Relation(
            name=relation.name,
            title=relation.title,
            definition=f" {also} ".join(text.strip() for text in definitions if text),
            subject_types=any_of([part.subject_types for part in parts]),
            object_types=any_of([part.object_types for part in parts]),
        )
