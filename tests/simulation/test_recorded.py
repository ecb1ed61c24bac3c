import json
import random

import pytest

from gated import create_project
from gi_plugins.replay.crowd_fitting import fit_crowd

LABELS = ["cat", "dog, big", "émeu"]


@pytest.fixture
def tables(tmp_path):
    """300 items with 7 votes each, from 12 workers who are 90% right and 4 who guess."""
    rng = random.Random(0)
    truth = {f"i{n}": rng.choice(LABELS) for n in range(300)}
    rows = [
        f'{item},w{worker},"{label if worker < 12 and rng.random() < 0.85 else rng.choice(LABELS)}"\n'
        for item, label in truth.items()
        for worker in rng.sample(range(16), 7)
    ]
    (tmp_path / "votes.csv").write_text("item,worker,label\n" + "".join(rows), "utf-8")
    (tmp_path / "truth.csv").write_text("item,label\n" + "".join(f'{k},"{v}"\n' for k, v in truth.items()), "utf-8")
    return tmp_path / "votes.csv", tmp_path / "truth.csv"


@pytest.fixture
def replay(tmp_path, gated):
    def run(votes, truth, /, **settings):
        folder = tmp_path / f"project{len(list(tmp_path.iterdir()))}"
        create_project(folder, settings=settings)
        return json.loads(gated("simulate", folder, "--replay", votes, "--truth", truth, "--json").stdout)

    return run


def test_adaptive_votes_come_near_a_majority_of_five_for_half_the_price(tables, replay):
    found = replay(*tables)
    assert found["votes_per_item"] < 2.6
    assert found["accuracy"] > found["majority_accuracy"] - 0.03


def test_a_fixed_number_of_votes_is_what_is_bought(tables, replay):
    assert replay(*tables, votes=3)["votes_per_item"] == 3
    assert replay(*tables, votes=20)["votes_per_item"] == 7


def test_the_truth_only_scores(tables, replay, tmp_path):
    (tmp_path / "other.csv").write_text("item,label\ni1,unheard of\ni2,unheard of\n")
    right, wrong = replay(*tables), replay(tables[0], tmp_path / "other.csv")
    assert (wrong["votes_per_item"], wrong["accuracy"]) == (right["votes_per_item"], 0)


def test_questions_and_several_choices_are_replayed(replay, tmp_path):
    answers = {("1", "q"): "a|b", ("1", "r"): "none", ("2", "q"): "b"}
    rows = [f"{item},{question},w{n},{label}\n" for (item, question), label in answers.items() for n in range(4)]
    (tmp_path / "v.csv").write_text("item,question,worker,label\n" + "".join(rows))
    (tmp_path / "t.csv").write_text("item,question,label\n1,q,b|a\n1,r,none\n2,q,a\n")
    assert replay(tmp_path / "v.csv", tmp_path / "t.csv")["accuracy"] == pytest.approx(2 / 3)


def test_a_truth_for_other_items_or_none_is_refused(tables, gated, tmp_path):
    create_project(tmp_path / "p")
    (tmp_path / "other.csv").write_text("item,label\nx,cat\n")
    start = ("simulate", tmp_path / "p", "--replay", tables[0])
    assert "names none of the items" in gated(*start, "--truth", tmp_path / "other.csv", fails=True).output
    assert "needs --truth" in gated(*start, fails=True).output


@pytest.mark.parametrize("with_truth", [True, False])
def test_a_fitted_crowd_is_like_the_one_that_voted(tables, with_truth):
    crowd = fit_crowd(tables[0], tables[1] if with_truth else None)
    assert crowd.shares["spammer"] == 0.25
    assert crowd.shares["careful"] > 0.6
    assert sum(crowd.careful) / 2 == pytest.approx(0.9, abs=0.03)
    assert sum(crowd.stays) / 2 == pytest.approx(131, abs=2)
