"""`adaptive` beside `liu2016` on the same simulated crowds, at one vote an item, and the simulator's speed."""

from __future__ import annotations

import tempfile
import time
from pathlib import Path

import click

from gated import Record, create_project
from gated.simulation.crowds import Crowd
from gated.simulation.forecast import forecast

PRESETS = ("liu2016", "adaptive")
STAYING = {"stays": (200, 200), "careless_seconds": 15}
CROWDS = {
    "Mixed": Crowd(**STAYING),
    "Half careful": Crowd(shares={"careful": 0.5, "middling": 0.1, "spammer": 0.2, "turncoat": 0.2}, **STAYING),
    "Late turncoats": Crowd(
        shares={"careful": 0.7, "middling": 0.1, "turncoat": 0.2}, turns_after=(150, 195), hard_share=0, **STAYING
    ),
    "Cheats who read some": Crowd(careless=(0.1, 0.5), hard_share=0, **STAYING),
    "Short stays, hasty cheats": Crowd(
        shares={"careful": 0.55, "middling": 0.15, "spammer": 0.1, "turncoat": 0.2},
        stays=(15, 120),
        turns_after=(5, 60),
    ),
}
OTHERS = {
    "70% to 86% right": Crowd(shares={"middling": 1}, middling=(0.7, 0.86), **STAYING),
    "Lazy": Crowd(shares={"careful": 0.7, "lazy": 0.3}, **STAYING),
    "Colluders": Crowd(shares={"careful": 0.7, "colluder": 0.3}, **STAYING),
    "Acceptors": Crowd(shares={"careful": 0.7, "acceptor": 0.3}, suggestions=0.7, **STAYING),
    "Misreaders": Crowd(shares={"careful": 0.7, "misreader": 0.3}, **STAYING),
}


@click.command()
@click.option(
    "--part", "parts", multiple=True, type=click.Choice(["targets", "others", "speed"]), help="By default, all."
)
@click.option(
    "--crowd", "crowds", multiple=True, type=click.Choice(list(CROWDS)), help="Of the targets. By default, all."
)
@click.option("--items", default=8_000, help="Items in a run.")
@click.option("--runs", default=2)
@click.option("--seed", default=1)
def main(parts: tuple[str, ...], crowds: tuple[str, ...], items: int, runs: int, seed: int) -> None:
    """Print Markdown tables. Each cell gives liu2016's figure and then adaptive's. Only `speed` is timed."""
    with tempfile.TemporaryDirectory() as scratch:
        one_vote, default = Path(scratch, "one"), Path(scratch, "default")
        create_project(one_vote, settings={"votes": 1})
        create_project(default)

        def compare(crowd: Crowd, size: int) -> list[Record]:
            return list(forecast(one_vote, PRESETS, crowd, items=size, runs=runs, seed=seed)["presets"].values())

        if "targets" in parts or not parts:
            print("| Crowd | Careful stopped | Cheats' wrong labels in 1,000 | Paid answers a label | Labels right |")
            print("|---|--:|--:|--:|--:|")
            for name in crowds or CROWDS:
                pair = compare(CROWDS[name], items)
                cells = [
                    _cell([one["stopped"]["careful"] for one in pair], ".1%"),
                    _cell([one["cheats_labels_per_1000"] for one in pair], ".1f"),
                    _cell([one["paid_answers_per_label"] for one in pair], ".2f"),
                    _cell([one["accuracy"] for one in pair], ".1%", ratio=False),
                ]
                print(f"| {name} | {' | '.join(cells)} |", flush=True)
        if "others" in parts or not parts:
            print("\n| Workers | Stopped | Cheats' wrong labels in 1,000 |\n|---|--:|--:|")
            for name, crowd in OTHERS.items():
                pair, kind = compare(crowd, items // 2), list(crowd.shares)[-1]
                stopped = _cell([one["stopped"][kind] for one in pair], ".0%", ratio=False)
                leaked = _cell([one["cheats_labels_per_1000"] for one in pair], ".1f", ratio=False)
                print(f"| {name} | {stopped} | {leaked} |", flush=True)
        if "speed" in parts or not parts:
            print("\n| Preset | Items | Answers a second | A CPU second |\n|---|--:|--:|--:|")
            for preset, size in ((preset, size) for preset in PRESETS for size in (2_000, 10_000)):
                wall, cpu = time.perf_counter(), time.process_time()
                answers = forecast(default, [preset], items=size, runs=1, seed=seed)["presets"][preset]["answers"]
                wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
                print(f"| {preset} | {size:,} | {answers / wall:,.0f} | {answers / cpu:,.0f} |", flush=True)


def _cell(figures: list[Record], form: str, ratio: bool = True) -> str:
    old, new = (figure["value"] for figure in figures)
    return f"{old:{form}} → {new:{form}}" + (f" ({new / old:.2f}×)" if ratio and old else "")


if __name__ == "__main__":
    main()
