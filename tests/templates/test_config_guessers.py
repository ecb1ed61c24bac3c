"""The gate on configs where a guess often passes: two options that come with each item, and ratings."""

import random

import pytest
from support.crowd import write_jsonl

from gated.services.importing import ImportRequest, import_files
from gi_plugins.checking._baselines import baseline

OPTIONS = '<Choices name="c" toName="t" value="$options"/>'


def entry(kind, value):
    return [{"from_name": "c", "to_name": "t", "type": kind, "value": {kind: value}}]


def item(number):
    return {"id": str(number), "text": str(number), "options": [{"value": f"{word} {number}"} for word in "AB"]}


def pick(data, place):
    return entry("choices", [data["options"][place]["value"]])


@pytest.fixture
def with_gold(make_project, tmp_path):
    def make(control, right, items=0, seed=1):
        (file := tmp_path / "mine.xml").write_text(f'<View><Text name="t" value="$text"/>{control}</View>', "utf-8")
        project = make_project([*map(item, range(100, 100 + items))], "adaptive", "config", str(file), seed)
        gold = write_jsonl(tmp_path / "gold.jsonl", (item(n) | {"result": right(n)} for n in range(60)))
        import_files(project, "gold", ImportRequest([gold]))
        return project

    return make


@pytest.mark.parametrize(
    ("control", "right", "rate"),
    [
        (OPTIONS, lambda n: pick(item(n), n % 2), 0.5),
        ('<Rating name="c" toName="t"/>', lambda n: entry("rating", 1 + n % 5), 13 / 25),
        ('<Number name="c" toName="t" min="0" max="60"/>', lambda n: entry("number", n), 0.19),
    ],
)
def test_the_gate_knows_how_often_a_guess_passes(with_gold, control, right, rate):
    with with_gold(control, right).read() as tx:
        assert baseline(tx, tx.config.stages["result"]).blind_rate == pytest.approx(rate, abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_one_who_tosses_a_coin_between_an_items_own_options_is_stopped(with_gold, clock, seed):
    project, rng = with_gold(OPTIONS, lambda n: pick(item(n), n % 2), 400, seed), random.Random(seed)

    def work(name, place, most):
        for _ in range(most):
            if (step := project.next_step(name)).kind not in ("page", "question"):
                break
            clock.now += 10
            project.answer(name, step.id, None if step.kind == "page" else pick(step.data, place(step.data)))
        return step.kind

    for name in ("ann", "bob", "cy"):
        assert work(name, lambda data: int(data["text"]) % 2, 50) == "question"
    assert [work(name, lambda _: rng.randrange(2), 220) for name in ("g1", "g2", "g3")].count("stopped") >= 2
