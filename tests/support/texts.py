"""Made-up texts whose cue word decides their label, and whose capitalised words are names."""

import random
import re

CUES = {"sport": "goal match coach", "money": "bank price tax", "health": "nurse fever pill"}
NAMES = {"person": "Mr", "place": "in"}


def _filler(rng):
    return " ".join(f"w{rng.randrange(200)}" for _ in range(rng.randint(1, 4)))


def topical(number):
    rng = random.Random(number)
    cue = rng.choice(" ".join(CUES.values()).split())
    return {"id": f"t{number}", "text": f"{_filler(rng)} {cue} {_filler(rng)} n{number}"}


def topic_of(text):
    return [name for name, cues in CUES.items() if set(cues.split()) & set(text.split())]


def naming(number):
    rng = random.Random(number)

    def name():
        return " ".join(f"N{rng.randrange(999)}" for _ in range(rng.randint(1, 2)))

    parts = [f"{rng.choice(list(NAMES.values()))} {name()} {_filler(rng)}" for _ in range(rng.randint(0, 2))]
    return {"id": f"t{number}", "text": " ".join([_filler(rng), *parts, f"n{number}"])}


def spans_of(text):
    labels = {cue: label for label, cue in NAMES.items()}
    found = re.finditer(r"(Mr|in) (N\d+(?: N\d+)?)", text)
    return [{"start": one.start(2), "end": one.end(2), "label": labels[one[1]]} for one in found]


def with_labels(numbers):
    return [record | {"labels": topic_of(record["text"])} for record in map(topical, numbers)]


def with_spans(numbers):
    return [record | {"spans": spans_of(record["text"])} for record in map(naming, numbers)]
