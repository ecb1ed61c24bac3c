import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score
from support.crowd import PHRASES
from support.extraction import examples, labelled, lexical, sentence

from gated import installed
from ml_backend.calibration import Calibration
from ml_backend.evaluation import evaluate
from ml_backend.examples import Example, Pair
from ml_backend.extractor import Extractor, TooFewLabelsError, train
from ml_backend.learners import kernel, miml, multir

TEST = examples(labelled(range(10_000, 10_300)))
every_learner = pytest.mark.parametrize("learner", sorted({*installed("learners")} - {"finetuned"}))


def f1(extractor, test=TEST):
    answers = (each.answer for each in extractor.predict(example.item for example in test))
    return evaluate((example.answer for example in test), answers)["macro_f1"]


def chances(extractor):
    return np.array([list(each.probabilities.values()) for each in extractor.predict(e.item for e in TEST)])


def noisy_bags(count):
    """In a bag with a fact, one sentence states it and two say something else. Few bags are known to have none."""
    bags = []
    for bag in range(count):
        phrase = list(PHRASES)[bag % 5] if bag % 20 else "wrote about"
        said = [phrase, "wrote about", "wrote about"]
        pairs = (Pair.of(sentence(1_000 + 3 * bag + n, said[n], (f"Who{bag}", f"Where{bag}"))) for n in range(3))
        bags += [Example(pair, tuple(PHRASES[phrase])) for pair in pairs]
    return bags


@every_learner
def test_learns_from_crowd_labels_and_survives_its_file(learner):
    extractor, _ = train(examples(labelled(range(300))), [], lexical(learner))
    assert f1(extractor) > 0.95
    assert (chances(Extractor.from_bytes(extractor.to_bytes(), "file")) == chances(extractor)).all()


@every_learner
def test_learns_from_distant_labels_alone(learner):
    assert f1(train([], examples(labelled(range(300))), lexical(learner))[0]) > 0.95


@every_learner
def test_the_same_seed_gives_the_same_file(learner):
    first, second = (train(examples(labelled(range(40))), noisy_bags(20), lexical(learner))[0] for _ in range(2))
    assert first.to_bytes() == second.to_bytes()


@every_learner
@pytest.mark.parametrize("answers", [[("a",)] + [()] * 9, [("a",)] * 9 + [("a", "b")], [("a",), ("b",)] * 5])
def test_the_least_data_gives_sound_probabilities(learner, answers):
    found = chances(train([Example(TEST[0].item, answer) for answer in answers], [], lexical(learner))[0])
    assert ((found >= 0) & (found <= 1)).all()


@pytest.mark.parametrize("learner", ["multir", "miml"])
def test_bag_learners_find_the_sentence_that_states_the_fact(learner):
    _, data = train(examples(labelled(range(60))), noisy_bags(400), lexical(learner))
    module, rng = {"multir": multir, "miml": miml}[learner], np.random.default_rng(0)
    scores = module.fit(data, rng).held_out[~data.crowd].max(1).reshape(-1, 3)
    related = data.labels[~data.crowd].any(1)[::3]
    assert (scores[related].argmax(1) == 0).mean() > 0.9


def test_miml_keeps_crowd_labels_locked(monkeypatch):
    _, data = train(examples(labelled(range(60))), noisy_bags(100), lexical("logistic"))
    data.labels[0] = ~data.labels[0]  # so wrong that the E step would change it
    seen, fit = [], miml._fit_sentences
    monkeypatch.setattr(
        miml, "_fit_sentences", lambda d, z, rows, rng: seen.append((z.copy(), rows)) or fit(d, z, rows, rng)
    )
    miml.fit(data, np.random.default_rng(0))
    assert (seen[0][1] == data.crowd).all()
    assert (seen[-1][0][data.crowd] == seen[0][0][data.crowd]).all()
    assert (seen[-1][0][~data.crowd] != seen[0][0][~data.crowd]).any()


@given(st.integers(0, 10**6))
def test_the_e_step_picks_the_likeliest_class_given_the_rest_of_the_bag(seed):
    rng = np.random.default_rng(seed)
    logs, links, bias, labels = (
        rng.normal(size=(3, 4)),
        rng.normal(size=(3, 3)),
        rng.normal(size=3),
        rng.random(3) < 0.5,
    )
    classes = rng.integers(4, size=3)
    logs[[1, 2], classes[1:]] = 1e3  # only the first sentence is free to move

    def likelihood(first):
        present = np.isin(range(3), [first, *classes[1:]])
        odds = bias + present * (links @ present)
        return logs[0, first] - np.logaddexp(0, np.where(labels, -odds, odds)).sum()

    best = max(range(4), key=likelihood)
    miml.infer(logs, classes, np.arange(3), np.array([0, 3]), labels[None], np.array([0]), links, bias, rng)
    assert classes[0] == best


@given(st.integers(1, 5), st.lists(st.booleans(), min_size=3, max_size=3), st.integers(0, 100))
def test_multir_covers_as_many_relations_as_fit_and_no_others(sentences, relations, seed):
    scores = np.random.default_rng(seed).normal(size=(sentences, 4)).astype(np.float32)
    used = set(multir.cover(scores, np.array(relations))) - {3}
    assert all(relations[kind] for kind in used)
    assert len(used) == min(sentences, sum(relations))


def test_misleading_distant_labels_leave_the_default_as_the_crowd_made_it():
    crowd, names = examples(labelled(range(80))), ["nationality", "travel", "lived_in"]
    swap = dict(zip(names, names[1:] + names[:1], strict=True))
    wrong = [
        Example(pair, tuple(swap[name] for name in relations if name in swap))
        for pair, relations in examples(labelled(range(100, 2_000)))
    ]
    alone, both = (train(crowd, distant, lexical())[0] for distant in ([], wrong))
    assert chances(both) == pytest.approx(chances(alone), abs=0.01)


def test_good_distant_labels_lift_the_default():
    def wordy(numbers):
        cues = [(number, random.Random(number).randrange(200)) for number in numbers]
        return [Example(Pair.of(sentence(number, f"cue{cue}")), ("a",) * (cue % 2)) for number, cue in cues]

    crowd, test = wordy(range(100)), wordy(range(9_000, 9_300))
    alone, both = (f1(train(crowd, distant, lexical())[0], test) for distant in ([], wordy(range(100, 3_000))))
    assert both > alone + 0.15


def test_a_crowd_label_overrules_the_distant_one_for_its_pair():
    crowd = examples(labelled(range(30)))
    _, data = train(crowd, [Example(pair, ("other",)) for pair, _ in crowd], lexical())
    assert data.crowd.all()


def test_kernel_held_out_scores_are_those_of_refitting():
    _, data = train(examples(labelled(range(100))), [], lexical())
    fold = data.folds(kernel.FOLDS) == 3
    refitted = kernel.score(kernel.fit(data[~fold], None).weights, data.features[fold])
    assert kernel.fit(data, None).held_out[fold] == pytest.approx(refitted, abs=1e-3)


def test_kernel_splits_many_labels_into_shards(monkeypatch):
    monkeypatch.setattr(kernel, "SHARD", 150)
    assert f1(train(examples(labelled(range(400))), [], lexical())[0]) > 0.95


def test_items_without_types_are_read_by_a_model_that_had_them():
    untyped = [Example(pair._replace(types="|"), relations) for pair, relations in TEST]
    assert f1(train(examples(labelled(range(300))), [], lexical())[0], untyped) > 0.95


def test_probabilities_match_frequencies():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 3))
    truth = 1 / (1 + np.exp(-(scores * [1, 2, 3] - [0, 1, 3])))
    calibration = Calibration.fit(50 * scores + 7, rng.random(scores.shape) < truth)
    assert np.abs(calibration.probabilities(50 * scores + 7) - truth).mean() < 0.01


def test_one_relation_at_most_is_answered_unless_training_had_several():
    records = labelled(range(300))
    assert all(
        len(each.answer) <= 1 for each in train(examples(records), [], lexical())[0].predict(e.item for e in TEST)
    )
    for record in records:
        record["relations"] = record["relations"] + ["lived_in"] * ("born" in record["text"])
    born = Pair.of(sentence(5_000, "was born in"))
    assert next(train(examples(records), [], lexical())[0].predict([born])).answer == ["lived_in", "place_of_birth"]


@pytest.mark.parametrize(
    ("crowd", "message"),
    [(TEST[:9], "at least 10 labels, and there are 9"), ([Example(e.item, ()) for e in TEST], "same .no relation.")],
)
def test_nothing_to_learn_from_is_said_plainly(crowd, message):
    with pytest.raises(TooFewLabelsError, match=message):
        train(crowd, [], lexical())


@given(st.lists(st.tuples(st.sets(st.integers(0, 3)), st.sets(st.integers(0, 3))), min_size=1, max_size=20))
def test_f1_agrees_with_scikit_learn(rows):
    truth, answers = (np.array([[name in row[side] for name in range(4)] for row in rows]) for side in (0, 1))
    scores = evaluate(*zip(*rows, strict=True))
    assert scores["micro_f1"] == pytest.approx(f1_score(truth, answers, average="micro", zero_division=0))
    if truth.any():
        each = f1_score(truth, answers, average=None, zero_division=0)
        assert scores["macro_f1"] == pytest.approx(each[truth.any(0)].mean())
