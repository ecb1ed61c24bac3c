"""The relations of a project, as its labels.toml defines them."""

from __future__ import annotations

from typing import Self

from pydantic import Field, model_validator

from gated import Section
from task_templates.shared.label_sets import Choice, Multiple, Title, exclusive, refuse_repeats


class Relation(Choice):
    """A relation, and the types of entity that it takes."""

    subject_types: list[str] = Field(default_factory=list)
    object_types: list[str] = Field(default_factory=list)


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
        refuse_repeats((relation.name for relation in self.relations), "relations")
        exclusive(self.relations, "relation")
        return self

    @property
    def exclusive(self) -> list[tuple[str, str]]:
        return exclusive(self.relations)
