import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.votes import made_up

from gated import InputError, installed, load
from gi_plugins.votes import aggregate, read_known, read_votes

METHODS = installed("aggregators")
MODELS = ["auto", "dawid-skene", "mace", "bwa", "ebcc"]
each_method = pytest.mark.parametrize("method", METHODS)


def tables(labels):
    return st.lists(st.tuples(st.sampled_from("ijkl"), st.sampled_from("uvwx"), st.sampled_from(labels)), min_size=1)


def by_item(labels):
    return {row["item"]: row for row in labels.iter_rows(named=True)}


def accuracy(labels, truth):
    return (labels["label"].to_numpy() == truth).mean()


@each_method
@settings(max_examples=12)
@given(rows=tables("abc") | tables(["a", "b|a", "a|b|c", "none"]), shuffler=st.randoms())
def test_any_table_gives_sound_rows_whatever_its_order(method, rows, shuffler):
    labels = aggregate(rows, method)
    assert labels.equals(aggregate(shuffler.sample(rows, len(rows)), method))
    assert labels["item"].to_list() == sorted({row[0] for row in rows})
    assert labels["confidence"].is_between(0, 1 + 1e-9).all()


@each_method
@pytest.mark.parametrize("first, second", ["AB", "BA", ("A|B", "A")])
def test_two_votes_that_differ_are_a_tie(method, first, second):
    assert aggregate([("i", "w1", first), ("i", "w2", second)], method)["tie"].to_list() == [True]


@pytest.mark.parametrize("method", MODELS)
def test_the_commoner_label_does_not_win_a_tie(method):
    agreed = [(n, worker, "A" if n % 8 else "B") for n in range(80) for worker in ("w1", "w2")]
    labels = aggregate([*agreed, (80, "w1", "A"), (80, "w2", "B"), (81, "w1", "B"), (81, "w2", "A")], method)
    assert labels.filter("tie")["item"].to_list() == [80, 81]


def test_a_proven_worker_breaks_a_split():
    rows = [(n, worker, "AB"[n % 2]) for n in range(60) for worker in ("good", "fair", "sound")]
    rows += [(n, "careless", "AB"[n // 2 % 2]) for n in range(60)] + [(60, "good", "B"), (60, "careless", "A")]
    last = by_item(aggregate(rows))[60]
    assert (last["label"], last["tie"]) == ("B", False)


@each_method
def test_one_worker_has_one_vote(method):
    rows = [("i", "eager", "A")] * 5 + [("i", "w2", "B"), ("i", "w3", "B")]
    assert aggregate(rows, method).equals(aggregate(rows[4:], method))


def test_a_worker_who_contradicts_themself_has_no_vote():
    rows = [("i", "w1", "A"), ("i", "w1", "B"), ("j", "w1", "A"), ("j", "w1", "B"), ("j", "w2", "B")]
    table = read_votes(rows)
    assert aggregate(table, "majority").rows() == [("i", None, 0, True), ("j", "B", 1, False)]
    assert "4 repeated votes" in table.notes[0]


def test_majority_and_unanimous():
    said = {"all": "AAA", "most": "ABA", "one": "B"}
    rows = [(item, n, label) for item, labels in said.items() for n, label in enumerate(labels)]
    assert aggregate(rows, "majority").rows() == [
        ("all", "A", 1, False),
        ("one", "B", 1, False),
        ("most", "A", 2 / 3, False),
    ]
    assert aggregate(rows, "unanimous")["label"].to_list() == ["A", None, None]


@pytest.mark.parametrize("method", [*MODELS, "crowdtruth"])
def test_models_beat_majority_on_workers_of_varied_skill(method):
    votes, truth = made_up(1500, accuracy=(0.25, 0.95))
    assert accuracy(aggregate(votes, method), truth) > accuracy(aggregate(votes, "majority"), truth) + 0.01


@pytest.mark.parametrize("labels, per_item", [(2, 3), (4, 5), (10, 3)])
def test_confidence_is_calibrated(labels, per_item):
    votes, truth = made_up(3000, per_item, labels=labels, seed=labels)
    found = aggregate(votes).with_columns(right=pl.col("label") == truth)
    gaps = found.group_by((pl.col("confidence") * 5).floor()).agg(gap=(pl.col("confidence") - pl.col("right")).sum())
    assert gaps["gap"].abs().sum() / len(truth) < 0.05


@pytest.mark.parametrize("method", MODELS)
def test_gold_lets_a_good_minority_win(method):
    truth = np.arange(200) % 2
    rows = [(n, worker, int(truth[n] ^ (worker > 1))) for n in range(200) for worker in range(5)]
    assert accuracy(aggregate(rows, method), truth) == 0
    assert accuracy(aggregate(rows, method, gold={n: n % 2 for n in range(10)}), truth) == 1


def test_gold_that_nobody_gave_is_still_the_label():
    assert aggregate([("i", "w1", "A"), ("i", "w2", "B")], gold={"i": "C", "other": "A"}).rows() == [
        ("i", "C", 1, False)
    ]


def test_lone_votes_are_not_made_certain_by_their_number():
    labels = aggregate([(n, n % 3, "AB"[n % 2]) for n in range(600)])
    assert labels["label"].to_list() == ["A", "B"] * 300
    assert labels["confidence"].max() < 0.85


def test_many_votes_that_agree_stay_sure():
    votes, _ = made_up(40, 200, 200, labels=2, accuracy=(0.8, 0.95))
    assert aggregate(votes)["confidence"].min() > 0.95


@each_method
def test_each_of_several_choices_is_decided(method):
    said = {"both": ["a|b", "b|a", "a | b"], "neither": ["none", "none", ""], "one": ["c"] * 3}
    labels = by_item(aggregate([(item, n, label) for item, own in said.items() for n, label in enumerate(own)], method))
    assert {item: row["label"] for item, row in labels.items()} == {"both": "a|b", "neither": "none", "one": "c"}


def test_questions_are_kept_apart():
    votes = {"item": [1] * 4, "question": ["size", "colour"] * 2, "worker": [1, 1, 2, 2], "label": ["big", "red"] * 2}
    labels = aggregate(votes, soft=True)
    assert labels.select("item", "question", "label").rows() == [(1, "colour", "red"), (1, "size", "big")]
    assert labels["soft_label"].to_list() == [{"red": 1}, {"big": 1}]


@pytest.mark.parametrize("method", ["auto", "majority", "crowdtruth"])
@pytest.mark.parametrize("extra", ["", "|also"])
def test_written_labels_need_no_wide_table(method, extra):
    rows = [(n, worker, f"word{n}{extra}" if worker else f"slip{n}") for n in range(8000) for worker in range(3)]
    labels = aggregate(rows, method, gold={0: "known"})
    assert labels["label"].to_list() == ["known", *(("also|" if extra else "") + f"word{n}" for n in range(1, 8000))]
    with pytest.raises(InputError, match="fixed list of labels"):
        aggregate(rows, "dawid-skene")


def test_every_form_of_table_gives_the_same_labels(tmp_path):
    votes, _ = made_up(30)
    expected = aggregate(votes)
    frame = pd.DataFrame(votes.to_dict(as_series=False)).rename(columns={"item": "task"})
    for form in (frame, votes.to_numpy(), votes.rows(), {name: votes[name].to_numpy() for name in votes.columns}):
        assert aggregate(form).equals(expected)
    words = frame.astype(str).astype({"label": "category"})
    assert aggregate(words)["label"].cast(int).equals(expected["label"])
    assert aggregate([(1, 1, True), (1, 2, True), (2, 1, False)])["label"].to_list() == [True, False]
    assert aggregate([(1, 1, ["a", "b"]), (1, 2, ["b", "a"]), (2, 1, [])])["label"].to_list() == ["a|b", "none"]


@pytest.mark.parametrize("table", [[], [(1, 2)], [(1, 1, "a"), ("x", 1, "a")], {"item": [1], "worker": [1]}, 7])
def test_a_table_that_cannot_be_used_is_refused(table):
    with pytest.raises(InputError):
        aggregate(table)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name, options, peer_name, peer_options, tolerance",
    [
        (
            "dawid-skene",
            {"rounds": 8, "tolerance": 0, "smoothing": 1e-10},
            "DawidSkene",
            {"n_iter": 8, "tol": -np.inf},
            1e-6,
        ),
        ("mace", {"learn_prior": False}, "MACE", {"n_restarts": 1}, 0.01),
    ],
)
def test_models_match_crowd_kit(name, options, peer_name, peer_options, tolerance):
    peers = pytest.importorskip("crowdkit.aggregation")
    votes, _ = made_up(200, 10, 10)
    # Crowd-Kit's MACE is right only if workers and labels first appear in sorted order.
    first = pl.DataFrame({"item": [-1] * 10, "worker": range(10), "label": [0, 1, 2] + [0] * 7})
    votes = pl.concat([first, votes])
    theirs = getattr(peers, peer_name)(**peer_options).fit_predict_proba(votes.rename({"item": "task"}).to_pandas())
    ours = load("aggregators", name).fit(read_votes(votes).questions[0].votes, **options)
    assert ours == pytest.approx(theirs.sort_index()[[0, 1, 2]].to_numpy(), abs=tolerance)


def test_auto_on_the_nine_public_tables(data):
    scores = {}
    for name in ("adult", "bird", "cf", "face", "product", "rte", "sp", "web", "zc_all"):
        table, truth = read_votes(data / "votes" / name / "votes.csv"), read_known(data / "votes" / name / "truth.csv")
        joined = (aggregate(table, method).join(truth, on="item") for method in ("auto", "majority"))
        scores[name] = [rows["label"].eq_missing(rows["label_right"]).mean() for rows in joined]
    assert np.mean([ours for ours, _ in scores.values()]) >= 0.845
    assert all(ours >= majority - 0.01 for ours, majority in scores.values()), scores
