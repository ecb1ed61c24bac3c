"""Speaks the language of Label Studio's editor. Each reply is built from scratch, and holds only what it must show."""

from __future__ import annotations

from typing import Final

from gated.config.version import Config
from gated.engine.stepping import InLine
from gated.errors import AnswerError
from gated.language import gettext
from gated.models import Record, Step, Worker
from gated.project import Project
from gated.template import Stage
from gated.web import visitors
from gated.web.worker import editions, media

USER: Final[Record] = {
    "id": 1,
    "username": "worker",
    "initials": "me",
    "avatar": None,
    "permissions": [],
    **dict.fromkeys(("email", "first_name", "last_name", "last_activity"), ""),
}
COLUMNS: Final = [
    {"id": "id", "title": "ID", "type": "Number", "target": "tasks"},
    {"id": "data", "title": "data", "type": "List", "target": "tasks", "children": []},
]
FIXED: Final[dict[str, object]] = {
    "current-user/whoami": USER,
    "dm/columns": {"columns": COLUMNS},
    "dm/views": [{"id": 1, "data": {"title": "Default", "type": "list", "target": "tasks"}}],
    "label_links": {"results": []},
    "ml": [],
    "tasks": {"tasks": [], "total": 0},
    "users": [],
}


def version() -> Record:
    """Name the editor's version."""
    package = {"version": visitors.editor().page.get("version"), "latest_version_upload_time": None}
    return {"label-studio-os-package": package}


def description(project: Project, config: Config, stage: Stage, worker: Worker) -> Record:
    """Describe a stage as the editor's project."""
    flags = ("config_has_control_tags", "show_collab_predictions", "enable_empty_annotation")
    named = {"id": project.id, "title": config.project.title, "show_skip_button": worker.role != "expert"}
    return named | {"label_config": stage.shape.labelling_config} | dict.fromkeys(flags, True)


def on_loading(described: Record) -> dict[str, object]:
    """Give the reply to each call that the editor makes before it asks for a task, by the call's path after /api/."""
    own = f"projects/{described['id']}"
    return FIXED | {"version": version(), "dm/project": described, own: described, f"{own}/label-stream-history": []}


def task(project: Project, config: Config, stage: Stage, step: Step) -> Record:
    """Give a question as the editor's task. Its `gi` is for our page."""
    shape, suggested = stage.shape, step.suggestion is not None
    data = shape.task_data(step.data, stage.among(step.options))
    ours: Record = {"progress": step.progress, "stage": step.stage, "options": step.options}
    ours |= {"edition": editions.edition(config, stage), "may_be_empty": _may_be_empty(stage, step)}
    if config.template.media:
        data, addresses = media.for_step(project, step.id, data)
        ours["media"] = list(addresses.values())
    predictions = [{"id": 1, "result": shape.to_result(step.suggestion, step.data)}] if suggested else []
    return {"id": step.id, "data": data, "drafts": [], "predictions": predictions, "allow_postpone": False, "gi": ours}


def line(project: Project, steps: InLine) -> Record:
    """Give a worker's line: the tasks `now` and `held`, where those are questions, and the `provisional` step's id."""
    now, held = (
        task(project, steps.config, steps.stage, step) if step and step.kind == "question" else None
        for step in (steps.now, steps.held)
    )
    return {"now": now, "held": held, "provisional": steps.provisional}


def read(stage: Stage, body: Record) -> object:
    """Read the answer in what the editor submits."""
    try:
        return stage.shape.from_result(body["result"])
    except (KeyError, TypeError, IndexError, AttributeError, ValueError) as error:
        raise AnswerError(gettext("Your answer could not be read. Please give it again.")) from error


def _may_be_empty(stage: Stage, step: Step) -> bool:
    """Say whether Submit with nothing done is an answer. If not, the page waits to hear why before it moves on."""
    try:
        stage.shape.clean(read(stage, {"result": []}), step.options, step.data)
    except AnswerError:
        return False
    return True
