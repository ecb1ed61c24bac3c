"""A table of soft labels with a column for each label. Items on which workers disagree are in it like any other."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from gated import Exporter, Project, Record, hookimpl, results, up_to_date


@hookimpl
def exporters() -> Mapping[str, Exporter]:
    return {"soft-labels": soft_labels}


def soft_labels(project: Project) -> Iterator[Record]:
    """Each label's probability, for every item that has all its votes, settled or not."""
    with up_to_date(project) as tx:
        unchosen = dict.fromkeys((name for stage in tx.config.stages.values() for name in stage.names), 0.0)
        for _, record, status, fields in results(tx):
            if isinstance(soft := fields.get("soft_label"), dict):
                scores = {f"soft_{name}": score for name, score in (unchosen | soft).items()}
                yield {"id": record["id"], "status": status, "votes": fields["votes"]} | scores
