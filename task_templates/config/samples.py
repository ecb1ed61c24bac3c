"""Sample projects for `gated demo`. Their items are made up here, so that every right answer is known."""

from __future__ import annotations

import base64
import io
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
WIDTH: Final = 660
HEIGHT: Final = 220
SHAPES: Final = ("Circle", "Square", "Triangle")
COLOURS: Final = ("#1f6fd0", "#c2610a", "#23845a", "#9c3fbf")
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


def boxes(number: int) -> Record:
    """Draw one to three shapes, each in a part of the picture of its own. The picture is a data URL."""
    from PIL import Image, ImageDraw

    rng, result = random.Random(number), list[Record]()
    picture = Image.new("RGB", (WIDTH, HEIGHT), "#f1efe8")
    pen, side = ImageDraw.Draw(picture), WIDTH // 3
    for cell in sorted(rng.sample(range(3), rng.randint(1, 3))):
        label, size, colour = rng.choice(SHAPES), rng.randint(side // 3, side * 4 // 5), rng.choice(COLOURS)
        x, y = (side * place + rng.randint(4, side - size - 4) for place in (cell, 0))
        if label == "Triangle":
            pen.polygon([(x, y + size), (x + size, y + size), (x + size // 2, y)], colour)
        else:
            (pen.ellipse if label == "Circle" else pen.rectangle)((x, y, x + size, y + size), colour)
        box = {"x": x / WIDTH, "y": y / HEIGHT, "width": size / WIDTH, "height": size / HEIGHT}
        value = {key: round(100 * share, 2) for key, share in box.items()} | {"rectanglelabels": [label]}
        names = {"id": f"r{cell}", "from_name": "shapes", "to_name": "image", "type": "rectanglelabels"}
        result.append(names | {"original_width": WIDTH, "original_height": HEIGHT, "value": value})
    picture.quantize(8).save(file := io.BytesIO(), "png")
    image = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    return {"image": image, "result": result, "explanation": "Each shape gets one box that just holds it."}


SAMPLES: Final = {sample.name: sample for sample in (Sample("preference", preference), Sample("boxes", boxes))}
DEFAULT: Final = "preference"
