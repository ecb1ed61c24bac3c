"""Keeps each label in the subset in which workers learnt it, when others come and go."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tomlkit

from gated import LabelIntent
from task_templates.entities.tag_set import Subset, TagSet


def with_subsets_kept(text: str, labels: TagSet, before: Sequence[Subset], most: int, intent: LabelIntent) -> str:
    """Write the subsets out in labels.toml, if dealing the labels anew would move any of them.

    A new label that the file puts in no subset joins that of the label it is split from, or else the smallest.

    :param labels: what `text` holds.
    :param before: the subsets until now, whether written out or dealt, of up to `most` labels.
    """
    names, written = [label.name for label in labels.labels], {subset.name: subset for subset in labels.subsets}
    kept = {
        subset.name: [name for name in names if name in {intent.renamed.get(old, old) for old in subset.labels}]
        for subset in before
    } | {name: list(subset.labels) for name, subset in written.items()}
    for name in [name for name in names if not any(name in own for own in kept.values())]:
        sources = set(intent.split_from.get(name, ()))
        home = min(before, key=lambda one: (sources.isdisjoint(one.labels), bool(one.when), len(kept[one.name])))
        kept[home.name].append(name)
    dealt = {subset.name: set(subset.labels) for subset in labels.divided(most)}
    if dealt == {name: set(own) for name, own in kept.items()}:
        return text
    document: Any = tomlkit.parse(text)
    for table in document.setdefault("subsets", tomlkit.aot()):
        table["labels"] = kept[table["name"]]
    for subset in before:
        if subset.name not in written and kept[subset.name]:
            document["subsets"].append(subset.model_dump(exclude_defaults=True) | {"labels": kept[subset.name]})
    return tomlkit.dumps(document)
