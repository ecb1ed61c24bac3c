"""Puts first the items whose old labels the most models disagree with, as TACREV did."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Final

from gated import ImportRequest, InputError, Project, Record, Row, parse_rows, read_rows, spelling
from task_templates.relations_clustered.task import clustered
from task_templates.shared.label_sets import label_list

FIELD: Final = "missed_by"
ANSWERS: Final = ("prediction", "predicted", "relations", "relation", "label")
CHUNK: Final = 2_000


def old_labels(record: Record) -> list[str] | None:
    """Read the labels that an item came with, if it has any."""
    try:
        return None if record.get("relations") is None else label_list(record["relations"])
    except ValueError as error:
        raise InputError(f"The item {record['id']} cannot be compared: {error}.") from error


def import_predictions(project: Project, request: ImportRequest) -> str:
    """Read models' predictions by id, and name in each item's `missed_by` the models that differ from its old label."""
    relations = clustered(project.config).set
    with project.read() as tx:
        old = {str(record["id"]): (item, old_labels(record)) for item, record in tx.items.all()}

    def spelled(names: Iterable[str]) -> set[str]:
        return set(map(spelling, relations.renamed(list(names))))

    known = spelled({*relations.offered, *(name for _, labels in old.values() for name in labels or ())})

    def compare(fields: Record) -> tuple[int, str, bool]:
        key, answer = str(fields.get("id")).strip(), next((fields[name] for name in ANSWERS if name in fields), None)
        if fields.get("id") is None or answer is None:
            raise ValueError(f"it needs an `id` and one of {', '.join(ANSWERS)}. Its fields are: {', '.join(fields)}")
        if key not in old:
            raise ValueError(f"the project has no item {key!r}. Import the items first")
        item, labels = old[key]
        if labels is None:
            raise ValueError(f"the item {key!r} came without `relations`, so there is nothing to compare with")
        if not (predicted := spelled(label_list(answer))) <= known:
            raise ValueError(f"its prediction {answer!r} is neither a relation nor an old label. Give labels by name")
        return item, str(fields["model"]).strip(), predicted != spelled(labels)

    missed: dict[int, dict[str, bool]] = defaultdict(dict)
    for item, model, differs in parse_rows(_rows(request), compare):
        missed[item][model] = differs
    if not missed:
        raise InputError("The files hold no predictions.")
    models = {model for found in missed.values() for model in found}
    items = [item for item, _ in old.values()] if request.replace else list(missed)
    for start in range(0, len(items), CHUNK):
        _store(project, {item: missed.get(item, {}) for item in items[start : start + CHUNK]}, request.replace)
    doubted = sum(any(found.values()) for found in missed.values())
    return f"Compared {len(models):,} models on {len(missed):,} items. The {doubted:,} that any gets wrong go first."


def _rows(request: ImportRequest) -> Iterator[Row]:
    """Read the files. A row that names no `model` is of the one that its file stands for."""
    stems = [path.stem for path in request.paths]
    for path in request.paths:
        model = path.stem if stems.count(path.stem) == 1 else str(path)
        for row in read_rows(path, ("id", *ANSWERS, "model"), request.columns):
            if isinstance(row.fields, dict):
                row.fields["model"] = row.fields.get("model") or model
            yield row


def _store(project: Project, missed: dict[int, dict[str, bool]], replace: bool) -> None:
    with project.write() as tx:
        priorities = []
        for item in missed:
            record = tx.items.record(item)
            earlier = [] if replace or not isinstance(record.get(FIELD), list) else record[FIELD]
            found = dict.fromkeys(map(str, earlier), True) | missed[item]
            models = sorted(model for model, differs in found.items() if differs)
            tx.items.update(item, record | {FIELD: models})
            priorities.append((item, len(models) + tx.rng.random() * tx.config.project.shuffle))
        tx.tasks.prioritise(priorities)
