"""Fixed votes, promotion and the console all read the model of quality."""

import random

import pytest
from support.crowd import Annotator, item, made_up_truth, table

from gated import ImportRequest, import_files
from gated.services import workers
from gi_plugins.quality.classes import Classes
from gi_plugins.quality.fitting import Evidence, Observation, fit
from gi_plugins.quality.scores import proved

FIXED = {"votes": 2, "aggregation__enabled": True}


def import_votes(project, rows):
    text = "".join(f"s{number},{worker},{'|'.join(label) or 'none'}\n" for number, worker, label in rows)
    (path := project.path.parent / "votes.csv").write_text("item,worker,label\n" + text)
    import_files(project, "answers", ImportRequest([path]))


def truth(number):
    return made_up_truth(item(number)["text"])


def confidence(project, name):
    return next(row["confidence"] for row in table(project, "labels") if row["id"] == name)


@pytest.mark.parametrize(("method", "falls"), [("auto", True), ("dawid-skene", False)])
def test_decisions_against_the_crowd_lower_fixed_votes_unless_a_method_is_named(make_project, method, falls):
    project = make_project(120, "base", aggregation__method=method, **FIXED)
    misread = [["lived_in"] if truth(n) == ["travel"] else truth(n) for n in range(120)]
    import_votes(project, [(n, who, misread[n]) for n in range(120) for who in "ab"])
    assert confidence(project, "s118") > 0.85
    with project.write() as tx:
        for number in range(60):
            tx.items.adjudicate(number + 1, {"relations": truth(number)})
    assert (confidence(project, "s118") < 0.8) == falls
    assert confidence(project, "s114") > 0.8


def test_the_console_shows_the_accuracy_of_workers_who_saw_no_gold(make_project):
    project = make_project(61, "base", **FIXED)
    rows = [(n, who, truth(n + (who == "careless" and n % 2))) for n in range(60) for who in ("a", "b", "careless")]
    import_votes(project, [*rows, (60, "new", [])])
    with project.read() as tx:
        (score,) = (score for score in workers.scores(tx) if score.title == "Accuracy")
        found = {tx.workers.get(number).name: value for number, value in score.values.items()}
    assert found == pytest.approx({"a": 0.95, "b": 0.95, "careless": 0.5}, abs=0.06)


def test_trust_needs_both_gold_and_work(make_project):
    project = make_project(40, votes=4, gating__enabled=False, screening__pass_share=0, aggregation__enabled=True)
    crowd = {name: Annotator(project, name) for name in ("a", "b", "knows_gold", "fails_gold")}
    crowd["knows_gold"].errs = lambda step: not crowd["knows_gold"].is_known(step)
    crowd["fails_gold"].errs = crowd["fails_gold"].is_known
    for worker in crowd.values():
        worker.run()
    project.config.hook.refresh_labels(project=project)
    with project.read() as tx:
        (stage,) = tx.config.stages.values()
        assert [name for name in crowd if proved(tx, stage, tx.workers.find(name).id).reaches(0.8, 5)] == ["a", "b"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("votes", [2, 7])
def test_more_votes_never_explain_away_a_misreading_that_gold_shows(make_project, votes, seed):
    (stage,), rng = make_project(1).config.stages.values(), random.Random(seed)

    def answer(number):
        misread = ["lived_in"] if truth(number) == ["travel"] else truth(number)
        return truth(rng.randrange(6)) if rng.random() < 0.05 else misread

    work = [Observation("work", rng.sample(range(14), votes), [answer(n) for _ in range(votes)]) for n in range(300)]
    gold = [Observation("gold", [voter], [["lived_in"]], ["travel"]) for voter in range(9)]
    classes = Classes(stage)
    assert fit(Evidence(classes, work + gold)).crowd.doubts[classes.names.index("lived_in")] > 0.4
