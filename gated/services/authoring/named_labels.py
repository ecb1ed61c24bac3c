"""Starts a project's labels from their names alone, so that nobody has to write TOML."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import tomlkit

from gated.config.settings import ProjectSettings
from gated.config.starters import LABELS_FILE
from gated.config.version import PROJECT_FILE, Config
from gated.errors import InputError
from gated.plugins import catalogue
from gated.services.authoring import definitions
from gated.template import Template

CONFIG_TEMPLATE: Final = "config"
DEFINED_BY: Final = ": "


def usual_template(has_labels: bool) -> str:
    """Name the template of a project for which none is chosen: closed questions, if it has labels of its own."""
    return "choices" if has_labels else str(ProjectSettings.model_fields["template"].default)


def starter_config(template: str, label_set: str | None) -> Config:
    """Give the settings and the template of a project that is yet to be made from this set."""
    files = catalogue.load("templates", template).template.starter_files(label_set)
    return Config(files | {PROJECT_FILE: tomlkit.dumps({"template": template})})


def starter_files(template: str, label_set: str | None, labels: Sequence[str]) -> dict[str, str]:
    """Write a new project's files with these labels, and with nothing of an installed set but its form of question.

    :param labels: names with commas between them, or one name followed by a colon, a space and its definition.
    """
    if template == CONFIG_TEMPLATE:
        raise InputError("This kind of task takes its labels from its config. Leave “Your labels” empty.")
    kind: type[Template] = catalogue.load("templates", template).template
    config = starter_config(template, label_set or kind.plain_set)
    if not (key := definitions.table(config)[0]):
        raise InputError("This kind of task has no labels to name. Leave “Your labels” empty.")
    form = {one.name: one.value for one in definitions.keys(config) if not isinstance(one.value, str)}
    entries = [entry for text in labels for entry in _entries(text)]
    if not entries:
        raise InputError("Name at least one label.")
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, LABELS_FILE)).write_text(tomlkit.dumps(form | {key: entries}), "utf-8")
        return kind.starter_files(str(path))


def _entries(text: str) -> list[dict[str, str]]:
    names, _, definition = (part.strip() for part in text.partition(DEFINED_BY))
    if definition:
        return [{"name": names, "definition": definition}]
    return [{"name": name.strip()} for name in names.split(",") if name.strip()]
