"""Puts a simulation's figures into words, for the terminal and the console."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, TypeAlias

from gated.engine.money import money
from gated.models import Record

Row: TypeAlias = tuple[str, list[str]]

FIGURES: Final = {
    "accuracy": ("Labels right", "{:.1%}"),
    "settled": ("Items settled", "{:.1%}"),
    "unresolved": ("Items left to you", "{:.1%}"),
    "unfinished": ("Items never finished", "{:.1%}"),
    "cents_per_label": ("Cents a label", "{:.1f}"),
    "paid_answers_per_label": ("Paid answers a label", "{:.2f}"),
    "votes_per_item": ("Votes an item", "{:.2f}"),
    "cheats_labels_per_1000": ("Cheats' wrong labels in 1,000", "{:.1f}"),
}
REPLAY_FIGURES: Final = {
    "accuracy": ("Labels right", "{:.1%}"),
    "votes_per_item": ("Votes an item", "{:.2f}"),
    "settled": ("Items settled", "{:.1%}"),
    "settled_accuracy": ("Settled labels right", "{:.1%}"),
    "settled_confidence": ("Their mean confidence", "{:.1%}"),
    "majority_accuracy": ("Majority of five: labels right", "{:.1%}"),
    "majority_votes_per_item": ("Majority of five: votes an item", "{:.2f}"),
}


def rows(found: Record) -> list[Row]:
    """Give each row's title and its cell for each preset, from what `forecast` found."""
    presets = list(found["presets"].values())

    def cost(cents: float) -> str:
        return money(round(cents), found["currency"])

    return [
        *((title, [figure_text(one[name], cost) for one in presets]) for name, title in cost_titles(found).items()),
        *((title, [figure_text(one[name], form.format) for one in presets]) for name, (title, form) in FIGURES.items()),
        *((f"Stopped: {kind}", [_stopped(one["stopped"].get(kind)) for one in presets]) for kind in kinds(found)),
    ]


def cost_titles(found: Record) -> dict[str, str]:
    """Title the figures of cost, by key. What was spent is the cost of all the items only if all were finished."""
    short = [one for one in found["presets"].values() if one["unfinished"] and one["unfinished"]["value"]]
    if not short:
        return {"cost_cents": f"Cost of {found['items']:,} items"}
    limited = any(one["budget_cents"] is not None for one in short)
    return {"cost_cents": "Spent until work stopped"} | (
        {"cost_without_budget_cents": "Cost with no budget"} if limited else {}
    )


def replay_rows(replays: Sequence[Record]) -> list[Row]:
    """Give each row's title and its cell for each replay."""

    def figure(one: Record, name: str) -> Record | None:
        return one.get(f"{name}_interval") or (None if one[name] is None else {"value": one[name], "low": None})

    return [
        (title, [figure_text(figure(one, name), form.format) for one in replays])
        for name, (title, form) in REPLAY_FIGURES.items()
    ]


def kinds(found: Record) -> list[str]:
    """Name the kinds of worker that came under any preset."""
    return list(dict.fromkeys(kind for one in found["presets"].values() for kind in one["stopped"]))


def figure_text(figure: Record | None, write: Callable[[float], str]) -> str:
    """Write a figure, with its interval if it has one."""
    if figure is None:
        return "none"
    value = write(figure["value"])
    return value if figure["low"] is None else f"{value} ({write(figure['low'])} to {write(figure['high'])})"


def _stopped(figure: Record | None) -> str:
    return f"{figure_text(figure, '{:.0%}'.format)} of {figure['workers']:,}" if figure else "none came"
