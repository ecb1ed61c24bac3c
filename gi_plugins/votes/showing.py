"""Prints a report of metrics as tables."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Final

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table

from gated import Record
from gi_plugins.votes.scoring import MEASURES

TITLES: Final = {
    "pairwise": "Pairwise agreement",
    "fleiss_kappa": "Fleiss' kappa",
    "cohen_kappa": "Cohen's kappa",
}
KINDS: Final = {"single": "single choice", "multiple": "multiple choice", "spans": "spans"}
LOWEST: Final = 5


def show(report: Record) -> None:
    """Print a report. Names from the user's file are never read as markup."""
    console = Console(markup=False, emoji=False, highlight=False)
    for part in _parts(report):
        console.print(part)


def _parts(report: Record) -> Iterator[RenderableType]:
    yield from report["notes"]
    for question in report["questions"]:
        yield from _question(question)
    if len(report["questions"]) > 1:
        yield f"Mean pairwise agreement over the questions: {_number(report['mean_pairwise_agreement'])}"
    if "expert" in report:
        yield from _expert(report["expert"])


def _question(question: Record) -> Iterator[RenderableType]:
    counts = ", ".join(f"{question[name]:,} {name}" for name in ("votes", "items", "workers"))
    yield f"{_plain(question['question'] or 'All')} ({KINDS.get(question['kind'], question['kind'])}): {counts}"
    figures = {
        TITLES.get(name) or f"Krippendorff's alpha, {one.get('distance', 'nominal')}": (
            _figure(one),
            one.get("why", ""),
        )
        for name, one in question["agreement"].items()
    }
    yield _table(("Measure", "Value (95% interval)", ""), ((title, *rest) for title, rest in figures.items()))
    if len(question["labels"]) > 2 or (question["labels"] and question["kind"] != "single"):
        rows = (
            (
                name,
                f"{one['votes']:,}",
                *(_figure(one["agreement"][key]) for key in ("pairwise", "fleiss_kappa")),
                "" if one["quality"] is None else _number(one["quality"]),
            )
            for name, one in question["labels"].items()
        )
        yield _table(("Label", "Votes", "Pairwise", "Fleiss' kappa", "Quality"), rows)
        for name, one in question["labels"].items():
            if (why := one["agreement"]["fleiss_kappa"].get("why")) and question["mean_item_quality"] is not None:
                yield f"{_plain(name)}: {why}"
    for noun, key in (("item", "unit_quality"), ("worker", "worker_quality"), ("label", "annotation_quality")):
        scores = [(value, name) for name, value in question["crowdtruth"][key].items() if value is not None]
        if scores:
            lowest = ", ".join(f"{_plain(name)} {value:.2f}" for value, name in heapq.nsmallest(LOWEST, scores))
            yield f"CrowdTruth {noun} quality: mean {fmean(value for value, _ in scores):.3f}; lowest {lowest}"
    yield ""


def _expert(scores: Record) -> Iterator[RenderableType]:
    yield (
        f"Against the expert: {scores['accuracy']:.1%} of {scores['items']:,} labels are exactly right "
        f"(95% interval: {scores['accuracy_interval']['low']:.1%} to {scores['accuracy_interval']['high']:.1%}); "
        f"{scores['without_label']:,} of the expert's have no label to compare."
    )
    for own in scores.get("graded", ()):
        figures = (
            f"{name.replace('_', ' ')} {_number(own[name])}" for name in own if name not in ("question", "items")
        )
        yield f"{_plain(own['question'] or 'All')}, on {own['items']:,} items: {', '.join(figures)}"
    if "graded" in scores and not scores["labels"]:
        return
    labels = [(name, one | {"intervals": scores["label_intervals"][name]}) for name, one in scores["labels"].items()]
    rows = [*labels, ("Macro average", scores["macro"]), ("Micro average", scores["micro"])]
    yield _table(
        ("Label", "Precision", "Recall", "F1", "Support", ""),
        (
            (name, *(_measure(one, key) for key in MEASURES), one.get("support", ""), one.get("why", ""))
            for name, one in rows
        ),
    )


def _measure(scores: Record, name: str) -> str:
    interval = scores.get("intervals", {}).get(name)
    return _figure({"value": scores[name]} | interval) if interval else _number(scores[name])


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*map(_plain, row))
    return table


def _plain(name: object) -> str:
    return "".join(character if character.isprintable() else " " for character in str(name))


def _figure(figure: Record) -> str:
    interval = "" if figure["value"] is None else f" ({figure['low']:.3f} to {figure['high']:.3f})"
    return _number(figure["value"]) + interval


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"
