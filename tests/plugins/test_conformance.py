"""The conformance check passes sound templates and controls, and names what is wrong with others."""

import json
from collections import Counter
from html import escape

import pytest
from support.crowd import table

from gated import (
    AnswerError,
    Consensus,
    Option,
    PluginError,
    Shape,
    Stage,
    Template,
    check_control,
    check_template,
    installed,
)
from task_templates.controls import MultipleChoice, SingleChoice, Spans, Written

DATA = {"text": "A fine soup."}
OPTIONS = [Option(name, name.title()) for name in ("good", "hot", "cheap")]
POINTS = tuple(Option(str(n), f"{n} stars") for n in range(1, 6))


def render(data):
    return escape(data["text"])


class NineMethods(Shape):
    """A shape as the first release had them written. `wrap` makes an answer of a number from 1 to 5."""

    kind = "single"
    labelling_config = '<View><Text name="text" value="$text"/><Rating name="stars" toName="text"/></View>'

    def __init__(self, wrap):
        self.answers = [wrap(n) for n in range(1, 6)]

    def number(self, answer):
        return self.answers.index(answer) + 1

    def clean(self, value, options, data):
        if value not in self.answers:
            raise AnswerError("Give from 1 to 5 stars.")
        return self.answers[self.answers.index(value)]

    def labels(self, answer):
        return frozenset([str(self.number(answer))])

    def restrict(self, answer, options):
        return answer

    def score(self, answer, expected, options):
        return {"stars": abs(self.number(answer) - self.number(expected)) <= 1}

    def consensus(self, answers, needed):
        number, count = Counter(map(self.number, answers)).most_common(1)[0]
        return Consensus(self.answers[number - 1], count / len(answers), [] if count >= needed else ["stars"])

    def describe(self, answer, options, data):
        return f"{self.number(answer)} stars"

    def task_data(self, data, options):
        return {"text": data["text"]}

    def to_result(self, answer, data):
        return [{"from_name": "stars", "to_name": "text", "type": "rating", "value": {"rating": self.number(answer)}}]

    def from_result(self, result):
        return self.answers[result[0]["value"]["rating"] - 1]


def released_template(wrap, options=POINTS):
    class Own(Template):
        answer_field = "stars"

        def __init__(self, settings, files):
            super().__init__(settings, files)
            self.stages = [Stage("rate", "Rating", NineMethods(wrap), options)]

        @classmethod
        def starter_files(cls, label_set):
            gold = ({"text": f"Gold {n}", "stars": wrap(n % 5 + 1), "explanation": "So."} for n in range(40))
            return {"labels.toml": "", "tutorial.toml": "", "gold.jsonl": "\n".join(map(json.dumps, gold))}

        @classmethod
        def sample(cls, label_set):
            return [{"id": n, "text": f"Review {n}"} for n in range(10)]

        def parse(self, fields):
            return dict(fields)

        def content(self, record):
            return {"text": record["text"]}

    return Own


@pytest.mark.parametrize("name", installed("templates"))
def test_our_templates_conform(gated, name):
    assert gated("check-template", name).output.endswith(f"The template {name} conforms.\n")


@pytest.mark.parametrize("shape", [SingleChoice(render), MultipleChoice(render), Spans(), Written(render)], ids=type)
def test_our_controls_conform(shape):
    assert check_control(shape, DATA, OPTIONS) is None


@pytest.mark.parametrize(
    ("wrap", "options"),
    [(int, POINTS), (lambda n: n - 1, ()), (str, POINTS), (lambda n: [str(n)], POINTS), (lambda n: {"n": n / 2}, ())],
    ids=["integers", "from zero", "strings", "lists", "objects"],
)
def test_a_shape_of_the_first_release_works_whatever_its_answers(install, wrap, options):
    assert check_template(install(released_template(wrap, options))) is None


@pytest.mark.parametrize("votes", [3, "adaptive"])
def test_integer_answers_come_out_as_integer_labels(install, make_project, gated, tmp_path, votes):
    items = [{"id": n, "text": f"Review {n}"} for n in range(1, 6)]
    project = make_project(items, "base", install(released_template(int)), votes=votes, aggregation__method="auto")
    for worker in "abcdef":
        while (step := project.next_step(worker)).kind == "question":
            assert project.answer(worker, step.id, int(step.text[-1])).accepted
    assert [label["stars"] for label in table(project, "labels")] == [1, 2, 3, 4, 5]
    assert json.loads(gated("metrics", project.path, "--json").output)["mean_pairwise_agreement"] == 1


def test_a_crash_at_export_is_found_and_placed(install, gated):
    class Broken(released_template(int)):
        def keeps(self, labelled):
            return len(labelled["stars"]) > 0

    message = gated("check-template", install(Broken), fails=True).output
    assert "gated export labels --format jsonl: TypeError" in message
    assert "in keeps (" in message


@pytest.mark.parametrize(
    ("method", "wrong", "words"),
    [
        ("nearness", lambda *_: 2, "not from 0 to 1"),
        ("merge", lambda self, answers, weights: answers[0], "nearly all weight"),
        ("from_result", lambda *_: ["good"], "does not give back"),
        (
            "clean",
            lambda self, value, *rest: SingleChoice.clean(self, list(value), *rest),
            "Checking answers: TypeError",
        ),
        ("task_data", lambda self, data, _: {"html": data["text"], "options": []}, "without being escaped"),
        ("task_data", lambda *_: {"html": ""}, "does not fill .options"),
        ("to_cell", lambda *_: "good", "is not read back"),
    ],
)
def test_a_fault_of_a_control_is_named(method, wrong, words):
    with pytest.raises(PluginError, match=words):
        check_control(type("Faulty", (SingleChoice,), {method: wrong})(render), DATA, OPTIONS)
