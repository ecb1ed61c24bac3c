"""An expert's random sample, and what is reported from it."""

import json
from statistics import fmean

import pytest
from scipy import stats
from support.crowd import Annotator, item, made_up_truth, table, write_jsonl

from gated import Project, Row, add_items, installed, invite, load
from gated.services.actors import MANAGER
from gated.services.recruiting import study
from gated.services.status import status
from gated.simulation.truths import Truths
from gi_plugins._intervals import errors_left
from gi_plugins.audit.summary import summarise


def test_accuracy_is_not_measured_until_an_audit(corpus, gated, tmp_path):
    made = corpus(20)
    assert made.accuracy == {"estimate": None, "low": None, "high": None, "audited": 0, "certified": False}
    assert "Accuracy not measured" in gated("status", made.project.path).output
    gated("report", made.project.path, "-o", tmp_path / "report.html")
    assert "Accuracy is not measured" in (tmp_path / "report.html").read_text()


def test_an_audit_measures_mends_and_recalibrates(corpus, gated, tmp_path):
    made = corpus(600, accuracy=0.7)
    assert fmean(row["confidence"] for row in made.labels) == 1
    assert made.expert() == 200
    assert made.project.next_step("eve").kind == "finished"
    found = json.loads(gated("status", made.project.path, "--json").output)["accuracy"]
    assert (found["audited"], found["certified"]) == (200, False)
    assert found["low"] < made.true_accuracy < found["high"] < found["low"] + 0.15
    mended = [row for row in made.labels if row["settled_by"] == "expert"]
    assert len(mended) == 200
    assert all(row["relations"] == made_up_truth(row["text"]) for row in mended)
    assert fmean(row["confidence"] for row in made.labels) == pytest.approx(found["estimate"], abs=0.005)
    with made.project.read() as tx:
        summary, titles = summarise(tx), {one.name: one.title for one in tx.config.template.stages[0].options}
    scores = {title: (precision, recall) for title, precision, recall in summary.scores}
    assert scores[titles["travel"]][0].high < 0.6
    assert scores[titles["nationality"]][0].estimate == 1
    assert {given for _, given, _ in summary.confusions} == {titles["travel"], titles["lived_in"]}
    gated("report", made.project.path, "-o", tmp_path / "report.html")
    assert f"an estimated {found['estimate']:.1%} are right" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(("population", "sample"), [(60, 20), (40, 40), (50, 1)])
def test_the_interval_holds_for_every_number_of_errors(population, sample):
    bounds = [errors_left(population, sample, found) for found in range(sample + 1)]
    for errors in range(population + 1):
        inside = [found for found, (low, high) in enumerate(bounds) if low <= errors - found <= high]
        assert stats.hypergeom.pmf(inside, population, errors, sample).sum() >= 0.95


def test_the_expert_is_blind_unpaid_and_never_kept_out(corpus):
    made = corpus(20, preset="liu2016", budget__cents=0)
    study.pause(made.project, actor=MANAGER)
    step = made.project.next_step("eve")
    assert (step.kind, step.suggestion) == ("question", None)
    assert step.data.keys() <= {"text", "subject", "object"}
    assert not made.project.skip("eve", step.id).accepted
    assert not made.project.answer("eve", step.id, ["no such label"]).accepted
    assert made.project.next_step("eve").id == step.id
    study.close(made.project, actor=MANAGER)
    assert made.expert() == 20
    assert made.accuracy == {"estimate": 1, "low": 1, "high": 1, "audited": 20, "certified": False}
    assert status(made.project)["earned"]["cents"] == 0


def test_two_experts_share_the_sample(corpus):
    made = corpus(30, audit__size=2)
    invite(made.project, "ed", "em", role="expert")
    first, second, third = map(made.project.next_step, ("eve", "ed", "em"))
    assert (first.text != second.text, third.kind) == (True, "wait")
    assert (made.expert("ed"), made.expert("eve"), made.project.next_step("em").kind) == (1, 1, "finished")


def test_labels_that_came_after_the_audit_widen_its_interval_until_they_are_sampled(corpus):
    made = corpus(100, accuracy=1, audit__size=40)
    made.expert()
    add_items(made.project, [Row(made.project.path, n, item(n)) for n in range(100, 200)])
    made.vote(accuracy=0)
    stale = made.accuracy
    assert 0 < made.expert() < 40
    assert stale["low"] < 0.5 < made.accuracy["high"] < 0.9


def test_an_audit_can_begin_while_the_crowd_works(make_project):
    project = make_project(items=60, preset="base", votes=1, audit__size=20)
    invite(project, "eve", role="expert")
    worker, expert = Annotator(project, "will"), Annotator(project, "eve")
    worker.work(30)
    expert.run()
    assert 0 < len(expert.steps) < 20
    worker.run()
    expert.run()
    assert len(expert.steps) == 20


def test_audited_items_can_become_gold(corpus):
    made = corpus(10, audit__size=3, audit__gold=True)
    made.expert()
    assert [row["origin"] for row in table(made.project, "gold")].count("promoted") == 3


@pytest.mark.parametrize("name", [name for name in installed("templates") if name != "config"])
def test_every_template_can_be_audited_and_certified(make_project, name):
    rows = list(load("templates", name).template.sample(None))[:12]
    project = make_project(items=rows, template=name, preset="base", votes=1, target__accuracy=0.9)
    invite(project, "eve", role="expert")
    template = project.config.template
    with project.write() as tx:
        truths, voter = Truths(tx, 1), tx.workers.enrol("voter").id
        for _ in range(3):
            for _, record, _, _, tasks in list(tx.items.with_tasks()):
                for task in tasks:
                    stage = tx.config.stages[task.stage]
                    if stage.shape.has_right_answer:
                        tx.votes.add(tx.tasks.get(task.id), voter, truths.of(record, stage).answer)
                    else:
                        tx.items.derive({"scenario": record["text"], "text": f"Please: {record['text']}"}, voter)
    project.clock.now += 3600
    while (step := project.next_step("eve")).kind == "question":
        with project.read_turn("eve") as turn:
            record = turn.tx.assignments.record(turn.tx.assignments.get(turn.worker.step))
            guesses = (turn.stage.shape.guess(turn.tx.rng, step.options, step.data) for _ in range(50))
            assert step.data == template.view(record, turn.stage)
        assert any(project.answer("eve", step.id, guess).accepted for guess in guesses)
    found = status(project)["accuracy"]
    assert found["certified"]
    assert found["audited"] > 0


def test_metrics_against_a_truth_have_intervals(gated, tmp_path):
    (tmp_path / "votes.csv").write_text("item,worker,label\n" + "".join(f"{n},w,{'ab'[n % 2]}\n" for n in range(20)))
    (tmp_path / "truth.csv").write_text("item,label\n" + "".join(f"{n},{'ab'[n % 4 == 1]}\n" for n in range(20)))
    command = ("metrics", tmp_path / "votes.csv", "--truth", tmp_path / "truth.csv")
    found = json.loads(gated(*command, "--json").output)["expert"]
    assert [*found["accuracy_interval"].values()] == pytest.approx(stats.binomtest(15, 20).proportion_ci())
    assert [*found["label_intervals"]["b"]["precision"].values()] == pytest.approx(
        stats.binomtest(5, 10).proportion_ci()
    )
    assert "50.9% to 91.3%" in " ".join(gated(*command).output.split())


def test_a_project_made_from_a_config_is_audited_in_results(gated, tmp_path):
    (tmp_path / "c.xml").write_text(
        '<View><Text name="t" value="$body"/><Rating name="stars" toName="t"/>'
        '<Choices name="mood" toName="t"><Choice value="good"/><Choice value="bad"/></Choices></View>'
    )

    def result(mood):
        parts = {"stars": ("rating", 4), "mood": ("choices", [mood])}
        return [
            {"from_name": name, "to_name": "t", "type": kind, "value": {kind: value}}
            for name, (kind, value) in parts.items()
        ]

    folder = tmp_path / "study"
    gated("init", folder, "--config", tmp_path / "c.xml")
    (folder / "project.toml").write_text((folder / "project.toml").read_text() + "\n[target]\naccuracy = 0.8\n")
    gated(
        "import", folder, "items", write_jsonl(tmp_path / "i.jsonl", ({"id": n, "body": f"T{n}"} for n in range(100)))
    )
    rows = ({"id": n, "result": result("good" if n % 10 else "bad"), "confidence": 0.9} for n in range(100))
    gated("import", folder, "predictions", write_jsonl(tmp_path / "p.jsonl", rows), "--voter", "bot")
    gated("invite", folder, "eve", "--role", "expert")
    with Project.open(folder, seed=1, durable=False) as project:
        while (step := project.next_step("eve")).kind == "question":
            assert project.answer("eve", step.id, result("good")).accepted
        found = status(project)
    assert (found["accuracy"]["certified"], found["items"]["settled"]) == (True, 100)
    assert found["accuracy"]["audited"] < 80
