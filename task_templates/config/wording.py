"""The labels.toml of a project that is made from a config: the words that the config does not hold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import tomlkit
from pydantic import Field

from gated import InputError, Option, Section
from task_templates.shared.label_sets import LABELS_FILE, Title


class Definition(Section):
    """What one of the config's labels means. `title` is for feedback and the console."""

    name: str
    title: str = ""
    definition: str = ""


class Wording(Section):
    """`guidance` is Markdown that stays beside the question, above the definitions."""

    title: Title = "Labelling"
    guidance: str = ""
    labels: list[Definition] = Field(default_factory=list)

    def applied(self, options: Sequence[Option]) -> tuple[Option, ...]:
        """Give the config's labels with their definitions, or raise InputError if one is not the config's."""
        own = {label.name: label for label in self.labels}
        if unknown := own.keys() - {option.name for option in options}:
            raise InputError(
                f"{LABELS_FILE} has the label {min(unknown)!r}, and the labelling config does not. "
                "Labels are added and renamed in the config."
            )
        return tuple(
            replace(one, title=label.title or one.title, definition=label.definition.strip() or one.definition)
            for one in options
            for label in [own.get(one.name) or Definition(name=one.name)]
        )


def blank_wording(options: Sequence[Option]) -> str:
    """Write a labels.toml with a place for the guidance and for each label's definition."""
    labels = {"labels": [{"name": one.name, "definition": one.definition} for one in options]} if options else {}
    return tomlkit.dumps({"title": Wording().title, "guidance": ""} | labels)
