"""What a tagger's precision and recall are before and after each filter (Sayeed et al. 2010, section 2.2).

An entity is a hit if the crowd gave it the tagger's type. One on which the crowd could not agree is not, as in
the paper. Entities that the tagger missed are unknown, so recall is the share of its hits that are left.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from gated import (
    Counts,
    Exporter,
    InputError,
    Project,
    Record,
    Result,
    Transaction,
    decimal,
    exported,
    hookimpl,
    results,
    up_to_date,
)
from task_templates.entity_check.hooks import Mention
from task_templates.entity_check.task import NEITHER, EntityCheck


class Entity(NamedTuple):
    """A tagged entity, and the filters that remove it. `label` is the crowd's, or None while it needs votes."""

    result: Result
    type: str
    label: str | None
    removed_by: list[str]


@hookimpl
def exporters() -> Mapping[str, Exporter]:
    return {"entity-report": steps, "filtered": filtered}


def report(project: Project) -> Record:
    """Score the tagger alone and then under one more filter at a time, with agreement and cost."""
    with up_to_date(project) as tx:
        filters, entities = _entities(tx)
        judged = [entity for entity in entities if entity.label]
        spent = tx.ledger.spent()
        return {
            "entities": len(entities),
            "judged": len(judged),
            "undecided": sum(entity.result.status == "unresolved" for entity in judged),
            "steps": [
                {"step": step} | _scores(judged, filters[:count]) for count, step in enumerate(["tagger", *filters])
            ],
            "each_alone": [{"step": name} | _scores(judged, [name]) for name in filters],
            "agreement": _agreement(tx, judged),
            "cost": {
                "answers": Counts(tx).votes(),
                "total": str(decimal(spent)),
                "per_entity": round(spent / 100 / len(judged), 4) if judged else None,
                "currency": tx.ledger.currency(),
            },
        }


def steps(project: Project) -> list[Record]:
    """The tagger's precision and recall, alone and after each filter."""
    rows: list[Record] = report(project)["steps"]
    return rows


def filtered(project: Project) -> Iterator[Record]:
    """Every tagged entity with the filters that remove it, whether or not the crowd has seen it."""
    with up_to_date(project) as tx:
        for result, _, _, removed_by in _entities(tx)[1]:
            fields = result.fields | {"removed_by": removed_by}
            yield tx.config.template.flatten(exported(tx.config.template, result._replace(fields=fields)))


def _template(tx: Transaction) -> EntityCheck:
    if not isinstance(tx.config.template, EntityCheck):
        raise InputError(f"This report is for entity-check projects, and this one is {tx.config.project.template}.")
    return tx.config.template


def _entities(tx: Transaction) -> tuple[list[str], list[Entity]]:
    template, entities, mentions = _template(tx), [], []
    for result in results(tx):
        span = result.record["entity"]
        if (tagged := template.own_type(span["type"])) in template.types:
            label = None if result.status == "open" else result.fields.get("verdict", [NEITHER])[0]
            entities.append(Entity(result, tagged, label, []))
            mentions.append(Mention(result.record["text"], span["start"], span["end"], tagged))
    filters = tx.hook.filter_entities(config=tx.config, mentions=mentions)
    for name, removes in filters:
        for entity, removed in zip(entities, removes, strict=True):
            entity.removed_by.extend([name] * removed)
    return [name for name, _ in filters], entities


def _scores(judged: Sequence[Entity], filters: Sequence[str]) -> Record:
    kept = [entity for entity in judged if not any(name in filters for name in entity.removed_by)]
    hits, possible = (sum(entity.label == entity.type for entity in some) for some in (kept, judged))
    return {
        "kept": len(kept),
        "hits": hits,
        "precision": _share(hits, len(kept)),
        "recall": _share(hits, possible),
        "f1": _share(2 * hits, len(kept) + possible),
    }


def _agreement(tx: Transaction, judged: Sequence[Entity]) -> Record:
    """Measure agreement among workers and, as the paper does with its authors, with the items' `verdict`."""
    template, pairs = _template(tx), []
    for entity in judged:
        if entity.result.fields.get("settled_by", "votes") == "votes" and entity.result.record.get("verdict"):
            with suppress(ValueError):  # a field of the manager's that means something else
                pairs.append((entity.label, template.known_verdict(entity.result.record["verdict"])))
    crowd = _coefficients(
        [(vote.task, vote.worker, *vote.value) for vote in tx.votes.of_stage(template.stages[0].name)]
    )
    known = _coefficients([(n, side, label) for n, pair in enumerate(pairs) for side, label in enumerate(pair)])
    return {name: crowd.get(name) for name in ("pairwise", "fleiss_kappa")} | {
        "cohen_kappa_with_known": known.get("cohen_kappa")
    }


def _coefficients(votes: list[tuple[object, ...]]) -> Record:
    from gi_plugins.votes import read_votes
    from gi_plugins.votes.agreement import agreement

    found = agreement(read_votes(votes).questions[0].votes) if votes else {}
    return {name: round(figure["value"], 4) for name, figure in found.items() if figure["value"] is not None}


def _share(part: float, whole: float) -> float | None:
    return round(part / whole, 4) if whole else None
