"""Asks another Label Studio ML backend for predictions, as Label Studio would. It is sent no label and no token."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final, cast

import httpx
import numpy as np

from gated import AnswerError, GatedError, Option, Project, Record, Template
from ml_backend.arrays import Array
from ml_backend.examples import Pair
from ml_backend.hooks import Prediction
from ml_backend.progress import track
from ml_backend.settings import USER
from task_templates.relations.task import Relations
from task_templates.shared.label_sets import known_labels

TASKS_PER_CALL: Final = 100
SECONDS: Final = 100


def predict(project: Project, url: str, pairs: Sequence[Pair]) -> tuple[list[Prediction | None], Array]:
    """Give each pair's prediction, if it gets one, and its doubt: more for a lower score, and 0 without a score."""
    template, password = project.config.template, project.deployment.ml_password
    config, name = template.stages[0].shape.labelling_config, f"{project.id}.0"
    options = cast(Relations, template).options
    entries: list[Any] = []
    try:
        with httpx.Client(base_url=url, auth=(USER, password) if password else None, timeout=SECONDS) as client:
            client.post("/setup", json={"project": name, "schema": config}).raise_for_status()

            def ask(tasks: list[Record]) -> list[Any]:
                body = {"tasks": tasks, "project": name, "label_config": config, "params": {"context": None}}
                found = client.post("/predict", json=body).raise_for_status().json()["results"]
                if len(found) == 1 < len(tasks):  # it answers one task a call, which Label Studio allows
                    return [entry for task in tasks for entry in ask([task])]
                if len(found) != len(tasks):
                    raise ValueError(f"it gave {len(found)} results for {len(tasks)} tasks")
                return [(entry[0] if entry and isinstance(entry, list) else entry) or {} for entry in found]

            for start in track(range(0, len(pairs), TASKS_PER_CALL), "Scoring"):
                chunk = enumerate(pairs[start : start + TASKS_PER_CALL], start + 1)
                entries += ask([{"id": number, "data": _task_data(template, options, pair)} for number, pair in chunk])
        scores = np.array([entry.get("score") for entry in entries], float)
        predictions = [_prediction(template, options, entry) for entry in entries]
    except (httpx.HTTPError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise GatedError(
            f"The ML backend at {url} failed: {str(error).partition(chr(10))[0] or repr(error)}. "
            "Check that it runs, and check model.backend_url and deployment.ml_password."
        ) from error
    return predictions, np.nan_to_num(np.nanmax(scores, initial=1) + 1e-9 - scores)


def _task_data(template: Template, options: tuple[Option, ...], pair: Pair) -> Record:
    record = pair.record()
    return template.stages[0].shape.task_data(template.content(record), options) | record


def _prediction(template: Template, options: tuple[Option, ...], entry: Record) -> Prediction | None:
    try:
        chosen = template.stages[0].shape.from_result(entry.get("result") or [])
    except AnswerError:
        return None
    return Prediction(known_labels(chosen, options), {}, float(entry.get("score") or 0))
