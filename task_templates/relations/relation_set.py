"""The relations of a project, as its labels.toml defines them."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from gated import Section, data_files
from task_templates.shared import label_sets
from task_templates.shared.label_sets import Label, Multiple, Title


class Relation(Label):
    """A relation. `excludes` names the relations that cannot hold together with it."""

    subject_types: list[str] = Field(default_factory=list)
    object_types: list[str] = Field(default_factory=list)
    excludes: list[str] = Field(default_factory=list)


class RelationSet(Section):
    """The relations, and the words in which workers are asked about them."""

    title: Title = "Relations"
    subject: str = Field("subject", title="The first entity is called", description="Such as buyer.")
    object: str = Field("object", title="The second entity is called", description="Such as company.")
    question: str = Field(
        "",
        title="Question",
        description="{subject} and {object} stand for the two entities. "
        "Without a question, workers are asked what the sentence says about them.",
    )
    guidance: str = ""
    multiple: Multiple = True
    relations: list[Relation] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        names = Counter(relation.name for relation in self.relations)
        for relation in self.relations:
            if names[relation.name] > 1:
                raise ValueError(f"two relations are called {relation.name}")
            for other in relation.excludes:
                if other not in names or other == relation.name:
                    raise ValueError(f"{relation.name} excludes {other}, which is not another relation of this set")
        return self

    @property
    def exclusive(self) -> list[tuple[str, str]]:
        return [(relation.name, other) for relation in self.relations for other in relation.excludes]


def locate(name: str) -> tuple[Path, bool]:
    """Find a relation set, given as a file or by its installed name."""
    return label_sets.locate(name, data_files("relations"))
