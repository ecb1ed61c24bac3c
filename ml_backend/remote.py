"""Asks another Label Studio ML backend for predictions, as Label Studio would. It is sent no label and no token."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import httpx
import numpy as np

from gated import AnswerError, GatedError, Project, Record
from ml_backend.arrays import Array
from ml_backend.bindings import Binding, binding_of
from ml_backend.examples import Pair
from ml_backend.hooks import Prediction
from ml_backend.progress import track
from ml_backend.settings import USER

TASKS_PER_CALL: Final = 100
SECONDS: Final = 100
FAILURES: Final = (httpx.HTTPError, ValueError, LookupError, TypeError, AttributeError)
"""What a call raises if the backend is down, or its reply is not what the protocol says."""


class Backend:
    """A backend that is asked about one labelling config. `client` has its URL."""

    def __init__(self, client: httpx.Client, project: Project, config: str) -> None:
        self._client, self._config, self._name = client, config, f"{project.id}.0"

    def set_up(self) -> None:
        """Announce the project, as Label Studio does before it asks."""
        self._client.post("/setup", json={"project": self._name, "schema": self._config}).raise_for_status()

    def ask(self, tasks: list[Record]) -> list[Record]:
        """Give each task's first prediction, which is empty if it has none."""
        body = {"tasks": tasks, "project": self._name, "label_config": self._config, "params": {"context": None}}
        found = self._client.post("/predict", json=body).raise_for_status().json()["results"]
        if len(found) == 1 < len(tasks):  # it answers one task a call, which Label Studio allows
            return [entry for task in tasks for entry in self.ask([task])]
        if len(found) != len(tasks):
            raise ValueError(f"it gave {len(found)} results for {len(tasks)} tasks")
        return [(entry[0] if entry and isinstance(entry, list) else entry) or {} for entry in found]


def connect(url: str, password: str | None) -> httpx.Client:
    """Make a client for a backend, with basic authentication if there is a password."""
    return httpx.Client(base_url=url, auth=(USER, password) if password else None, timeout=SECONDS)


def predict(project: Project, url: str, records: Sequence[Record]) -> tuple[list[Prediction | None], Array]:
    """Give each item's prediction, if it gets one, and its doubt: more for a lower score, and 0 without a score."""
    binding = binding_of(project.config)
    entries: list[Record] = []
    try:
        with connect(url, project.deployment.ml_password) as client:
            backend = Backend(client, project, binding.template.stages[0].shape.labelling_config)
            backend.set_up()
            for start in track(range(0, len(records), TASKS_PER_CALL), "Scoring"):
                chunk = enumerate(records[start : start + TASKS_PER_CALL], start + 1)
                entries += backend.ask([{"id": n, "data": _task_data(binding, record)} for n, record in chunk])
        scores = np.array([entry.get("score") for entry in entries], float)
        predictions = [_prediction(binding, *both) for both in zip(records, entries, strict=True)]
    except FAILURES as error:
        raise GatedError(
            f"The ML backend at {url} failed: {str(error).partition(chr(10))[0] or repr(error)}. "
            "Check that it runs, and check model.backend_url and deployment.ml_password."
        ) from error
    return predictions, np.nan_to_num(np.nanmax(scores, initial=1) + 1e-9 - scores)


def _task_data(binding: Binding, record: Record) -> Record:
    """Give what a worker sees and, of a pair, its types."""
    template, item = binding.template, binding.item(record)
    shown = template.content(record)
    data = template.question(record).shape.task_data(shown, binding.options)
    return shown | data | (item.record() if isinstance(item, Pair) else {})


def _prediction(binding: Binding, record: Record, entry: Record) -> Prediction | None:
    shape = binding.template.question(record).shape
    try:
        parts = binding.read(shape.from_result(entry.get("result") or []))
    except AnswerError:
        return None
    return Prediction(list(parts), {}, float(entry.get("score") or 0))
