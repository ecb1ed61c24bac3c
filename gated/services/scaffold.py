"""`gated init`: writes a new project's files from a template."""

from __future__ import annotations

import shutil
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Final

import tomlkit

from gated.config.folder import STORE_FOLDER, Folder
from gated.config.settings import NEWEST_DEFAULTS, Deployment
from gated.config.version import PROJECT_FILE, Config
from gated.errors import InputError
from gated.files.rows import Row
from gated.plugins import catalogue
from gated.plugins.settings import validate
from gated.plugins.state import StateValue
from gated.project import Project
from gated.services import history
from gated.services.actors import MANAGER, Actor
from gated.services.authoring import named_labels
from gated.services.importing import add_items
from gated.store.locks import folder_lock
from gated.store.marker import MARKER_FILE
from gated.template import Template

SIMULATED: Final = StateValue("console", "simulated", bool, False)
"""Whether the project's workers are made up, as the demo's are."""


def create_project(
    path: Path,
    template: str = "relations",
    preset: str | None = None,
    label_set: str | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    labels: Sequence[str] = (),
    actor: Actor = MANAGER,
) -> None:
    """Make a project in a folder that holds none of a project's files. If that fails, nothing is left behind.

    :param settings: values by dotted name, such as `{"votes": 3, "shuffle": False}`.
    :param labels: your own, each as `name` or `name: definition`. The project then starts with no gold or tutorial.
    """
    actor.require()
    kind: type[Template] = catalogue.load("templates", template).template
    own: dict[str, Any] = {
        "title": path.resolve().name,
        "template": template,
        "preset": preset or kind.preset,
        "defaults": NEWEST_DEFAULTS,
    }
    for name, value in {**({} if preset else kind.starting_settings), **(settings or {})}.items():
        section, _, key = name.rpartition(".")
        table = own.setdefault(section, {}) if section else own
        if not isinstance(table, dict):
            raise InputError(f"There is no setting {name}: {section} is not a section.")
        table[key] = value
    files = named_labels.starter_files(template, label_set, labels) if labels else kind.starter_files(label_set)
    public = {key: value for key, value in own.items() if key != "deployment"}
    files[PROJECT_FILE] = _annotated(own, Config(files | {PROJECT_FILE: tomlkit.dumps(public)}))
    path.mkdir(parents=True, exist_ok=True)
    with folder_lock(path):  # a server must not open it half made
        _write_project(path, files, actor)


def _write_project(path: Path, files: Mapping[str, str], actor: Actor) -> None:
    if taken := [name for name in (*files, STORE_FOLDER) if (path / name).exists()]:
        raise InputError(f"{path} already has {taken[0]}. Choose another folder.")
    (path / MARKER_FILE).unlink(missing_ok=True)  # of a project whose files and store were all deleted
    try:
        for name, text in files.items():
            (path / name).write_text(text, "utf-8")
        Folder.read(path).require_vacant_store()
        with Project.open(path) as project:
            history.note(project, actor, "study", "Made the project.")
    except BaseException:
        shutil.rmtree(path / STORE_FOLDER, ignore_errors=True)
        for name in (*files, MARKER_FILE):
            (path / name).unlink(missing_ok=True)
        raise


def add_sample(project: Project, label_set: str | None = None, *, actor: Actor = MANAGER) -> str:
    """Import the template's sample items, without their answers."""
    template = project.config.template
    items = map(template.unanswered, template.sample(label_set))
    return add_items(project, (Row(Path("sample"), n, item) for n, item in enumerate(items, 1)), actor=actor)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` pairs. A value is TOML if it can be, and otherwise text."""
    settings = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"{assignment!r} sets nothing. Write KEY=VALUE, such as votes=3.")
        try:
            settings[name.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            settings[name.strip()] = text
    return settings


def _annotated(own: Mapping[str, Any], config: Config) -> str:
    """Write the chosen settings, among all the others as comments that show the value in force.

    Keys are dotted, since a section's header would keep its plugin on under any other preset.
    """
    deployment = validate(Deployment, own.get("deployment", {}), PROJECT_FILE, "deployment")
    lines = ["# A line such as `# votes = 2` shows the value in force. Remove the # to change it."]
    for name, section in (config.sections | {"deployment": deployment}).items():
        fields, chosen = type(section).model_fields, own.get(name, {}) if name else own
        lines += [""] * bool(fields)
        for key, value in section.model_dump(mode="json").items():
            if key != "enabled":
                lines.append(f"## {fields[key].description}")
            assignment = f"{name}.{key} = {_inline('' if value is None else value)}".lstrip(".")
            lines.append(assignment if key in chosen else f"# {assignment}")
    return "\n".join(lines) + "\n"


def _inline(value: Any) -> str:
    array = tomlkit.array()
    array.append(value)
    return array.as_string()[1:-1]
