"""Made-up items with known answers, and a scripted worker who drives the Python API."""

import io
import json
import tomllib
from concurrent.futures import ThreadPoolExecutor

from gated import Project, export

RELATIONS = ["nationality", "place_of_birth", "lived_in", "place_of_death", "travel"]
PHRASES = {
    "is a citizen of": ["nationality"],
    "was born in": ["place_of_birth"],
    "lives in": ["lived_in"],
    "died in": ["place_of_death"],
    "visited": ["travel"],
    "wrote about": [],
}


class Clock:
    def __init__(self, now=1_800_000_000.0):
        self.now = now

    def __call__(self):
        return self.now


def item(number, phrase=None):
    phrase = phrase or list(PHRASES)[number % len(PHRASES)]
    person, place = f"Person{number}", f"Place{number}"
    text = f"{person} {phrase} {place}."
    return {
        "id": f"s{number}",
        "text": text,
        "subject": {"start": 0, "end": len(person), "type": "PERSON"},
        "object": {"start": text.index(place), "end": len(text) - 1, "type": "LOCATION"},
    }


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return path


def table(project, name):
    """Export a table and read it back."""
    file = io.StringIO()
    export(project, name, file)
    return [json.loads(line) for line in file.getvalue().split("\n") if line]


def answer_key(project):
    """Map the text of each gold and practice sentence to its relations."""
    pages = tomllib.loads(project.config.files["tutorial.toml"]).get("pages", [])
    practice = [project.config.template.parse_gold(row) for page in pages for row in page.get("practice", [])]
    return {record["text"]: record["relations"] for record in [*practice, *table(project, "gold")]}


def made_up_truth(text):
    return next(relations for phrase, relations in PHRASES.items() if phrase in text)


class Annotator:
    """Answers rightly, except where `errs(step)` is true. After a refusal, it gives the right answer."""

    def __init__(self, project, name, errs=lambda step: False):
        self.project, self.name, self.errs = project, name, errs
        self.key = answer_key(project)
        self.steps = []

    def next(self):
        return self.project.next_step(self.name)

    def is_known(self, step):
        return step.text in self.key

    def right(self, step):
        truth = self.key[step.text] if self.is_known(step) else made_up_truth(step.text)
        return [name for name in truth if name in step.options]

    def wrong(self, step):
        """Differ from the right answer in one relation."""
        return sorted(set(self.right(step)) ^ {step.options[0]})

    def do(self, step):
        self.steps.append(step)
        if isinstance(self.project.clock, Clock):
            self.project.clock.now += 10
        if step.kind == "page":
            assert self.project.answer(self.name, step.id, None).accepted
        elif not self.project.answer(
            self.name, step.id, (self.wrong if self.errs(step) else self.right)(step)
        ).accepted:
            assert self.project.answer(self.name, step.id, self.right(step)).accepted

    def run(self, until=lambda step: False):
        """Work until an end or a step for which `until` is true, and return that step."""
        while (step := self.next()).kind in ("page", "question") and not until(step):
            self.do(step)
        return step

    def work(self, count):
        """Go on until `count` more questions of batches are answered."""
        goal = len(self.batch_steps) + count
        return self.run(lambda step: in_batch(step) and len(self.batch_steps) == goal)

    @property
    def batch_steps(self):
        return [step for step in self.steps if in_batch(step)]


class Page(Annotator):
    """Works as the worker's page does: with a question held ahead, and answers that can be taken back.

    Where `slips(step)` is true, it first gives a wrong answer and takes that back. `waits` counts the answers to
    batches after which the next question was not the one in hand.
    """

    def __init__(self, project, name, errs=lambda step: False, slips=lambda step: False):
        super().__init__(project, name, errs)
        self.slips, self.line, self.waits = slips, None, 0

    def next(self):
        self.line = self.project.steps_in_line(self.name)
        if not self.line.now:
            self.line = self.project.confirm(self.name, self.line.provisional)
        return self.line.now

    def send(self, step, value):
        self.project.clock.now += 2
        reply = self.project.answer(self.name, step.id, value, seconds=2, provisional=True)
        self.line = self.project.steps_in_line(self.name)
        return reply

    def do(self, step):
        if not in_batch(step):
            super().do(step)
            return
        self.steps.append(step)
        if self.slips(step) and self.send(step, self.wrong(step)).accepted and self.line.provisional:
            self.line = self.project.take_back(self.name, step.id)
            assert self.line.now == step
        held = self.line.held
        assert self.send(step, (self.wrong if self.errs(step) else self.right)(step)).accepted
        self.waits += held is None or held != self.line.now


def in_batch(step):
    return step.progress.startswith("Batch")


def say_none_to_everything(folder, names):
    """Open the project afresh, as another process would, and work as several people at once."""

    def work(name):
        while (step := project.next_step(name)).kind in ("page", "question"):
            assert project.answer(name, step.id, [] if step.kind == "question" else None).accepted

    with Project.open(folder, durable=False) as project, ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(work, names))
