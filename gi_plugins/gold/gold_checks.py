"""Warns of gold that workers could look up or tell from work, that explains nothing, or that misses a label."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import Final

from gated import Config, Gold, History, PluginSettings, Problem, Record, Transaction, advice, hookimpl, setting
from gi_plugins.gold._gold_sets import subject

SAMPLE: Final = 500
TRAITS: Final[dict[str, Callable[[str], object]]] = {
    "have a space before punctuation": re.compile(r" [,.;:!?](?: |$)").search,
    "are all in lower case": str.islower,
    "are all in capitals": str.isupper,
    "end in a full stop": re.compile(r"\.\W*$").search,
    "run over several lines": re.compile(r"\n").search,
    "are mostly outside the Latin alphabet": lambda text: 2 * len(re.findall(r"[^\0-\u024f]", text)) > len(text),
}


class Settings(PluginSettings):
    max_gap: float = setting(0.5, "Warn if the shares of gold and of items with a trait differ by more.", gt=0, le=1)
    max_length_ratio: float = setting(1.6, "Warn if the median lengths of gold and items differ by more.", gt=1)


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    gold: dict[int, Gold] = {}
    for stage in tx.config.stages.values():
        pool = tx.gold.pool(stage.name)
        gold |= pool
        covered = {name for entry in pool.values() for name in entry.labels}
        missing = [option.name for option in stage.options if option.name not in covered and not option.abstains]
        if pool and missing:
            yield Problem(f"{subject(tx, stage)} has no gold for {', '.join(missing)}. Add some.", fatal=False)
    if starters := sum(entry.origin == "starter" for entry in gold.values()):
        yield Problem(
            f"{starters} of the {len(gold)} gold are starter gold, which is public and not from your corpus. "
            "Before paying anyone, put your own in its place"
            + advice(command=": `gated import DIR gold FILE --replace`.", console=" on the Gold page."),
            fatal=False,
        )
    own = [entry for entry in gold.values() if entry.origin == "file"]
    if bare := sum(not str(entry.record.get("explanation") or "").strip() for entry in own):
        yield Problem(
            f"{bare:,} of your {len(own):,} gold have no explanation, so a worker who misses one is not told why. "
            + advice(
                command="Add an `explanation` to each in gold.jsonl, or with `gated pilot explain`.",
                console="Write them on the pilot's page of explanations, or on the Teaching page.",
            ),
            fatal=False,
        )
    unchecked = {stage.name for stage in tx.config.stages.values() if not stage.checked}
    template = tx.config.template
    items = [record for record in History(tx).sample_items(SAMPLE) if unchecked.isdisjoint(template.place(record))]
    for kind in sorted(set(map(template.answer_field_of, items))):
        shown, asked = (
            [template.content(record) for record in records if template.answer_field_of(record) == kind]
            for records in ([entry.record for entry in gold.values()], items)
        )
        for difference in _differences(tx.config, shown, asked) if shown else ():
            yield Problem(
                f"Gold differs visibly from the items: {difference}. Make gold from your corpus.", fatal=False
            )


def _differences(config: Config, gold: Sequence[Record], items: Sequence[Record]) -> Iterator[str]:
    settings, text = config.settings(Settings), config.template.text
    ours, theirs = (median(len(text(shown)) for shown in group) for group in (gold, items))
    if max(ours, theirs) > settings.max_length_ratio * min(ours, theirs):
        yield f"a typical gold has {ours:.0f} characters, and a typical item {theirs:.0f}"
    in_gold, in_items = (Counter(t for shown in group for t in _traits(shown, text(shown))) for group in (gold, items))
    for trait in sorted(in_gold | in_items):
        ours, theirs = in_gold[trait] / len(gold), in_items[trait] / len(items)
        if abs(ours - theirs) > settings.max_gap:
            yield f"{ours:.0%} of gold and {theirs:.0%} of items {trait}"


def _traits(shown: Record, text: str) -> Iterator[str]:
    yield from (trait for trait, has in TRAITS.items() if has(text))
    yield from (f"show `{name}`" for name, value in shown.items() if value)
