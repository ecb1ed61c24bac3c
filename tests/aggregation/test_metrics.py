import ast

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support
from support.votes import as_report, crowdtruth_scores, made_up

from gated import InputError
from gi_plugins.votes import aggregate, metrics, read_votes
from gi_plugins.votes.agreement import agreement
from gi_plugins.votes.crowdtruth import measure

WORKER_SCORES = {"wqs": "worker_quality", "wwa": "worker_worker_agreement", "wsa": "worker_unit_agreement"}


def only(votes, **options):
    (question,) = metrics(votes, **options)["questions"]
    return question


def values(figures):
    return {name: figure["value"] for name, figure in figures.items()}


def test_fleiss_kappa_of_the_textbook_table():
    counts = [[0, 0, 0, 0, 14], [0, 2, 6, 4, 2], [0, 0, 3, 5, 6], [0, 3, 9, 2, 0], [2, 2, 8, 1, 1]]
    counts += [[7, 7, 0, 0, 0], [3, 2, 6, 3, 0], [2, 5, 3, 2, 2], [6, 5, 2, 1, 0], [0, 2, 2, 3, 7]]
    rows = [(n, *vote) for n, row in enumerate(counts) for vote in enumerate(np.repeat(range(5), row).tolist())]
    found = values(only(rows)["agreement"])
    assert (found["pairwise"], found["fleiss_kappa"]) == pytest.approx((0.378, 0.210), abs=0.001)


def test_krippendorffs_own_example_with_missing_votes():
    coders = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    rows = [(n, coder, label) for coder, row in enumerate(coders) for n, label in enumerate(row) if label != "."]
    assert only(rows)["agreement"]["krippendorff_alpha"]["value"] == pytest.approx(0.743, abs=0.001)


def test_cohens_kappa_is_scikit_learns_for_two_workers_and_for_each_pair():
    votes, _ = made_up(80, 3, 3)
    said = [votes.filter(worker=n)["label"] for n in range(3)]
    two = pl.concat(
        [votes.filter(pl.col("worker") < 2), pl.DataFrame({"item": 99, "worker": 0, "label": 0}, votes.schema)]
    )
    assert only(two)["agreement"]["cohen_kappa"]["value"] == pytest.approx(cohen_kappa_score(*said[:2]))
    pairs = {tuple(pair["workers"]): pair["cohen_kappa"]["value"] for pair in only(votes)["pairs"]}
    assert pairs == pytest.approx({(a, b): cohen_kappa_score(said[a], said[b]) for a, b in [(0, 1), (0, 2), (1, 2)]})


def test_intervals_cover_the_population_figure():
    def measured(items, seed):
        return agreement(read_votes(made_up(items, 3, 3, accuracy=(0.85, 0.85), seed=seed)[0]).questions[0].votes)

    truth, samples = values(measured(40_000, 0)), [measured(60, seed) for seed in range(1, 121)]
    for name, value in truth.items():
        assert 0.9 <= np.mean([one[name]["low"] <= value <= one[name]["high"] for one in samples]) < 1


def test_an_undefined_figure_says_why():
    lone = only([(1, "a", "x"), (2, "b", "y")])
    assert {figure["why"] for figure in lone["agreement"].values()} == {"No item has two votes."}
    assert lone["crowdtruth"]["worker_quality"] == {"a": None, "b": None}
    same = only([(n, worker, "x") for n in range(3) for worker in "ab"])["agreement"]
    assert same["pairwise"]["value"] == 1 > same["pairwise"]["low"]
    assert same["fleiss_kappa"]["value"] is None and "Every vote is the same" in same["fleiss_kappa"]["why"]


def test_agreement_is_given_for_each_of_several_choices():
    labels = only([(1, "a", "x|y"), (1, "b", "x"), (2, "a", "none"), (2, "b", "none")])["labels"]
    assert {name: one["agreement"]["pairwise"]["value"] for name, one in labels.items()} == {
        "none": 1,
        "x": 1,
        "y": 0.5,
    }


def test_scores_against_an_expert_are_scikit_learns():
    votes, truth = made_up(200)
    found = metrics(votes, expert=dict(enumerate(truth.tolist())), method="majority")["expert"]
    labels = aggregate(votes, "majority")["label"]
    for name, each, macro in zip(
        ("precision", "recall", "f1"),
        precision_recall_fscore_support(truth, labels),
        precision_recall_fscore_support(truth, labels, average="macro"),
        strict=False,
    ):
        assert [one[name] for one in found["labels"].values()] == pytest.approx(each)
        assert found["macro"][name] == pytest.approx(macro)


def test_gold_is_not_scored_against_the_expert():
    found = metrics([(1, "a", "x"), (2, "a", "x")], gold={1: "y"}, expert={1: "y", 2: "y"})["expert"]
    assert (found["items"], found["accuracy"]) == (1, 0)


def test_too_many_pairs_of_workers_are_refused_at_once():
    with pytest.raises(InputError, match="pairs of votes"):
        metrics([(1, worker, worker % 2) for worker in range(20_000)])


def test_yes_no_questions_are_scored_on_their_yes(write):
    votes = write("item,question,worker,label\n1,born,a,yes\n1,died,a,no\n2,born,a,yes\n2,died,a,no\n")
    truth = write("item,question,label\n1,born,yes\n1,died,yes\n2,born,no\n2,died,no\n3,born,no\n", "truth.csv")
    found = metrics(votes, expert=truth)["expert"]
    assert found["labels"] == {
        "born": {"precision": 0.5, "recall": 1, "f1": 2 / 3, "support": 1},
        "died": {"precision": None, "recall": 0, "f1": 0, "support": 1, "why": "The crowd never gave it."},
    }
    assert (found["items"], found["without_label"], found["macro"]["f1"]) == (4, 1, 1 / 3)
    with pytest.raises(InputError, match="shares no item"):
        metrics(votes, expert={"1": "yes"})


def test_three_plain_columns_give_every_crowdtruth_score(write):
    scores = only(write("item,worker,label\n1,a,x\n1,b,x\n1,c,y\n2,a,y\n2,b,y\n2,c,y\n"))["crowdtruth"]
    assert scores["unit_quality"]["2"] == pytest.approx(1) and scores["unit_quality"]["1"] < 1
    assert scores["worker_quality"]["c"] < scores["worker_quality"]["a"]
    assert scores["annotation_quality"].keys() == {"x", "y"}
    assert scores["unit_annotation_scores"]["1"]["x"] > 2 / 3


@pytest.mark.parametrize("task", ["binary", "multiple"])
def test_crowdtruth_matches_the_published_scores(data, task):
    folder = data / "relations" / "crowdtruth-reference" / task
    scores, question = only(folder / "votes.csv")["crowdtruth"], read_votes(folder / "votes.csv").questions[0]
    units, workers, labels = (
        pl.read_csv(folder / f"expected_{name}.csv", schema_overrides={"unit": pl.String, "annotation": pl.String})
        for name in ("units", "workers", "annotations")
    )
    assert scores["unit_quality"] == pytest.approx(dict(units.select("unit", "uqs").rows()), abs=1e-9)
    for theirs, ours in WORKER_SCORES.items():
        assert scores[ours] == pytest.approx(dict(workers.select("worker", theirs).rows()), abs=1e-7)
    for name, quality in labels.select("annotation", "aqs").rows():
        assert scores["annotation_quality"].get(name, 0) == pytest.approx(quality, abs=1e-7)
    for unit, text in units.select("unit", "unit_annotation_score").rows():
        expected = {name: score for name, score in ast.literal_eval(text[8:-1]).items() if score}
        assert {
            name: score for name, score in scores["unit_annotation_scores"][unit].items() if score
        } == pytest.approx(expected, abs=1e-7)
    assert measure(question.votes, rounds=1).unit == pytest.approx(units.sort("unit")["uqs_initial"].to_list())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("is_open", [False, True])
def test_crowdtruth_matches_the_package(tmp_path, is_open):
    pytest.importorskip("crowdtruth")
    votes, other = made_up(25, 4, 9, labels=4)[0], made_up(25, 4, 9, labels=4, seed=1)[0]["label"]
    label = (
        pl.when(other > pl.col("label") + 1)
        .then(pl.format("c{}|c{}", "label", other))
        .otherwise(pl.format("c{}", "label"))
    )
    path = as_report(votes.with_columns(label=label).head(-3), tmp_path / "report.csv")
    theirs = crowdtruth_scores(path, None if is_open else [f"c{n}" for n in range(4)])
    ours = only(path, is_open=is_open)["crowdtruth"]

    def named(table, column):
        return pytest.approx({str(key): value for key, value in theirs[table][column].items()}, abs=1e-7)

    assert ours["unit_quality"].pop("24") is None
    assert ours["unit_quality"] == named("units", "uqs")
    for column, name in WORKER_SCORES.items():
        assert ours[name] == named("workers", column)
    assert ours["annotation_quality"] == ({} if is_open else named("annotations", "aqs"))
    soft = aggregate(path, "crowdtruth", soft=True, is_open=is_open)["soft_label"]
    for item, expected in theirs["units"]["unit_annotation_score"].items():
        assert soft[item] == pytest.approx(dict(expected), abs=1e-4)


def test_the_papers_own_votes_agree_as_it_says(data):
    report = metrics(data / "relations" / "gated-instruction" / "votes.csv")
    assert sum(question["votes"] for question in report["questions"]) == 180_320
    assert round(report["mean_pairwise_agreement"], 2) == 0.88
