"""The interface holds for answers unlike the built-in ones: matched boxes, and several controls in one answer."""

import json
import random

import pytest
from support.crowd import table

from gated import Alignment, AnswerError, Control, check_template
from task_templates.base import TextTemplate
from task_templates.controls import SingleChoice, Written

SIZE = 20
LABELS = 'labels = [{ name = "cat", definition = "A cat." }, { name = "dog", definition = "A dog." }]\n'


def box(x, y, label="cat"):
    return {"x": x, "y": y, "label": label}


def overlap(one, other):
    shared = max(0, SIZE - abs(one["x"] - other["x"])) * max(0, SIZE - abs(one["y"] - other["y"]))
    return shared / (2 * SIZE**2 - shared)


def mean_box(boxes, weights):
    drawn = [(one, weight) for one, weight in zip(boxes, weights, strict=True) if one]
    return {axis: round(sum(one[axis] * w for one, w in drawn) / sum(w for _, w in drawn)) for axis in "xy"}


class Squares(Control):
    """Labelled boxes of one size."""

    labelling_config = '<View><Image name="image" value="$text"/><RectangleLabels name="box" toName="image"/></View>'
    near_enough = 0.5
    multiple = allow_none = has_regions = True

    def clean(self, value, options, data):
        if not isinstance(value, list) or not all(isinstance(b, dict) and b.get("label") in options for b in value):
            raise AnswerError("Draw boxes.")
        return sorted(value, key=lambda one: (one["x"], one["y"]))

    def labels(self, answer):
        return frozenset(one["label"] for one in answer)

    def restrict(self, answer, options):
        return [one for one in answer if one["label"] in options]

    def nearness(self, one, other):
        best = [
            max((overlap(a, b) for b in theirs if a["label"] == b["label"]), default=0)
            for ours, theirs in ((one, other), (other, one))
            for a in ours
        ]
        return min(best, default=1)

    def matched(self, answers):
        rows = []
        for number, answer in enumerate(answers):
            for one in answer:
                free = (row for row in rows if not row[number] and any(b and overlap(one, b) > 0.3 for b in row))
                if not (row := next(free, None)):
                    rows.append(row := [None] * len(answers))
                row[number] = one
        return rows

    def align(self, answers):
        rows = self.matched(answers)
        labels = [[one and one["label"] for one in row] for row in rows]
        return Alignment(labels or [[None] * len(answers)], [mean_box(row, [1] * len(row)) for row in rows])

    def assemble(self, alignment, picked, answers, weights):
        kept = zip(self.matched(answers), picked, strict=False)
        return self.clean([mean_box(row, weights) | {"label": name} for row, name in kept if name], picked, {})

    def describe(self, answer, options, data):
        return f"{len(answer)} boxes"

    def guess(self, rng, options, data):
        return [box(rng.randrange(80), rng.randrange(80), rng.choice(options))]

    def vary(self, rng, right, options, data):
        return [one | {"x": one["x"] + rng.randint(-2, 2)} for one in right]

    def task_data(self, data, options):
        return data

    def to_result(self, answer, data):
        return [{"from_name": "box", "to_name": "image", "type": "rectanglelabels", "value": one} for one in answer]

    def from_result(self, result):
        return [part["value"] for part in result]


class Several(Control):
    """An answer that is Label Studio's result list, in which each control has entries of its own type."""

    def __init__(self, **controls):
        self.controls = controls
        self.judged = {name: control for name, control in controls.items() if control.has_right_answer}
        self.labelling_config = f"<View>{''.join(control.labelling_config for control in controls.values())}</View>"

    def part(self, result, name):
        return self.controls[name].from_result([entry for entry in result if entry["type"] == name])

    def joined(self, make):
        return [entry for name, one in self.controls.items() for entry in one.to_result(make(name, one), {})]

    def clean(self, value, options, data):
        try:
            return self.joined(lambda name, control: control.clean(self.part(value, name), options, data))
        except (TypeError, KeyError) as error:
            raise AnswerError("Answer every part.") from error

    def nearness(self, one, other):
        return min(control.nearness(self.part(one, n), self.part(other, n)) for n, control in self.judged.items())

    def agree(self, one, other):
        return all(control.agree(self.part(one, n), self.part(other, n)) for n, control in self.judged.items())

    def score(self, answer, expected, options):
        return {n: c.nearness(self.part(answer, n), self.part(expected, n)) for n, c in self.judged.items()}

    def passed(self, scores):
        return {name: score >= self.controls[name].near_enough for name, score in scores.items()}

    def merge(self, answers, weights):
        return self.joined(lambda name, control: control.merge([self.part(one, name) for one in answers], weights))

    def describe(self, answer, options, data):
        return ", ".join(c.describe(self.part(answer, name), options, data) for name, c in self.judged.items())

    def guess(self, rng, options, data):
        return self.joined(lambda _, control: control.guess(rng, options, data))

    def task_data(self, data, options):
        return {key: value for one in self.controls.values() for key, value in one.task_data(data, options).items()}

    def to_result(self, answer, data):
        return answer

    def from_result(self, result):
        return result


def squares(render):
    return Squares()


def several(render):
    from gated_example.stars import Stars

    return Several(choices=SingleChoice(render), rating=Stars(render), textarea=Written(render))


def template_of(make):
    class Own(TextTemplate):
        answer_field = "result"

        def control(self):
            return make(self.render)

        @classmethod
        def label_sets(cls):
            return []

        @classmethod
        def starter_files(cls, label_set):
            rng, shape = random.Random(0), make(str)
            answers = [shape.guess(rng, ["cat"], {}) for _ in range(15)]
            answers += [shape.guess(rng, ["dog"], {}) for _ in range(15)]
            gold = ({"text": f"Gold {n}", "result": one, "explanation": "So."} for n, one in enumerate(answers))
            return {"labels.toml": LABELS, "gold.jsonl": "\n".join(map(json.dumps, gold))}

        @classmethod
        def sample(cls, label_set):
            return [{"id": n, "text": f"Item {n}"} for n in range(10)]

    return Own


@pytest.mark.parametrize("make", [squares, several])
def test_they_conform(example, install, make):
    assert check_template(install(template_of(make))) is None


def test_boxes_that_are_a_little_apart_are_matched_and_merged(install, make_project):
    own = install(template_of(squares))
    project = make_project([{"text": "Two pets"}], "base", own, votes="adaptive", adaptive_votes__min_votes=3)
    for worker, shift in zip("abc", (-2, 0, 2), strict=True):
        answer = [box(10 + shift, 10), box(60, 60 - shift, "dog")]
        assert project.answer(worker, project.next_step(worker).id, answer).accepted
    assert [label["result"] for label in table(project, "labels")] == [[box(10, 10), box(60, 60, "dog")]]
