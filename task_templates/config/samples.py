"""Sample projects for `gated demo`. Their items are made up here, so that every right answer is known."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import tomlkit

from gated import Record, parse_toml, read_text, to_json
from task_templates.shared.label_sets import LABELS_FILE

FOLDER: Final = Path(__file__).with_name("sets")
GOLD: Final = 40
ITEMS: Final = 120
PRACTICE: Final = 2
UNITS: Final = (
    *(("hours", "minutes", 60), ("days", "hours", 24), ("weeks", "days", 7), ("years", "months", 12)),
    *(("feet", "inches", 12), ("metres", "centimetres", 100), ("minutes", "seconds", 60), ("yards", "feet", 3)),
)
WORDINGS: Final = ("That is {}.", "It comes to {}.", "Good question! The answer is {}.", "{}, if I count correctly.")


@dataclass(frozen=True)
class Sample:
    """A config and its wording, in two files of this `name`, and what makes the item of each number with its answer."""

    name: str
    make: Callable[[int], Record]

    def files(self, config_file: str) -> dict[str, str]:
        """Write a new project's files. The last page of the tutorial gets the practice."""
        wording = parse_toml(read_text(FOLDER / f"{self.name}.toml"), self.name)
        pages = wording.pop("pages")
        pages[-1]["practice"] = [self.make(ITEMS + GOLD + number) for number in range(PRACTICE)]
        gold = ({"id": f"gold-{n + 1}"} | self.make(ITEMS + n) | {"starter": True} for n in range(GOLD))
        return {
            config_file: read_text(FOLDER / f"{self.name}.xml"),
            LABELS_FILE: tomlkit.dumps(wording),
            "tutorial.toml": tomlkit.dumps({"pages": pages}),
            "gold.jsonl": "".join(f"{to_json(record)}\n" for record in gold),
        }

    def items(self) -> Iterator[Record]:
        """Give the items to be labelled, with their answers."""
        for number in range(ITEMS):
            record = {"id": f"sample-{number + 1}"} | self.make(number)
            del record["explanation"]
            yield record


def preference(number: int) -> Record:
    """Make a question about units, with a right reply and a wrong one."""
    rng = random.Random(number)
    (large, small, factor), count = UNITS[number % len(UNITS)], 2 + number * 5 % 23
    amounts = [count * factor, (count + rng.choice((-1, 1, 2))) * factor]
    replies = [wording.format(f"{n} {small}") for wording, n in zip(rng.sample(WORDINGS, 2), amounts, strict=True)]
    better = rng.choice(("left", "right"))
    first, second = replies if better == "left" else reversed(replies)
    why = f"{count} times {factor} is {amounts[0]}."
    result = [
        {"from_name": "better", "to_name": "better", "type": "pairwise", "value": {"selected": better}},
        {"from_name": "rationale", "to_name": "prompt", "type": "textarea", "value": {"text": [why]}},
    ]
    prompt = f"How many {small} are there in {count} {large}?"
    return {"prompt": prompt, "first": first, "second": second, "result": result, "explanation": why}


SAMPLES: Final = {sample.name: sample for sample in (Sample("preference", preference),)}
DEFAULT: Final = "preference"
