"""The alternative annotator test, and what `gated metrics` says of models and of shared errors."""

import json
import operator
import random

import pytest
from scipy.stats import ttest_1samp
from support.crowd import RELATIONS, item, write_jsonl

from gi_plugins.voters.alt_test import _p_value, alt_test

ACCURACIES = {"ann": 0.8, "bob": 0.8, "cy": 0.8, "good": 0.95, "poor": 0.4}


def votes(labels, accuracies=ACCURACIES, items=120):
    rng = random.Random(1)
    for number in range(items):
        truth = rng.choice(labels)
        for voter, accuracy in accuracies.items():
            yield f"s{number}", voter, truth if rng.random() < accuracy else rng.choice(labels)


def as_csv(path, rows):
    kinds = {"good": "model", "poor": "model"}
    lines = (f"{key},{voter},{kinds.get(voter, 'person')},{label}\n" for key, voter, label in rows)
    path.write_text("item,worker,kind,label\n" + "".join(lines))
    return path


def test_a_worked_example():
    """The model always sides with Ann and Bob. It draws with them, and beats Cy."""
    given = {"ann": "a", "bob": "a", "cy": "b", "bot": "a", "other": "b"}
    rows = [(number, voter, label) for number in range(30) for voter, label in given.items()]
    bot, other = alt_test(rows, {"bot", "other"}, operator.eq)
    assert (bot["winning_rate"], bot["advantage"], bot["people"]) == (1, 1, 3)
    assert alt_test(rows, {"bot", "other"}, operator.eq, epsilon=0)[0]["winning_rate"] == 1 / 3
    assert other["advantage"] == 1
    assert "It needs 2 people" in alt_test(rows[:-5], {"bot", "other"}, operator.eq)[0]["why"]


def test_the_p_value_is_scipys():
    leads = random.Random(0).choices([-1, 0, 1], k=50)
    assert _p_value(leads, 0.1) == pytest.approx(ttest_1samp(leads, 0.1, alternative="less").pvalue)


@pytest.mark.parametrize(("labels", "score"), [("abc", "agreement"), ("12345", "RMSE")])
def test_metrics_tests_the_models_that_a_file_marks(gated, tmp_path, labels, score):
    path = as_csv(tmp_path / "votes.csv", votes(labels))
    found = json.loads(gated("metrics", path, "--json", "--epsilon", 0.2).output)["alt_test"]
    assert [(one["model"], one["passes"], one["score"], one["epsilon"]) for one in found] == [
        ("good", True, score, 0.2),
        ("poor", False, score, 0.2),
    ]
    assert "test for cy: it" in gated("metrics", path, "--model", "cy").output
    assert "no voter" in gated("metrics", path, "--model", "dee", fails=True).output


def test_metrics_tests_a_projects_models(make_project, gated, tmp_path):
    project, rows = make_project(list(map(item, range(60))), "base", votes=4), list(votes(RELATIONS, items=60))
    people = [{"item": key, "worker": voter, "label": label} for key, voter, label in rows if len(voter) < 4]
    gated("import", project.path, "answers", write_jsonl(tmp_path / "people.jsonl", people))
    predicted = [{"id": key, "relations": [label]} for key, voter, label in rows if voter == "poor"]
    gated("import", project.path, "predictions", write_jsonl(tmp_path / "poor.jsonl", predicted), "--voter", "poor")
    assert "test for poor on relations: it fails" in gated("metrics", project.path).output


def test_metrics_names_the_workers_who_share_a_chatbot(gated, tmp_path):
    rows = list(votes("abc", {"bot": 0.75, "ann": 0.85, "bob": 0.85, "cy": 0.85, "dee": 0.85}, 200))
    rows += [(key, copy, label) for key, voter, label in rows if voter == "bot" for copy in ("bot2", "bot3")]
    assert "one chatbot: bot, bot2, bot3." in gated("metrics", as_csv(tmp_path / "votes.csv", rows)).output
