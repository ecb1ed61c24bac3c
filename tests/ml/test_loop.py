import contextlib
import threading

import pytest
from flask import Flask, request
from support.crowd import Annotator, item, made_up_truth, table, write_jsonl
from support.extraction import MODEL, labelled, notes, sentence, settle, trained
from werkzeug.serving import make_server

from gated import GatedError, ImportRequest, InputError, Project, import_files
from gated.services.importing import save_gold
from ml_backend import live, retraining
from ml_backend.app import LiveModel, create_app
from ml_backend.plugins.model import Settings, retrain_when_due
from ml_backend.tables import PREDICTIONS

ALONE = MODEL | {"model__start": False}


def served(project, count, worker="w"):
    annotator = Annotator(project, worker)
    annotator.run(lambda step: sum(step.kind == "question" for step in annotator.steps) == count)
    return [step.text for step in annotator.steps if step.kind == "question"]


@contextlib.contextmanager
def running(app):
    server = make_server("127.0.0.1", 0, app)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


def scoring(scores):
    """Make somebody else's ML backend, which scores only the sentences given."""
    app = Flask("theirs")
    result = [{"from_name": "answer", "to_name": "shown", "type": "choices", "value": {"choices": ["Travel"]}}]
    app.post("/setup", endpoint="setup")(lambda: {"model_version": "1"})

    @app.post("/predict")
    def predict():
        found = [scores.get(task["data"]["text"]) for task in request.json["tasks"]]
        return {"results": [{"result": []} if score is None else {"result": result, "score": score} for score in found]}

    return app


def test_pitfall_10_scored_items_come_first_and_no_unscored_one_is_lost(make_project):
    records = [sentence(number) for number in range(10)]
    scores = {record["text"]: 1 - number / 10 for number, record in enumerate(records[5:])}
    with running(scoring(scores)) as url:
        project = make_project(records, "base", votes=1, model__backend_url=url, model__held_out=0)
        retrain_when_due(project)
    texts = served(project, 99)
    assert texts[:5] == list(scores)[::-1]
    assert sorted(texts) == sorted(record["text"] for record in records)


def test_pitfall_11_three_workers_are_served_by_uncertainty_and_confidence_is_kept_apart(make_project):
    records = [sentence(number) for number in range(3)]
    scores = {record["text"]: score for record, score in zip(records, [0.5, 0.9, 0.1], strict=True)}
    with running(scoring(scores)) as url:
        project = make_project(records, "base", votes=1, model__backend_url=url, model__held_out=0)
        retrain_when_due(project)
    assert [scores[project.next_step(worker).text] for worker in "abc"] == [0.1, 0.5, 0.9]
    with project.read() as tx:
        assert live.predictions(tx, [records[1], sentence(9)]) == [(["travel"], {}, 0.9), None]


def test_one_project_can_be_scored_by_the_backend_of_another_with_its_password(make_project, monkeypatch):
    monkeypatch.setenv("GATED_ML_PASSWORD", "open sesame")
    with running(create_app(LiveModel(trained(make_project)))) as url:
        project = trained(make_project, 30, 0, model__backend_url=url, model__held_out=0, suggestions__enabled=True)
        step = project.next_step("w")
        assert step.suggestion == made_up_truth(step.text)
        monkeypatch.setenv("GATED_ML_PASSWORD", "wrong")
        with Project.open(project.path) as other, pytest.raises(GatedError, match=r"401.*ml_password"):
            retrain_when_due(other, force=True)
    assert notes(project)["live"] == 1


@pytest.mark.parametrize("ordering", ["entropy", "sample-js"])
def test_the_crowd_gets_what_the_model_doubts(make_project, ordering):
    odd = [sentence(number, "visited, died in, lives in") for number in range(900, 910)]
    records = [*map(sentence, range(400)), *odd]
    project = make_project(records, "base", votes=1, model__ordering=ordering, model__held_out=0, **ALONE)
    settle(project, 300)
    retrain_when_due(project)
    assert sum("visited, died" in text for text in served(project, 20)) >= 6


def test_items_beyond_the_scored_ones_and_later_imports_are_all_served(make_project, tmp_path):
    project = trained(make_project, 130, 100, model__most_scored=10)
    import_files(project, "items", ImportRequest([write_jsonl(tmp_path / "new.jsonl", map(item, range(500, 505)))]))
    assert len(set(served(project, 99))) == 35


def test_an_item_with_one_of_its_votes_stays_in_front(make_project):
    project = trained(make_project, votes=2)
    begun = served(project, 10, "first")
    with project.write() as tx:
        tx.assignments.release(tx.assignments.get(tx.workers.enrol("first").step), "skipped")
    settle(project, 150)
    retrain_when_due(project, force=True)
    assert set(begun) <= set(served(project, 11, "second"))


def test_training_waits_for_enough_new_labels(make_project):
    project = trained(make_project, labels=5, model__retrain_every=50, model__start=False)
    assert "at least 10 labels" in notes(project)["last"]["outcome"]
    versions = []
    for labels in (54, 55, 104, 105, 105):
        settle(project, labels)
        retrain_when_due(project)
        versions.append(notes(project).get("live"))
    assert versions == [None, 1, 1, 2, 2]
    with project.read() as tx:
        assert {row.version for row in tx.tables.execute(PREDICTIONS.select())} == {2}


def test_distant_labels_give_a_model_before_any_vote(make_project):
    project = make_project(
        labelled(range(200), "distant"), "base", suggestions__enabled=True, model__held_out=0, **MODEL
    )
    retrain_when_due(project)
    assert "0 crowd labels and 200 distant" in notes(project)["last"]["outcome"]
    assert project.next_step("w").suggestion is not None


def test_neither_gold_nor_the_held_out_share_is_trained_on(make_project):
    project = make_project(labelled(range(600), "distant"), "base", model__held_out=0.2, **MODEL)
    save_gold(project, gold := labelled(range(20)))
    settle(project, 300)
    with project.write() as tx:
        tx.gold.promote(tx.items.find("s30"), {"relations": []})
        material = retraining.gather(tx, settings := tx.config.settings(Settings))
    learnt = {example.item.text for example in material.labelled + material.distant}
    held_out = {record["text"] for record in map(sentence, range(600)) if settings.holds_out(record["text"])}
    assert 90 < len(held_out) < 150
    assert len(learnt | held_out | {record["text"] for record in [*gold, sentence(30)]}) == 600
    assert learnt.isdisjoint(held_out | {record["text"] for record in [*gold, sentence(30)]})


def test_the_held_out_share_is_dealt_in_evenly_without_suggestions_and_draws_the_curve(make_project):
    project = trained(make_project, 800, model__held_out=0.2, suggestions__enabled=True)
    worker, settings = Annotator(project, "w"), project.config.settings(Settings)
    worker.work(50)
    blind = [step.suggestion is None for step in worker.batch_steps]
    assert blind == [settings.holds_out(step.text) for step in worker.batch_steps]
    assert sum(blind) == 10
    retrain_when_due(project, force=True)
    first, second = notes(project)["curve"]
    assert (second["labels"] - first["labels"], second["held_out"] - first["held_out"]) == (40, 10)
    assert second["f1"] > 0.9 and second["time"] == project.clock()


@pytest.mark.parametrize("fault", ["ml_backend.retraining.train", "ml_backend.live.MODEL_FILE.set"])
def test_while_a_job_runs_and_after_it_fails_the_old_model_serves(make_project, clock, monkeypatch, fault):
    project = trained(make_project, model__held_out=0, suggestions__enabled=True)
    with project.read() as tx:
        before = live.MODEL_FILE.get(tx)

    def fail(*_):
        if "train" in fault:
            assert len(served(project, 3, "meanwhile")) == 3
        raise MemoryError

    settle(project, 320)
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(fault, fail)
        retrain_when_due(project)
    with project.read() as tx:
        assert (live.VERSION.get(tx), live.MODEL_FILE.get(tx)) == (1, before)
    assert project.next_step("w").suggestion is not None
    clock.now += 60
    retrain_when_due(project)
    assert notes(project)["live"] > 1


def test_a_failing_job_waits_longer_each_time_unless_it_is_asked(make_project, clock, monkeypatch):
    project, start, tries = trained(make_project), clock.now, []

    def fail(*_):
        tries.append((clock.now - start) // 60)
        raise InputError("No encoder.")

    def check():
        with pytest.raises(GatedError, match="No encoder"):
            retrain_when_due(project)

    settle(project, 320)
    with monkeypatch.context() as patch:
        patch.setattr(retraining, "retrain", fail)
        for minute in range(190):
            clock.now = start + 60 * minute
            check()
        LiveModel(project).retrain()
        check()
    assert tries == [0, 1, 3, 7, 15, 31, 63, 123, 183, 189]
    retrain_when_due(project, force=True)
    assert (notes(project)["live"], notes(project).get("failed")) == (2, None)


def test_a_machine_without_the_folder_retrains_from_the_store(make_project):
    project = trained(make_project, 200, 200)
    with Project.open(str(project.database.url)) as elsewhere:
        (job,) = (
            job for jobs in elsewhere.config.hook.jobs(config=elsewhere.config) for job in jobs if job.name == "model"
        )
        LiveModel(elsewhere).retrain()
        job.run(elsewhere)
    assert notes(project)["live"] == 2


def test_the_model_command_trains_reports_and_writes_the_model(make_project, gated, tmp_path):
    project = make_project(list(map(sentence, range(400))), "base", **MODEL)
    assert "no model of its own" in gated("model", project.path, "-o", tmp_path / "m", fails=True).output
    settle(project, 350)
    assert "labels: macro F1" in gated("model", project.path, "--retrain", "-o", tmp_path / "m").stdout
    gated("evaluate", tmp_path / "m", write_jsonl(tmp_path / "test.jsonl", table(project, "labels")))
    assert "model.enabled = true" in gated("model", make_project().path, fails=True).output


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model__ordering": "best"}, "entropy, random, sample-js"),
        ({"model__learner": "svm"}, "model.learner"),
        ({"suggestions__enabled": True}, "model.enabled = true"),
        ({"model__enabled": True, "template": "elicitation"}, "learns relations, labels or spans"),
        ({"model__backend_url": "http://user:secret@127.0.0.1"}, "backend_url"),
    ],
)
def test_settings_that_cannot_work_are_refused(make_project, settings, message):
    with pytest.raises(InputError, match=message):
        make_project(0, **settings)


def test_a_backend_that_answers_one_task_a_call_scores_them_all(make_project):
    records = [sentence(number) for number in range(3)]
    scores = {record["text"]: score for record, score in zip(records, [0.5, 0.9, 0.1], strict=True)}
    app = scoring(scores)
    every = app.view_functions["predict"]
    app.view_functions["predict"] = lambda: {"results": every()["results"][:1]}
    with running(app) as url:
        project = make_project(records, "base", votes=1, model__backend_url=url, model__held_out=0)
        retrain_when_due(project)
    assert [scores[text] for text in served(project, 9)] == [0.1, 0.5, 0.9]
