import json
import re
import subprocess
import sys

import numpy as np
import pytest
from support.crowd import write_jsonl
from support.extraction import examples, labelled, lexical

from gated import InputError
from ml_backend.calibration import Calibration
from ml_backend.examples import Pair, Text, file_template
from ml_backend.extractor import Extractor, train

LEXICAL = ("--encoder", "none", "--parser", "none")
SMALL = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def network():
    pytest.importorskip("torch")
    from ml_backend import network

    try:
        network._pretrained(SMALL)
    except InputError as error:
        pytest.skip(str(error))
    return network


def marked(text):
    return Pair.of(file_template().parse({"text": text}))


@pytest.mark.parametrize("several", [False, True])
def test_the_network_learns_which_entity_is_the_subject(network, monkeypatch, several):
    def made(names):
        forms = "<e1>{}</e1> beat <e2>{}</e2>.", "<e2>{}</e2> beat <e1>{}</e1>."
        return [marked(form.format(one, other)) for one in names for other in names for form in forms]

    monkeypatch.setattr(network, "PASSES", 9)
    labels = np.array([[True, several], [False, False]] * 25)
    weights = network.tune(SMALL, made(["Ada", "Bo", "Chen", "Dara", "Emil"]), labels, np.random.default_rng(0))
    unseen = made(["Farid", "Greta"])
    chances = network.probabilities(weights, unseen)
    assert ((chances > 0.5) == labels[:8]).all()
    overlong = marked(f"{'blah ' * 9_000}<e1>Ada</e1> [SEP] <e2>Rome</e2>")._replace(types=f"{'long ' * 900}|")
    assert network.probabilities(weights, [overlong, *unseen])[1:] == pytest.approx(chances, abs=0.01)


def test_it_trains_and_predicts_with_a_pinned_checkpoint(network, gated, tmp_path, monkeypatch):
    monkeypatch.setattr("ml_backend.learners.finetuned.FEWEST_ROWS", 100)
    monkeypatch.setattr(network, "PASSES", 2)
    crowd, model = write_jsonl(tmp_path / "crowd.jsonl", labelled(range(200))), tmp_path / "model"
    tuning = "train", "--labelled", crowd, "--learner", "finetuned", "-o", model, *LEXICAL, "--checkpoint"
    assert "another learner" in gated(*tuning, tmp_path, fails=True).output
    assert "Fine-tuning" in gated(*tuning, SMALL).stderr
    network._loaded.cache_clear()
    test = write_jsonl(tmp_path / "test.jsonl", labelled(range(500, 550)))
    assert json.loads(gated("evaluate", model, test, "--json").stdout)["macro_f1"] > 0.9
    gated("predict", model, test, "-o", tmp_path / "out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert sum(row["relations"] == row["old_relations"] for row in rows) > 45
    source = Extractor.from_bytes(model.read_bytes(), model).classifier.weights["network.source"]
    assert re.fullmatch(rf"{SMALL}@[0-9a-f]{{40}}:model.safetensors", source.tobytes().decode())


def test_the_network_learns_from_the_second_of_two_texts(network, monkeypatch):
    def made(dishes):
        return [Text(f"How was the {dish}?", (reply,)) for dish in dishes for reply in ("Lovely.", "Awful.")]

    monkeypatch.setattr(network, "PASSES", 9)
    labels = np.array([[True, False], [False, True]] * 20)
    weights = network.tune(SMALL, made(f"dish {number}" for number in range(20)), labels, np.random.default_rng(0))
    chances = network.probabilities(weights, made(["soup", "cake", "very " * 9_000]))
    assert ((chances[:4] > 0.5) == labels[:4]).all() and np.isfinite(chances).all()


def test_few_labels_give_the_default_model_and_say_so(network, caplog):
    crowd = examples(labelled(range(50)))
    tuned, plain = (train(crowd, [], lexical(learner))[0] for learner in ("finetuned", "kernel"))
    pairs = [example.item for example in crowd]
    assert list(tuned.predict(pairs)) == list(plain.predict(pairs))
    assert "needs 1,000 labels" in caplog.text


def test_without_pytorch_the_default_trains_and_this_learner_names_its_extra(tmp_path):
    script = """
import sys
class Absent:
    def find_spec(self, name, *_):
        if name == "torch":
            print("torch was asked for")
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())
from gated.cli import main
main()
"""
    crowd = write_jsonl(tmp_path / "crowd.jsonl", labelled(range(20)))
    command = [sys.executable, "-c", script, "train", "--labelled", crowd, "-o", tmp_path / "m", *LEXICAL, "--learner"]
    plain, tuned = (
        subprocess.run([*command, name], capture_output=True, text=True) for name in ("kernel", "finetuned")
    )
    assert plain.returncode == 0 and "was asked for" not in plain.stdout
    assert tuned.returncode == 1 and "Install gated-instruction[finetune]" in tuned.stderr


def test_rows_without_a_held_out_score_only_tell_that_answers_may_be_several():
    rng = np.random.default_rng(0)
    scores, labels = rng.normal(size=(50, 2)), np.eye(2, dtype=bool)[rng.integers(2, size=50)]
    found = Calibration.fit(np.vstack([scores, [np.nan, np.nan]]), np.vstack([labels, [True, True]]))
    assert found.slopes == pytest.approx(Calibration.fit(scores, labels).slopes)
    assert not found.single[0]
