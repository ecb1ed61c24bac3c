"""Scripted workers for templates whose answers are lists of labels. They know the gold and the items' truth."""

import json
import tempfile
import tomllib
from pathlib import Path

from support.crowd import Clock


def question_key(data):
    return data["text"], *(data[role]["start"] for role in ("subject", "object") if role in data)


class Knowing:
    """`truths` are items with their answers. One with a `true_cluster` is `wrong_type` in any other."""

    def __init__(self, project, truths=()):
        self.project, self.template = project, project.config.template
        pages = tomllib.loads(project.config.files["tutorial.toml"]).get("pages", [])
        gold = [json.loads(line) for line in (project.path / "gold.jsonl").read_text("utf-8").splitlines()]
        taught = [*gold, *(row for page in pages for row in page.get("practice", []))]
        self.gold = {question_key(record): record for record in map(self.template.parse_gold, taught)}
        with tempfile.TemporaryDirectory() as folder:  # truths may be in any format that the template reads
            (file := Path(folder, "truths.jsonl")).write_text("".join(f"{json.dumps(row)}\n" for row in truths))
            rows = [row.fields for row in self.template.read(file, {})] if file.stat().st_size else []
        self.items = {question_key(record): record for record in map(self.template.parse, rows)}
        self.asked = []

    def is_work(self, step):
        return step.kind == "question" and question_key(step.data) not in self.gold

    def right(self, step):
        truth = (self.items if self.is_work(step) else self.gold)[question_key(step.data)]
        if truth.get("true_cluster") not in (None, step.stage.split("/")[0]):
            return ["wrong_type"]
        return [name for name in truth[self.template.answer_field] if name in step.options]

    def wrong(self, step):
        return [next(name for name in step.options if name not in self.right(step))]

    def run(self, name, says=None, until=lambda step: False):
        """Work until an end or a step for which `until` is true. Where `says(step)` is None, answer rightly."""
        while (step := self.project.next_step(name)).kind in ("page", "question") and not until(step):
            if isinstance(self.project.clock, Clock):
                self.project.clock.now += 10
            if step.kind == "page":
                assert self.project.answer(name, step.id, None).accepted
                continue
            self.asked.append((name, step))
            if says is None or (value := says(step)) is None:
                assert self.project.answer(name, step.id, self.right(step)).accepted
            elif not self.project.answer(name, step.id, value).accepted:
                expected = self.project.answer(name, step.id, value).expected  # a second try may come before it
                assert self.project.answer(name, step.id, expected).accepted
        return step

    def finish(self, names=("a", "b"), says=None):
        """Let the workers take turns until none of them has anything to do."""
        before = None
        while before != len(self.asked):
            before = len(self.asked)
            for name in names:
                self.run(name, says)

    def vote(self, name, value):
        """Give this answer to the worker's next item, and return its step."""
        step = self.run(name, until=self.is_work)
        assert self.project.answer(name, step.id, value).accepted
        return step

    @property
    def work(self):
        return [step for _, step in self.asked if self.is_work(step)]
