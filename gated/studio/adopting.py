"""`gated init --from-studio`: makes a project of one in Label Studio, which is only read."""

from __future__ import annotations

import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Final

import httpx
import tomlkit
from markdownify import markdownify

from gated.config.folder import read_deployment
from gated.errors import AnswerError, InputError
from gated.files.writing import write_jsonl
from gated.models import Answer, ImportRequest, Record
from gated.plugins.state import StateValue
from gated.project import Project
from gated.services.actors import MANAGER, Actor
from gated.services.importing import import_files, importers
from gated.services.scaffold import create_project
from gated.studio.address import Studio
from gated.studio.sdk import ONCE, connected, tasks_where, unless

SOURCE: Final = StateValue("adopted", "source", tuple[int, float], (0, 0.0))
"""The id of the Label Studio project that this one was made from, and the time at which that was made, or zeros."""
TASK_FIELD: Final = "studio_task"
"""The field of an item that holds the number of its task there."""
CHECK_ADDRESS: Final = "Check its address, and try again."
WORDING_FILE: Final = "labels.toml"


def adopt(
    path: Path, number: int, preset: str | None, settings: Mapping[str, Any], *, actor: Actor = MANAGER
) -> list[str]:
    """Make a project with the config, instructions, tasks, ground truth, annotations and predictions of another.

    :return: sentences on what was taken and what was left out. If any step fails, nothing is left behind.
    """
    actor.require()
    own = {
        name.removeprefix("deployment."): value for name, value in settings.items() if name.startswith("deployment.")
    }
    with connected(require_studio(Studio.of(read_deployment(own))), CHECK_ADDRESS) as client:
        source = their_project(client, number)
        tasks = [_plain(task) for page in tasks_where(client, number, fields="all", resolve_uri=False) for task in page]
        names = {user.id: user.email for user in client.users.list(request_options=ONCE) if user.email}
    before = set(path.iterdir()) if path.is_dir() else None
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "config.xml")
        config.write_text(source.label_config, "utf-8")
        try:
            create_project(path, "config", preset, str(config), {"title": source.title or path.name, **settings})
        except InputError as error:
            raise InputError(str(error).replace(str(config), f"The config of project {number}")) from error
        try:
            _add_instructions(path, source.expert_instruction or "")
            with Project.open(path) as project:
                with project.write() as tx:
                    SOURCE.set(tx, (number, source.created_at.timestamp()))
                return list(_Adoption(project, Path(scratch), tasks, names).run())
        except BaseException:
            for made in [path] if before is None else set(path.iterdir()) - before:
                shutil.rmtree(made) if made.is_dir() else made.unlink()
            raise


def require_studio(studio: Studio | None) -> Studio:
    """Raise InputError if no Label Studio is named."""
    if studio is None:
        raise InputError("Name your Label Studio: set GATED_STUDIO_URL, and GATED_STUDIO_TOKEN to its access token.")
    return studio


def their_project(client: Any, number: int) -> Any:
    """Read a project in Label Studio, or raise InputError."""
    with unless(httpx.codes.NOT_FOUND):
        return client.projects.get(number, request_options=ONCE)
    raise InputError(f"Label Studio has no project {number}. The number is in its address, after /projects/.")


def _plain(task: Any) -> Record:
    predictions = [one if isinstance(one, dict) else one.model_dump(warnings=False) for one in task.predictions or ()]
    return {"id": task.id, "data": task.data, "annotations": task.annotations or [], "predictions": predictions}


def _add_instructions(path: Path, html: str) -> None:
    wording = tomlkit.parse((path / WORDING_FILE).read_text("utf-8"))
    wording["guidance"] = markdownify(html, heading_style="ATX").strip()
    (path / WORDING_FILE).write_text(tomlkit.dumps(wording), "utf-8")


class _Adoption:
    """Imports tasks as a manager would, by files. What does not fit the config is left out and counted."""

    def __init__(self, project: Project, scratch: Path, tasks: Sequence[Record], names: Mapping[int, str]) -> None:
        self.project, self.scratch, self.tasks, self.names = project, scratch, tasks, names
        self.template = project.config.template
        self.left_out: Counter[str] = Counter()
        self.examples: dict[str, str] = {}
        ids = {str(task["data"]["id"]) for task in tasks if type(task["data"].get("id")) in (str, int)} - {""}
        self.has_ids = len(ids) == len(tasks)

    def run(self) -> Iterator[str]:
        if not self.tasks:
            yield "It has no tasks."
            return
        kinds = importers(self.project)
        can_predict = "predictions" in kinds and self.template.stages[0].shape.has_right_answer
        items = [self._item(task) for task in self.tasks]
        pairs = list(zip(self.tasks, items, strict=True))
        kept = (item | ({} if can_predict else _predictions_field(task)) for task, item in pairs)
        yield self._import("items", ({"data": item} for item in kept))
        if gold := [{"data": item | {"result": one}} for task, item in pairs for one in self._truth(task, item)]:
            yield self._import("gold", gold)
        if votes := [
            {"id": task["id"], "data": {"id": item["id"]}, "annotations": own}
            for task, item in pairs
            if (own := self._votes(task, item))
        ]:
            yield self._import("answers", votes)
        for model, rows in self._predictions(pairs).items() if can_predict else ():
            yield self._import("predictions", rows.values(), model)
        if not can_predict and any(task["predictions"] for task in self.tasks):
            yield "Predictions are not votes in this project. They are kept in each item's field `predictions`."
        for what, count in self.left_out.items():
            yield f"Left out: {count:,} {what}, as in {self.examples[what]}"

    def _import(self, kind: str, rows: Iterable[Record], voter: str | None = None) -> str:
        path = self.scratch / f"{kind}.jsonl"
        with path.open("w", encoding="utf-8") as file:
            write_jsonl(rows, file)
        try:
            return import_files(self.project, kind, ImportRequest([path], voter=voter))
        except InputError as error:
            raise InputError(str(error).replace(str(path), f"Label Studio's tasks, in order, as {kind}")) from error

    def _item(self, task: Record) -> Record:
        data: Record = task["data"]
        own = (
            {"id": data["id"]}
            if self.has_ids
            else {"id": task["id"]} | ({"old_id": data["id"]} if "id" in data else {})
        )
        return data | own | {TASK_FIELD: task["id"]}

    def _checked(self, task: Record, item: Record, result: object, noun: str) -> Answer:
        """Give a result in its one spelling, or count it and give None."""
        stage = self.template.stages[0]
        try:
            return stage.shape.clean(result, stage.names, self.template.content(self.template.parse(item)))
        except AnswerError as error:
            self._leave_out(f"{noun} that do not fit the config", f"task {task['id']}: {error}")
            return None

    def _leave_out(self, what: str, example: str) -> None:
        self.left_out[what] += 1
        self.examples.setdefault(what, example)

    def _truth(self, task: Record, item: Record) -> list[Answer]:
        flagged = (one for one in task["annotations"] if one.get("ground_truth") and not one.get("was_cancelled"))
        checked = (self._checked(task, item, one["result"], "ground truths") for one in flagged)
        answers, shape = [one for one in checked if one is not None], self.template.stages[0].shape
        if all(shape.agree(answers[0], other) for other in answers[1:]):
            return answers[:1]
        self._leave_out("tasks' ground truths that disagree", f"task {task['id']}.")
        return []

    def _votes(self, task: Record, item: Record) -> list[Record]:
        """Give each annotator's latest annotation, unless it is ground truth: that is gold."""
        given = (one for one in task["annotations"] if not (one.get("was_cancelled") or one.get("ground_truth")))
        latest = {}
        for one in sorted(given, key=lambda one: one.get("updated_at") or ""):
            by = one["completed_by"]["id"] if isinstance(one["completed_by"], dict) else one["completed_by"]
            if (result := self._checked(task, item, one["result"], "annotations")) is not None:
                if by in latest:
                    self._leave_out("annotations that their annotator made again", f"task {task['id']}.")
                latest[by] = {"id": one["id"], "completed_by": self.names.get(by, f"user-{by}"), "result": result}
        return list(latest.values())

    def _predictions(self, pairs: Sequence[tuple[Record, Record]]) -> dict[str, dict[int, Record]]:
        """Give each model's latest prediction for each task."""
        found: dict[str, dict[int, Record]] = defaultdict(dict)
        for task, item in pairs:
            for one in sorted(task["predictions"], key=lambda one: one["id"]):
                if (result := self._checked(task, item, one["result"], "predictions")) is not None:
                    score = one.get("score")
                    stated = {"confidence": score} if score is not None and 0 <= score <= 1 else {}
                    found[one.get("model_version") or "model"][task["id"]] = {
                        "id": item["id"],
                        "result": result,
                    } | stated
        return found


def _predictions_field(task: Record) -> Record:
    kept = [{name: one.get(name) for name in ("model_version", "score", "result")} for one in task["predictions"]]
    return {"predictions": kept} if kept else {}
