"""What a project would cost and how good its labels would be, under each of some presets."""

from __future__ import annotations

import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final, get_args

from gated.config.folder import Folder
from gated.config.version import Config
from gated.engine.money import money
from gated.errors import InputError
from gated.models import Record
from gated.services.checks import require_sound
from gated.simulation import intervals
from gated.simulation.crowds import CROWDS, Crowd, Kind
from gated.simulation.scoring import EXPERT_PERCENTS, Tally, tally
from gated.simulation.scratch import Source, sample, stand_ins
from gated.simulation.working import Background, Shift

ROUNDS: Final = 3
"""Setting doubted votes aside reopens items, so recruiting starts again, this many times at most."""


def forecast(
    folder: Path,
    presets: Sequence[str] = (),
    crowd: Crowd = CROWDS["mixed"],
    *,
    beside: Sequence[str] = (),
    items: int = 400,
    runs: int = 3,
    seed: int = 0,
    progress: Callable[[float], object] = float,
) -> Record:
    """Simulate a project on scratch copies. The defaults take a few seconds.

    :param presets: are run on the same crowds. With none, the project's own is run.
    :param beside: are run too, unless the project could not be served under them.
    :param items: the most items to use, counting those that workers write. A project with none gets sample items.
    :param progress: is told the share of the runs that are done.
    :raises GatedError: if the project could not be served.
    """
    config = Config(Folder.read(folder).files)
    written = sum(stage.votes or 1 for stage in config.stages.values() if not stage.shape.has_right_answer)
    items = math.ceil(items / (1 + written))
    source = Source.read(folder, items)
    notes, found, currency = [], {}, config.hook.pay_currency(config=config) or ""
    if not source.items:
        source = dataclasses.replace(source, items=stand_ins(config.template, items), total=items)
        notes.append("The project has no items yet, so the template's sample stands in for them.")
    asked = presets or [config.project.preset]
    every = list(dict.fromkeys([*asked, *beside]))
    for place, preset in enumerate(every):
        variant, tallies = source.under(preset), []
        try:
            for number in range(runs):
                tallies.append(run_once(variant, crowd, seed * 1000 + number))
                progress((place + len(tallies) / runs) / len(every))
        except InputError as error:
            if preset in asked:
                raise
            notes.append(f"{preset} is left out. {str(error).splitlines()[0]}")
            continue
        budget, unlimited = _budget(variant), tallies
        if budget is not None and any(run["open"] for run in tallies):
            free = variant.meant_for("unlimited")
            unlimited = [run_once(free, crowd, seed * 1000 + number) for number in range(runs)]
        whole = summary(unlimited, source.total)
        found[preset] = summary(tallies, source.total, budget) | {"cost_without_budget_cents": whole["cost_cents"]}
        if not any(run["items"] for run in tallies):
            notes.append(f"Under {preset}, nothing was asked, since every item is gold. Import items that are not.")
        notes += _shortfall(preset, found[preset], whole, currency)
    return {
        "items": source.total,
        "simulated_items": len(source.items),
        "runs": runs,
        "seed": seed,
        "currency": currency,
        "crowd": crowd.model_dump(mode="json"),
        **{name: (found[asked[0]][name] or {}).get("value") for name in ("accuracy", "votes_per_item")},
        "presets": found,
        "notes": notes,
    }


def run_once(source: Source, crowd: Crowd, seed: int) -> Tally:
    """Let a crowd work on a scratch copy until nothing is left that it can do, and count the result."""
    with source.copy(seed) as (project, clock):
        require_sound(project)
        shift, background = Shift(project, clock, crowd, seed, sample(project.config.template)), Background(project)
        for _ in range(ROUNDS):
            before = shift.answers
            shift.run(background.after)
            if shift.answers == before:
                break
            project.config.hook.refresh_labels(project=project)
        return tally(shift) + Counter(imported=len(source.items))


def summary(tallies: Sequence[Tally], items: int, budget: int | None = None) -> Record:
    """Pool some runs, as a forecast for a project into which `items` items were imported.

    The runs may have had only a part of those items, and yet the whole budget. So each run's work is repeated
    over the rest of the project as far as `budget` cents go, and the items that it does not reach are unfinished.
    """
    reached = [_reached(run, items, budget) for run in tallies]

    def per(top: str, bottom: str, scale: float = 1, most: float = math.inf) -> Record | None:
        return intervals.ratio([run[top] * scale for run in tallies], [run[bottom] for run in tallies], most)

    def overall(top: str, bottom: str, scale: float = 1, most: float = math.inf) -> Record | None:
        tops = [run[top] * scale * share for run, share in zip(tallies, reached, strict=True)]
        return intervals.ratio(tops, [run[bottom] for run in tallies], most)

    unfinished = [run["open"] * share + run["items"] * (1 - share) for run, share in zip(tallies, reached, strict=True)]

    def total(name: str) -> int:
        return sum(run[name] for run in tallies)

    return {
        "cost_cents": overall("cents", "imported", items, math.inf if budget is None else budget),
        "budget_cents": budget,
        "cents_per_label": per("cents", "settled"),
        "accuracy": per("right", "settled", most=1),
        "settled": overall("settled", "items", most=1),
        "unresolved": overall("unresolved", "items", most=1),
        "unfinished": intervals.ratio(unfinished, [run["items"] for run in tallies], 1),
        "votes_per_item": overall("votes", "items"),
        "paid_answers_per_label": per("paid", "settled"),
        "cheats_labels_per_1000": per("from_cheats", "settled", 1000, 1000),
        "accuracy_with_expert": {
            str(percent): per(f"right_with_expert/{percent}", "items", most=1) for percent in EXPERT_PERCENTS
        },
        "stopped": {
            kind: {"workers": came} | found
            for kind in get_args(Kind)
            if (found := intervals.share(total(f"stopped/{kind}"), came := total(f"came/{kind}")))
        },
        "answers": total("answers"),
    }


def _budget(source: Source) -> int | None:
    config = Config(source.files)
    cents: int | None = config.hook.budget_cents(config=config)
    return cents


def _reached(run: Tally, items: int, budget: int | None) -> float:
    """Give the share of a whole project that a budget pays for, at the cost of this run."""
    whole = run["cents"] * items / run["imported"]
    return 1 if budget is None or whole <= budget else budget / whole


def _shortfall(preset: str, figures: Record, unlimited: Record, currency: str) -> list[str]:
    """Say how much was left unfinished and why, given the figures of the same runs with no budget."""
    if not (share := (figures["unfinished"] or {}).get("value")):
        return []
    left = f"Under {preset}, {share:.1%} of the items were still open when"
    if figures["budget_cents"] is None or unlimited["unfinished"]["value"] >= share:
        return [f"{left} the gold or the crowd ran out. The cost and the labels cover only the work that was done."]
    return [
        f"{left} the budget of {money(figures['budget_cents'], currency)} ran out. With no budget, "
        f"{money(round(unlimited['cost_cents']['value']), currency)} would be spent, "
        f"and {1 - unlimited['unfinished']['value']:.1%} of the items finished."
    ]
