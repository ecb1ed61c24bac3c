"""Makes a project in a new folder directly inside the site's, and puts one away."""

from __future__ import annotations

import itertools
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Final, NamedTuple

from gated.config.settings import ProjectSettings
from gated.engine.study import study
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.plugins import catalogue
from gated.plugins.state import StateValue
from gated.project import Project
from gated.services.actors import Actor
from gated.services.authoring.named_labels import CONFIG_TEMPLATE as CONFIG_TEMPLATE
from gated.services.authoring.named_labels import starter_config
from gated.services.authoring.settings import purpose
from gated.services.questions import ItemView
from gated.services.recruiting import study as orders
from gated.services.scaffold import create_project
from gated.services.site import Site
from gated.template.media import MARKUP

_ARCHIVED: Final = StateValue("console", "archived", bool, False)
_REQUEST: Final = StateValue("console", "request", str, "")
_one_at_a_time: Final = threading.Lock()


class InstalledTemplate(NamedTuple):
    """An installed template, with its installed sets of labels."""

    about: str
    label_sets: list[str]


class ConfigPreview(NamedTuple):
    """A made-up item of a labelling config, and whether it lacks a sample of any file that it shows."""

    question: ItemView
    files_missing: bool


def templates() -> dict[str, InstalledTemplate]:
    """List the installed templates, the default and its variants first."""
    default = ProjectSettings.model_fields["template"].default
    names = sorted(catalogue.installed("templates"), key=lambda name: not name.startswith(default))
    loaded = {name: catalogue.load("templates", name).template for name in names}
    return {name: InstalledTemplate(purpose(t), t.label_sets()) for name, t in loaded.items()}


def create(
    site: Site,
    title: str,
    template: str,
    preset: str | None,
    label_set: str | Path | None,
    names: Sequence[str] = (),
    request: str = "",
    *,
    actor: Actor,
) -> Project:
    """Make a project and serve it.

    :param label_set: an uploaded file, or a name, which is never taken for a path.
    :param names: labels that take the place of the set's own.
    :param request: a key for this request. Sent again, it gives the project that it made, and makes no second.
    """
    actor.require()
    if not title:
        raise InputError("Give the project a name.")
    sets = catalogue.load("templates", template).template.label_sets()
    if isinstance(label_set, str) and label_set not in sets:
        raise InputError(f"The template {template} has no set {label_set!r}. Choose from: {', '.join(sets)}.")
    if names and isinstance(label_set, Path):
        raise InputError("Type your labels or upload a label set, but not both.")
    stem = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:40] or "project"
    stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    settings = {"title": title} | ({"public_url": url} if (url := site.main.config.project.public_url) else {})
    with _one_at_a_time:
        if request and (made := next((one for one in site.projects() if _request(one) == request), None)):
            return made
        folder = next(site.root / name for name in stems if not (site.root / name).exists())
        folder.mkdir()
        try:
            own = None if label_set is None else str(label_set)
            create_project(folder, template, preset, own, settings, labels=names, actor=actor)
        except BaseException:
            shutil.rmtree(folder)
            raise
        project = next(project for project in site.projects() if project.path == folder)
        with project.write() as tx:
            _REQUEST.set(tx, request)
    return project


def create_from_config(
    site: Site, title: str, xml: str, preset: str | None, request: str = "", *, actor: Actor
) -> Project:
    """Make a project from the XML of a labelling config, as `create` does from a template."""
    with _config_file(xml) as path:
        return create(site, title, CONFIG_TEMPLATE, preset, path, (), request, actor=actor)


def preview_config(xml: str, samples: Mapping[str, str]) -> ConfigPreview:
    """Check a labelling config and make up an item for it, or raise InputError with the line and the tag at fault.

    :param samples: the address of a file to show, by kind of media.
    """
    with _config_file(xml) as path:
        template = starter_config(CONFIG_TEMPLATE, str(path)).template
    question = ItemView(template, template.parse(next(iter(template.placeholders()))))
    missing = False
    for (name, *inner), kind in template.media.fields:
        if kind in samples and not inner:
            is_list = isinstance(question.data[name], list)
            question.data[name] = [samples[kind]] * len(question.data[name]) if is_list else samples[kind]
        else:
            missing |= kind != MARKUP
    return ConfigPreview(question, missing)


def archive(project: Project, *, actor: Actor) -> None:
    """Put a project away, and pause its study. Nothing is deleted."""
    actor.require()
    with project.write() as tx:
        _ARCHIVED.set(tx, True)
        tx.history.record(actor, "study", "Archived the project.")
        running = study(tx).state == "running"
    if running:
        orders.pause(project, actor=actor)


def restore(project: Project, *, actor: Actor) -> None:
    """List an archived project again. Its study stays paused or closed."""
    actor.require()
    with project.write() as tx:
        _ARCHIVED.set(tx, None)
        tx.history.record(actor, "study", "Took the project out of the archive.")


def is_archived(tx: Transaction) -> bool:
    """Say whether a project is put away. One that workers can work in never is."""
    return _ARCHIVED.get(tx) and study(tx).state != "running"


def _request(project: Project) -> str:
    with project.read() as tx:
        return _REQUEST.get(tx)


@contextmanager
def _config_file(xml: str) -> Iterator[Path]:
    """Hold a config in a file, whose path is kept out of any refusal."""
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "config.xml")).write_text(xml, "utf-8")
        try:
            yield path
        except InputError as error:
            raise InputError(str(error).replace(str(path), "The config")) from error
