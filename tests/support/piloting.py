"""Made-up shop reviews with known answers, and experts who answer a pilot through `Project`."""

import csv
import itertools
import random
import tomllib

THINGS = [
    "kettle",
    "lamp",
    "backpack",
    "blender",
    "desk",
    "tent",
    "speaker",
    "jacket",
    "pan",
    "chair",
    "drill",
    "clock",
]
REMARKS = {
    "positive": [
        "I love this {}, it has not let me down once.",
        "Great {} for the money, and it came early.",
        "Bought a second {} for my father, who is delighted.",
        "The {} feels sturdy and looks better than in the photos.",
        "Best {} I have owned. Highly recommended.",
    ],
    "negative": [
        "The {} broke after two days and nobody answers my mails.",
        "Cheap plastic. This {} went straight back.",
        "I regret ordering the {}: it smells and it wobbles.",
        "Terrible {}, a waste of money.",
    ],
    "neutral": ["The {} arrived on Tuesday in a brown box.", "Does the {} come in other colours?"],
}
MIXED = "The {} works well enough, but the manual is useless."
OPENINGS = ["", "Update: ", "Second order. ", "From Leeds: "]
LABELS = list(REMARKS)


def reviews(seed=0):
    """Give rows of `id`, `text` and the `truth`. Experts differ on those that are `mixed`."""
    remarks = [(label, remark) for label, own in REMARKS.items() for remark in own] + [("mixed", MIXED)]
    rows = [
        (start + remark.format(thing), label)
        for (label, remark), thing, start in itertools.product(remarks, THINGS, OPENINGS)
    ]
    random.Random(seed).shuffle(rows)
    return [{"id": f"r{number}", "text": text, "truth": label} for number, (text, label) in enumerate(rows, 1)]


TRUTH = {row["text"]: row["truth"] for row in reviews()}


def write_reviews(path, count=None, column="text"):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("id", column), *((row["id"], row["text"]) for row in reviews()[:count])])
    return path


def opinion(name, text):
    """Answer as one of the experts. Only `cy` reads a mixed review as a complaint."""
    return [TRUTH[text] if TRUTH[text] != "mixed" else "negative" if name == "cy" else "neutral"]


def answer_all(project, name, answer=None, most=1000):
    """Answer until nothing more is needed, and give the steps."""
    steps = []
    while len(steps) < most and (step := project.next_step(name)).kind == "question":
        reply = project.answer(name, step.id, answer(step) if answer else opinion(name, step.text))
        assert reply.accepted, reply
        steps.append(step)
    return steps


def practice(project):
    pages = tomllib.loads(project.config.files["tutorial.toml"]).get("pages", [])
    return [row for page in pages for row in page.get("practice", [])]
