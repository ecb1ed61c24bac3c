"""What a project would cost and how good its labels would be, under each of some presets."""

from __future__ import annotations

import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final, get_args

from gated.checks import require_sound
from gated.config import Config
from gated.errors import InputError
from gated.folder import Folder
from gated.models import Record
from gated.simulation import intervals
from gated.simulation.crowds import CROWDS, Crowd, Kind
from gated.simulation.scoring import Tally, tally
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
    written = sum(stage.votes or 1 for stage in config.stages.values() if stage.shape.kind == "text")
    items = math.ceil(items / (1 + written))
    source = Source.read(folder, items)
    notes, found = [], {}
    if not source.items:
        source = dataclasses.replace(source, items=stand_ins(config.template, items), total=items)
        notes.append("The project has no items yet, so the template's sample stands in for them.")
    asked = presets or [config.project.preset]
    every = list(dict.fromkeys([*asked, *beside]))
    for place, preset in enumerate(every):
        tallies = []
        try:
            for number in range(runs):
                tallies.append(run_once(source.under(preset), crowd, seed * 1000 + number))
                progress((place + len(tallies) / runs) / len(every))
        except InputError as error:
            if preset in asked:
                raise
            notes.append(f"{preset} is left out. {str(error).splitlines()[0]}")
            continue
        found[preset] = summary(tallies, source.total)
        if not any(run["items"] for run in tallies):
            notes.append(f"Under {preset}, nothing was asked, since every item is gold. Import items that are not.")
        if waiting := sum(run["open"] for run in tallies):
            notes.append(
                f"Under {preset}, {waiting / sum(run['items'] for run in tallies):.1%} of the items were still open "
                "when the budget, the gold or the crowd ran out. Its cost covers only the work that was done."
            )
    return {
        "items": source.total,
        "simulated_items": len(source.items),
        "runs": runs,
        "seed": seed,
        "currency": config.values().get("pay.currency"),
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
            background.refresh(project=project)
        project.config.hook.refresh_labels(project=project)
        return tally(shift) + Counter(imported=len(source.items))


def summary(tallies: Sequence[Tally], items: int) -> Record:
    """Pool some runs. `cost_cents` is scaled to a project into which `items` items were imported."""

    def per(top: str, bottom: str, scale: float = 1, most: float = float("inf")) -> Record | None:
        return intervals.ratio([run[top] * scale for run in tallies], [run[bottom] for run in tallies], most)

    def total(name: str) -> int:
        return sum(run[name] for run in tallies)

    return {
        "cost_cents": per("cents", "imported", items),
        "cents_per_label": per("cents", "settled"),
        "accuracy": per("right", "settled", most=1),
        "settled": per("settled", "items", most=1),
        "unresolved": per("unresolved", "items", most=1),
        "votes_per_item": per("votes", "items"),
        "paid_answers_per_label": per("paid", "settled"),
        "cheats_labels_per_1000": per("from_cheats", "settled", 1000, 1000),
        "stopped": {
            kind: {"workers": came} | found
            for kind in get_args(Kind)
            if (found := intervals.share(total(f"stopped/{kind}"), came := total(f"came/{kind}")))
        },
        "answers": total("answers"),
    }
