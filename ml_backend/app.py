"""The Flask app that speaks Label Studio's ML protocol, for a model file or for a project's live model."""

from __future__ import annotations

import contextlib
import hashlib
import hmac
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException

from gated import GatedError, Project, Record
from ml_backend import live, results
from ml_backend.examples import Item
from ml_backend.extractor import Extractor
from ml_backend.hooks import Prediction
from ml_backend.kind import Kind
from ml_backend.kinds import Pairs, Spans, Texts
from ml_backend.results import ControlTag
from ml_backend.settings import USER
from ml_backend.triples.arrows import ArrowConfig
from task_templates.relations.pairs import is_pair

REQUEST_BYTES: Final = 20_000_000
NO_MODEL: Final = "The project has no model yet. `gated model DIR` says why."
LOOPBACK_NAMES: Final = ("127.0.0.1", "localhost", "[::1]")


class ModelFile:
    """Serves one model, as it was when the server started."""

    def __init__(self, path: Path, encoder: str | None = None) -> None:
        data = path.read_bytes()
        self.password = os.environ.get("GATED_ML_PASSWORD")
        self._current = f"gated-{hashlib.sha256(data).hexdigest()[:8]}", Extractor.from_bytes(data, path, encoder)

    def version(self) -> str:
        return self._current[0]

    def current(self) -> tuple[str, Extractor]:
        return self._current

    def stored(self, data: Record) -> Record | None:
        return None

    def retrain(self) -> None:
        abort(409, "This backend serves a model file. Retrain it with `gated train`, or serve a project.")


class LiveModel:
    """Serves whichever model is live in a project's store."""

    def __init__(self, project: Project) -> None:
        self.project, self.password = project, project.deployment.ml_password
        self._lock = threading.Lock()
        self._current: tuple[str, Extractor] | None = None

    def version(self) -> str:
        with self.project.read() as tx:
            return f"gated-{live.VERSION.get(tx)}"

    def current(self) -> tuple[str, Extractor]:
        with self._lock, self.project.read() as tx:
            version = f"gated-{live.VERSION.get(tx)}"
            if not self._current or self._current[0] != version:
                data = live.MODEL_FILE.get(tx) or abort(503, NO_MODEL)
                self._current = version, Extractor.from_bytes(data, "The project's model")
            return self._current

    def stored(self, data: Record) -> Record | None:
        """Find the item that a task of the project's mirror names."""
        if "text" not in data and isinstance(data.get("item"), str):
            with self.project.read() as tx:
                if item := tx.items.find(data["item"]):
                    return tx.items.record(item)
        return None

    def retrain(self) -> None:
        with self.project.write() as tx:
            live.REQUESTS.set(tx, live.REQUESTS.get(tx) + 1)


def open_source(target: str, encoder: str | None = None) -> ModelFile | LiveModel:
    """Open a model file, or a project by its folder or database URL."""
    return ModelFile(Path(target), encoder) if Path(target).is_file() else LiveModel(Project.open(target))


def create_app(source: ModelFile | LiveModel) -> Flask:
    """Make the app. Without a password, it answers only to loopback names, so a web page cannot reach it."""
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=REQUEST_BYTES, TRUSTED_HOSTS=None if source.password else LOOPBACK_NAMES)

    @app.before_request
    def authenticate() -> None:
        if source.password and request.endpoint != "health":
            given = request.authorization and f"{request.authorization.username}:{request.authorization.password}"
            if not hmac.compare_digest((given or "").encode(), f"{USER}:{source.password}".encode()):
                abort(401, f"Use basic authentication, as the user {USER} with the backend's password.")

    @app.get("/health")
    def health() -> Record:
        return {"status": "UP"}

    @app.post("/setup")
    def setup() -> Record:
        return {"model_version": source.version()}  # the body has the owner's access token, so it is not read

    @app.post("/predict")
    def predict() -> Record:
        body = _body()
        if not isinstance(body.get("tasks"), list):
            abort(400, "The request has no list of tasks.")
        return {"results": _results(source, body["tasks"], body.get("label_config"))}

    @app.post("/webhook")
    def webhook() -> Record:
        if _body().get("action") == "START_TRAINING":
            source.retrain()
        return {"status": "ok"}

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[Response, int]:
        return jsonify(detail=error.description), error.code or 500

    @app.errorhandler(GatedError)
    def fail(error: GatedError) -> tuple[Response, int]:
        return jsonify(detail=str(error)), 503

    return app


def _body() -> Record:
    body = None
    with contextlib.suppress(RecursionError):
        body = request.get_json()
    return body if isinstance(body, dict) else abort(400, "The request is not a JSON object.")


def _results(source: ModelFile | LiveModel, tasks: Sequence[Any], config: object) -> list[Record]:
    """Give one result for each task. A task that the model cannot read gets an empty one, with the reason."""
    version, extractor = source.current()
    kind = extractor.kind
    arrows = ArrowConfig.of(config) if isinstance(kind, Pairs) else None
    tags = _tags(kind, config, required=not arrows)
    replies: list[Record] = [{"model_version": version, "result": [], "score": None} for _ in tasks]
    items: dict[int, Item] = {}
    texts: dict[int, str] = {}
    for place, task in enumerate(tasks):
        try:
            if not isinstance(task, dict) or not isinstance(task.get("data"), dict):
                raise ValueError("it has no `data`")
            stored = source.stored(task["data"])
            if arrows and not (tags and (stored or is_pair(task["data"]))):
                texts[place] = arrows.text(task["data"])
                continue
            item = kind.item(stored or kind.parse(_renamed(kind, tags[0], task["data"])))
            item.passage.encode()  # JSON can carry half of a surrogate pair
            items[place] = item
        except ValueError as error:
            replies[place]["detail"] = f"The task cannot be read: {error}."
    for (place, item), prediction in zip(items.items(), extractor.predict(items.values()), strict=True):
        replies[place] |= {"result": _result(kind, tags, item, prediction), "score": prediction.confidence}
    if arrows and texts:
        for place, reply in zip(texts, arrows.predict(extractor, list(texts.values())), strict=True):
            replies[place] |= reply
    return replies


def _tags(kind: Kind, config: object, required: bool) -> list[ControlTag]:
    """Find the tags of a labelling config that this kind of model can answer. If `required`, none ends the request."""
    types = (results.SPANS,) if isinstance(kind, Spans) else results.KEYS if isinstance(kind, Texts) else ("choices",)
    tags = [tag for tag in ControlTag.all_in(config) if tag.type in types]
    wanted = "a Labels tag, with a Label" if isinstance(kind, Spans) else "a Choices tag, with a Choice"
    if required and not tags:
        abort(400, f"The labelling config needs {wanted} for each of the model's {kind.field}.")
    return tags


def _renamed(kind: Kind, tag: ControlTag, data: Record) -> Record:
    """Let the variable that a tag is about stand for the one text that a model reads, if the task lacks that."""
    if isinstance(kind, Texts | Spans) and len(kind.fields) == 1 and tag.variable in data:
        return {kind.fields[0]: data[tag.variable]} | data
    return data


def _result(kind: Kind, tags: Sequence[ControlTag], item: Item, prediction: Prediction) -> list[Record]:
    """Write a prediction in the config's own words."""
    if isinstance(kind, Spans):
        return results.marking(tags, item.text, prediction.answer)
    names = sorted(prediction.answer, key=lambda name: -prediction.probabilities[name])
    by_control = isinstance(kind, Texts) and kind.by_control
    return results.labelling(tags, names, by_control) if names or by_control else tags[0].declining()
