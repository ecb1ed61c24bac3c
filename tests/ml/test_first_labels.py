"""The start that definitions, practice, gold and model voters give, and what stays unseen all the same."""

import random

import numpy as np
import pytest
from support.crowd import write_jsonl
from support.extraction import MODEL, labelled, lexical, notes, sentence, settle
from support.texts import CUES, topic_of, topical, with_labels, with_spans

from gated import ImportRequest, Option, import_files, load
from gated.services.importing import save_gold
from ml_backend import live
from ml_backend.corpus import gather
from ml_backend.evaluation import evaluate
from ml_backend.examples import Example, Start, Text
from ml_backend.extractor import Extractor, train
from ml_backend.kinds import Spans, Texts
from ml_backend.plugins.model import Settings, labels_changed, retrain_when_due
from ml_backend.reading import example_of


def accuracy(model, test):
    answers = (one.answer for one in model.predict(example.item for example in test))
    return evaluate((example.answer for example in test), answers, model.kind)["accuracy"]


def cued(numbers, flipped=0.0):
    """Make texts of which one of 200 words decides the label, so that 60 labels are too few."""
    rngs = [random.Random(number) for number in numbers]
    made = [(rng.randrange(200), rng.randrange(10**6), rng.random() < flipped) for rng in rngs]
    return [Example(Text(f"cue{cue} n{noise}"), ("ab"[(cue + flip) % 2],)) for cue, noise, flip in made]


@pytest.fixture
def topics(make_project, tmp_path):
    def make(items, **settings):
        labels = "".join(f'[[labels]]\nname = "{name}"\ndefinition = "{cues}"\n' for name, cues in CUES.items())
        (file := tmp_path / "topics.toml").write_text(f"multiple = false\nallow_none = false\n{labels}")
        return make_project(list(map(topical, range(items))), "base", "choices", str(file), **MODEL | settings)

    return make


def test_gold_and_practice_give_a_model_before_any_vote_unless_told_not_to(make_project):
    for start in (True, False):
        project = make_project(list(map(sentence, range(30))), model__start=start, **MODEL)
        retrain_when_due(project)
        assert ("Trained on 0 crowd labels" in notes(project)["last"]["outcome"]) == start


def test_the_first_labels_are_a_fair_sample_whatever_the_start_doubts(topics):
    project = topics(200, model__held_out=0)
    save_gold(project, [record for record in with_labels(range(500, 600)) if "pill" not in record["text"]])
    retrain_when_due(project)
    assert notes(project)["live"] == 1
    assert sum("pill" in project.next_step(f"w{number}").text for number in range(20)) < 10


@pytest.mark.parametrize("learner", ["kernel", "staged", "miml"])
def test_a_golds_prediction_comes_from_a_model_that_has_not_seen_it(topics, learner):
    project, rng = topics(20, model__held_out=0, model__learner=learner), random.Random(0)
    gold = [{"text": f"g{number} h{number}", "labels": [rng.choice(list(CUES))]} for number in range(150)]
    save_gold(project, gold)
    retrain_when_due(project)
    with project.read() as tx:
        stored, model = live.predictions(tx, gold), Extractor.from_bytes(live.MODEL_FILE.get(tx), "model")
    assert np.mean([one.answer == record["labels"] for one, record in zip(stored, gold, strict=True)]) < 0.5
    scores = model.classifier.weights, model.features([Text(record["text"]) for record in gold])
    best = load("learners", learner).score(*scores).argmax(1)
    assert np.mean([[model.labels[n]] == record["labels"] for n, record in zip(best, gold, strict=True)]) > 0.9


def test_the_held_out_share_stays_unseen_as_gold_and_under_a_models_answers(topics, tmp_path):
    project = topics(200, model__held_out=0.3)
    save_gold(project, with_labels(range(40)))
    predictions = write_jsonl(tmp_path / "gpt.jsonl", with_labels(range(200)))
    import_files(project, "predictions", ImportRequest([predictions], voter="gpt"))
    with project.read() as tx:
        corpus = gather(tx, settings := tx.config.settings(Settings))
    texts = [topical(number)["text"] for number in range(200)]
    assert {one.item.text for one in corpus.known} == {text for text in texts[:40] if not settings.holds_out(text)}
    assert {one.item.text for one in corpus.voted} == {text for text in texts[40:] if not settings.holds_out(text)}
    assert not corpus.labelled


def test_a_model_voters_answers_bring_a_retraining_and_suggestions(topics, tmp_path):
    project = topics(150, model__held_out=0, suggestions__enabled=True)
    retrain_when_due(project)
    assert "No model was trained" in notes(project)["last"]["outcome"]
    predictions = write_jsonl(tmp_path / "gpt.jsonl", with_labels(range(120)))
    import_files(project, "predictions", ImportRequest([predictions], voter="gpt"))
    for _ in range(2):
        retrain_when_due(project)
    assert "120 answers of models" in notes(project)["last"]["outcome"] and notes(project)["live"] == 1
    step = project.next_step("w")
    assert step.suggestion == topic_of(step.text)


def test_a_good_voter_lifts_a_few_labels_and_a_useless_one_costs_little():
    crowd, test = cued(range(60)), cued(range(9_000, 9_500))
    alone, good, useless = (
        accuracy(train(crowd, [], lexical(), kind=Texts(), start=Start(voted=voted))[0], test)
        for voted in ([], cued(range(100, 1_500), 0.15), cued(range(100, 1_500), 0.5))
    )
    assert good > alone + 0.2 and useless > alone - 0.05


@pytest.mark.parametrize(("flipped", "least", "most"), [(0.1, 0.6, 1), (0.5, 0, 0.25)])
def test_a_voter_counts_as_far_as_it_agrees_with_the_crowd(flipped, least, most):
    model = train(cued(range(200)), [], lexical(), kind=Texts(), start=Start(voted=cued(range(900), flipped)))[0]
    assert least <= model.classifier.weights.get("lean", [0])[0] <= most


def test_the_crowd_has_the_last_word_on_spans():
    made = [example_of(Spans(), record) for record in with_spans(range(700))]
    voted = [Example(item, tuple(span._replace(label="place") for span in spans)) for item, spans in made[160:]]
    assert accuracy(train(made[:60], [], lexical(), kind=Spans(), start=Start(voted=voted))[0], made[60:160]) > 0.9


def test_a_definition_teaches_words_that_no_label_has_and_is_no_label_itself():
    crowd = [example_of(Texts(), record) for record in with_labels(range(30))]
    words = {"Sport": "tennis rowing", "Money": "loan wages", "Health": "cough surgery"}
    start = Start([Option(name, name, definition) for name, definition in words.items()])
    model, data = train(crowd, [], lexical(), kind=Texts(), start=start)
    assert [one.answer for one in model.predict(map(Text, ("rowing", "wages", "cough")))] == [[name] for name in CUES]
    assert (data.defined.sum(), data.crowd.sum()) == (6, 36)


def test_a_projects_own_files_are_a_start_on_the_command_line(make_project, gated, tmp_path):
    folder = make_project(0).folder
    predictions = write_jsonl(tmp_path / "gpt.jsonl", labelled(range(100)))
    known = "--labelled", folder / "tutorial.toml", "--labelled", folder / "gold.jsonl"
    start = "--definitions", folder / "labels.toml", "--predictions", predictions
    output = gated("train", *known, *start, "-o", tmp_path / "m", "--encoder", "none", "--parser", "none").stdout
    assert "100 answers of a model" in output and "5 definitions" in output
    assert "no `name`" in gated("train", *known, "--definitions", predictions, "-o", tmp_path / "m", fails=True).output


def test_changing_the_labels_takes_the_model_out_of_use(make_project):
    project = make_project(list(map(sentence, range(60))), "base", model__held_out=0, **MODEL)
    settle(project, 40)
    retrain_when_due(project)
    with project.write() as tx:
        assert live.predictions(tx, [sentence(50)]) != [None]
        labels_changed(tx)
        assert live.predictions(tx, [sentence(50)]) == [None]
