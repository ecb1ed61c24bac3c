"""Makes a project in a new folder directly inside the site's."""

from __future__ import annotations

import itertools
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from gated import catalogue
from gated.console.controls import purpose
from gated.errors import InputError
from gated.project import Project
from gated.scaffold import create_project
from gated.site import Site


class Kind(NamedTuple):
    """An installed template, with its installed sets of labels."""

    about: str
    label_sets: list[str]


def kinds() -> dict[str, Kind]:
    """List the installed templates, the main one first."""
    names = sorted(catalogue.installed("templates"), key=lambda name: not name.startswith("relations"))
    templates = {name: catalogue.load("templates", name).template for name in names}
    return {name: Kind(purpose(t), t.label_sets()) for name, t in templates.items()}


def create(site: Site, title: str, template: str, preset: str | None, label_set: str | Path | None) -> Project:
    """Make a project and serve it.

    :param label_set: an uploaded file, or a name, which is never taken for a path.
    """
    if not title:
        raise InputError("Give the project a name.")
    sets = catalogue.load("templates", template).template.label_sets()
    if isinstance(label_set, str) and label_set not in sets:
        raise InputError(f"The template {template} has no set {label_set!r}. Choose from: {', '.join(sets)}.")
    stem = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:40] or "project"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    folder = next(site.root / name for name in names if not (site.root / name).exists())
    settings = {"title": title} | ({"public_url": url} if (url := site.main.config.project.public_url) else {})
    folder.mkdir()
    try:
        create_project(folder, template, preset, None if label_set is None else str(label_set), settings)
    except BaseException:
        shutil.rmtree(folder)
        raise
    return next(project for project in site.projects() if project.path == folder)
