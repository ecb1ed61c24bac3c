"""Relabels a data set: what changed, which types were confused, and a patch by id (TACREV and Re-TACRED)."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gated import Config, Exporter, Importer, ImportRequest, InputError, Project, Record, hookimpl, results, up_to_date
from gi_plugins.hooks import models
from task_templates.relations.pairs import ROLES
from task_templates.relations.tacred import NO_RELATION, SHORT
from task_templates.relations_clustered.entity_types import fits, types_of
from task_templates.relations_clustered.plugins._model_errors import import_predictions, old_labels
from task_templates.relations_clustered.task import clustered

AFTER = ("model_votes",)
HOOKSPECS = (models,)


class Relabelled(NamedTuple):
    """A settled item, the labels that it came with, and the fields of its new label."""

    record: Record
    old: list[str] | None
    fields: Record


@hookimpl
def importers() -> Mapping[str, Importer]:
    return {"predictions": _import_predictions}


def _import_predictions(project: Project, request: ImportRequest) -> str:
    """Order the items by the models that miss them or, if a voter is named, count the predictions as votes."""
    if request.voter is None:
        return import_predictions(project, request)
    summary: str | None = project.config.hook.import_model_votes(project=project, request=request)
    if summary is None:
        raise InputError("Models cannot vote in this project. Set model_votes.enabled = true.")
    return summary


@hookimpl
def exporters() -> Mapping[str, Exporter]:
    return {"changes": changes, "confusions": confusions, "patch": patch}


@hookimpl
def check_config(config: Config) -> None:
    clustered(config)


def changes(project: Project) -> Iterator[Record]:
    """Count by relation how the settled items' labels differ from their old ones, read under today's names."""
    renamed = clustered(project.config).set.renamed
    moves: Counter[tuple[frozenset[str], frozenset[str]]] = Counter(
        (frozenset(renamed(old) or [NO_RELATION]), frozenset(fields["relations"] or [NO_RELATION]))
        for _, old, fields in _settled(project)
        if old is not None
    )
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    became: dict[str, Counter[str]] = defaultdict(Counter)
    for (old, new), items in moves.items():
        for column, names in {"kept": old & new, "removed": old - new, "added": new - old}.items():
            for name in names:
                counts[name][column] += items
        for name in old - new:
            became[name].update(dict.fromkeys(sorted(new - old) or [NO_RELATION], items))
    for name in sorted(counts, key=lambda name: (-counts[name]["removed"] - counts[name]["added"], name)):
        kept, removed, added = (counts[name][column] for column in ("kept", "removed", "added"))
        yield {
            "relation": name,
            "before": kept + removed,
            "after": kept + added,
            "kept": kept,
            "removed": removed,
            "added": added,
            "became": dict(became[name].most_common()),
        }


def confusions(project: Project) -> Iterator[Record]:
    """Count the entities whose given type proved wrong, by what they turned out to be."""
    template = clustered(project.config)
    counts: Counter[tuple[str, str, str]] = Counter()
    for record, _, fields in _settled(project):
        cluster = template.clusters.get(fields.get("cluster", ""))
        for role in ROLES:
            given = record[role]["type"]
            if given and role in fields:
                counts[role, given, fields[role]["type"]] += 1
            elif cluster and not fits(given, types := types_of(cluster, role)):
                counts[role, given, " or ".join(types)] += 1
    for (role, given, found), items in counts.most_common():
        yield {"entity": role, "given": given, "found": found, "items": items}


def patch(project: Project) -> Iterator[Record]:
    """The id and the new fields of each item that changed. As a JSON array, this is a TACREV patch."""
    multiple = clustered(project.config).set.multiple
    for record, old, fields in _settled(project):
        new = fields["relations"]
        types = {f"{short}_type": fields[role]["type"] for role, short in SHORT.items() if role in fields}
        if old is None or set(old) != set(new) or types:
            single = {} if multiple else {"relation": new[0] if new else NO_RELATION}
            yield {"id": record["id"]} | single | {"relations": new} | types


def _settled(project: Project) -> Iterator[Relabelled]:
    with up_to_date(project) as tx:
        for result in results(tx):
            if result.status == "settled":
                yield Relabelled(result.record, old_labels(result.record), result.fields)
