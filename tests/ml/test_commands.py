import csv
import json
import pickle

import pytest
from support.crowd import write_jsonl
from support.extraction import labelled, sentence

LEXICAL = ("--encoder", "none", "--parser", "none")


@pytest.fixture
def model(gated, tmp_path):
    crowd = write_jsonl(tmp_path / "crowd.jsonl", labelled(range(200), "crowd"))
    distant = write_jsonl(tmp_path / "distant.jsonl", labelled(range(200, 300), "distant"))
    path = tmp_path / "model"
    result = gated("train", "--labelled", crowd, "--label-field", "crowd", "--distant", distant, "-o", path, *LEXICAL)
    assert "200 crowd labels and 100 distant" in result.stdout
    assert "Training" in result.stderr
    return path


def predicted(gated, model, records):
    gated("predict", model, write_jsonl(model.with_name("in.jsonl"), records), "-o", model.with_name("out.jsonl"))
    return [json.loads(line) for line in model.with_name("out.jsonl").read_text().splitlines()]


def test_evaluate_prints_a_table_or_json(gated, model, tmp_path):
    test = write_jsonl(tmp_path / "test.jsonl", labelled(range(500, 600)))
    scores = json.loads(gated("evaluate", model, test, "--json").stdout)
    assert (scores["items"], len(scores["relations"])) == (100, 5)
    assert scores["macro_f1"] > 0.95
    assert f"{scores['macro_f1']:.3f}" in gated("evaluate", model, test).stdout


def test_predict_keeps_every_field_and_does_not_read_the_answer(gated, model):
    (row,) = predicted(gated, model, [sentence(900, "died in") | {"relations": ["travel"], "note": 1}])
    assert (row["id"], row["note"], row["old_relations"]) == ("s900", 1, ["travel"])
    assert row["relations"] == ["place_of_death"]
    assert row["confidence"] == row["probabilities"]["place_of_death"] > 0.5


def test_predict_reads_and_writes_tables(gated, model, tmp_path):
    (tmp_path / "in.csv").write_text("Sentence\n=1 <e1>Ada</e1> was born in <e2>Rome</e2>.\n")
    gated("predict", model, tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (row["text"], row["relations"]) == ("'=1 Ada was born in Rome.", "place_of_birth")


def test_an_overlong_sentence_is_judged_by_the_words_near_its_entities(gated, model):
    text = f"{'blah ' * 9_000}<e1>Ada</e1> w1 was born in <e2>Rome</e2>{' blah' * 9_000}"
    assert predicted(gated, model, [{"text": text}])[0]["relations"] == ["place_of_birth"]


@pytest.mark.parametrize(("option", "field"), [("--labelled", "relations"), ("--distant", "distant")])
def test_a_missing_label_field_is_an_error_and_leaves_no_model(gated, tmp_path, option, field):
    path = write_jsonl(tmp_path / "a.jsonl", [*labelled(range(20), field), sentence(20)])
    assert f"line 21: it has no `{field}`" in gated("train", option, path, "-o", tmp_path / "m", fails=True).output
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--learner", "svm"], "finetuned, kernel, logistic, miml, multir"),
        (["--encoder", "."], "--encoder none"),
        (["--encoder", "none", "--parser", "no_such_pipeline"], "no_such_pipeline cannot be loaded"),
    ],
)
def test_what_cannot_be_had_is_named_with_the_mend(gated, tmp_path, options, message):
    path = write_jsonl(tmp_path / "a.jsonl", labelled(range(20)))
    assert message in gated("train", "--labelled", path, "-o", tmp_path / "m", *options, fails=True).output


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"", pickle.dumps])
def test_a_damaged_or_foreign_model_is_refused(gated, model, tmp_path, damage):
    model.write_bytes(damage(model.read_bytes()))
    assert "is not a model" in gated("evaluate", model, tmp_path / "crowd.jsonl", fails=True).output


def test_the_backend_is_not_exposed_without_a_password(gated, model, monkeypatch):
    monkeypatch.delenv("GATED_ML_PASSWORD", raising=False)
    monkeypatch.setattr("gated.serve_app", lambda *_: pytest.fail("it went on to listen"))
    assert "GATED_ML_PASSWORD" in gated("backend", model, "--host", "0.0.0.0", fails=True).output
