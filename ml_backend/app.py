"""The Flask app that speaks Label Studio's ML protocol, for a model file or for a project's live model."""

from __future__ import annotations

import contextlib
import hashlib
import hmac
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final, NamedTuple
from xml.etree import ElementTree

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException

from gated import GatedError, Project, Record, spelling
from ml_backend import live
from ml_backend.examples import Pair, file_template
from ml_backend.extractor import Extractor
from ml_backend.hooks import Prediction
from ml_backend.settings import USER
from task_templates.controls import NONE
from task_templates.shared.label_sets import NO_LABEL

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

    def item(self, data: Record) -> Record:
        return file_template().parse(data)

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

    def item(self, data: Record) -> Record:
        """Parse a task's data. A task of the project's mirror names its item instead."""
        if "text" not in data and isinstance(data.get("item"), str):
            with self.project.read() as tx:
                if item := tx.items.find(data["item"]):
                    return tx.items.record(item)
        return file_template().parse(data)

    def retrain(self) -> None:
        with self.project.write() as tx:
            live.REQUESTS.set(tx, live.REQUESTS.get(tx) + 1)


class ChoicesTag(NamedTuple):
    """The first Choices tag of a labelling config. `values` maps each choice's spelling to what results call it."""

    name: str
    to_name: str
    values: dict[str, str]
    multiple: bool

    @classmethod
    def of(cls, config: object) -> ChoicesTag:
        """Read a labelling config, or end the request."""
        try:
            tag = next(ElementTree.fromstring(str(config)).iter("Choices"))
        except (ElementTree.ParseError, ValueError, StopIteration):
            abort(400, "The labelling config needs a Choices tag, with a Choice for each relation.")
        values = {
            spelling(choice.attrib[key]): choice.get("alias") or choice.attrib[key]
            for choice in tag.iter("Choice")
            for key in ("value", "alias")
            if key in choice.attrib
        }
        return cls(tag.get("name", ""), tag.get("toName", ""), values, tag.get("choice") == "multiple")

    def result(self, prediction: Prediction) -> list[Record]:
        """Write a prediction in the config's own words. Choices that come with each task go by the model's."""
        names = sorted(prediction.relations, key=lambda name: -prediction.probabilities[name])
        chosen = names or [NONE]
        if self.values:
            chosen = [self.values[key] for key in map(spelling, names or sorted(NO_LABEL)) if key in self.values]
        value = {"choices": chosen if self.multiple and names else chosen[:1]}
        return [{"from_name": self.name, "to_name": self.to_name, "type": "choices", "value": value}] if chosen else []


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
        return {"results": _results(source, body["tasks"], ChoicesTag.of(body.get("label_config")))}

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


def _results(source: ModelFile | LiveModel, tasks: Sequence[Any], control: ChoicesTag) -> list[Record]:
    """Give one result for each task. A task that is no entity pair gets an empty one, with the reason."""
    version, extractor = source.current()
    results: list[Record] = [{"model_version": version, "result": [], "score": None} for _ in tasks]
    pairs: dict[int, Pair] = {}
    for place, task in enumerate(tasks):
        try:
            if not isinstance(task, dict) or not isinstance(task.get("data"), dict):
                raise ValueError("it has no `data`")
            pairs[place] = Pair.of(source.item(task["data"]))
            pairs[place].text.encode()  # JSON can carry half of a surrogate pair
        except ValueError as error:
            pairs.pop(place, None)
            results[place]["detail"] = f"The task cannot be read: {error}."
    for place, prediction in zip(pairs, extractor.predict(pairs.values()), strict=True):
        results[place] |= {"result": control.result(prediction), "score": prediction.confidence}
    return results
