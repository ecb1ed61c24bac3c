"""Models and a project's backup, made up with `support.extraction` and written by release 0e032a2."""

import json
from pathlib import Path

import numpy as np
import pytest
from support.crowd import table
from support.extraction import examples, labelled, lexical, notes, sentence

from gated import Project
from ml_backend import live, ordering
from ml_backend.extractor import Extractor, train
from ml_backend.plugins.model import overview_panels, retrain_when_due
from ml_backend.plugins.suggestions import Shown
from ml_backend.tables import FACTS

RELEASE = Path(__file__).with_name("release")
EXPECTED = json.loads((RELEASE / "expected.json").read_text())


@pytest.mark.parametrize("learner", ["kernel", "miml"])
def test_a_model_file_predicts_as_it_did(learner):
    extractor = Extractor.from_bytes((RELEASE / f"{learner}.model").read_bytes(), learner)
    found = extractor.predict(example.item for example in examples(labelled(range(9000, 9003))))
    for now, then in zip(found, EXPECTED[learner], strict=True):
        assert now.answer == then["relations"]
        assert now.probabilities == pytest.approx(then["probabilities"], abs=1e-3)


def test_a_learner_and_an_ordering_find_what_those_of_the_release_used():
    crowd = examples(labelled(range(20)))
    assert list(train(crowd, [], lexical())[1][np.arange(3)].features.pairs) == [one.item for one in crowd[:3]]
    assert ordering.entropy(np.array([[0.5]])) == pytest.approx(np.log(2))


def test_a_project_keeps_its_model_facts_and_predictions_and_goes_on(gated, tmp_path):
    gated("restore", RELEASE / "project.zip", tmp_path / "study")
    assert "20 labels: macro F1 1.000 on 16" in gated("model", tmp_path / "study", "-o", tmp_path / "model").stdout
    assert Extractor.from_bytes((tmp_path / "model").read_bytes(), "model").labels
    with Project.open(tmp_path / "study") as project:
        with project.read() as tx:
            found = live.predictions(tx, [sentence(number) for number in range(50)])
            assert {f"s{n}": one.answer for n, one in enumerate(found) if one} == EXPECTED["suggestions"]
            assert ("ada", "london", "lived_in") in tx.tables.execute(FACTS.select()).all()
            assert Shown.of(tx.workers.find("w")).recent == [True, False, True]
        assert sorted(row["distant"] for row in table(project, "distant")) == [[], ["travel"]]
        retrain_when_due(project, force=True)
        assert notes(project)["live"] == 2
        with project.read() as tx:
            ((chart, outcome),) = (panel.content for panel in overview_panels(tx))
    assert [labels for labels, _ in chart.lines["F1"]] == [20, 21]
    assert "21 crowd labels" in outcome
