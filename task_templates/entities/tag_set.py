"""The labels of a tagging project, and the subsets in which workers learn them."""

from __future__ import annotations

import math
from typing import Self

from pydantic import Field, model_validator

from gated import Record, Section
from task_templates.shared.label_sets import Label, LabelSet, Title, refuse_repeats


class Subset(Section):
    """Labels that are learnt together. With `when`, they are asked only of items whose fields have those values."""

    name: str = Field(pattern=r"^[\w.+-]+$", max_length=100)
    title: str = ""
    labels: list[str] = Field(min_length=1)
    when: dict[str, str | list[str]] = Field(default_factory=dict)

    def applies(self, record: Record) -> bool:
        """Say whether an item is to be tagged with these labels."""
        return all(
            str(record.get(name)) in ([values] if isinstance(values, str) else values)
            for name, values in self.when.items()
        )


class TagSet(LabelSet):
    """A project's labels.toml."""

    title: Title = "Entities"
    labels: list[Label] = Field(min_length=1)
    subsets: list[Subset] = Field(default_factory=list)

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        names = [label.name for label in self.labels]
        refuse_repeats((subset.name for subset in self.subsets), "subsets")
        for subset in self.subsets:
            if unknown := [name for name in subset.labels if name not in names]:
                raise ValueError(f"the subset {subset.name} has {unknown[0]}, which is not among the labels")
        return self

    def divided(self, most: int) -> list[Subset]:
        """List the subsets, with the labels that are in none dealt in order into even ones of up to `most`."""
        placed = {name for subset in self.subsets for name in subset.labels}
        rest = [label.name for label in self.labels if label.name not in placed]
        count = math.ceil(len(rest) / most)
        return self.subsets + [
            Subset(name=f"subset-{n + 1}", labels=rest[n * len(rest) // count : (n + 1) * len(rest) // count])
            for n in range(count)
        ]
