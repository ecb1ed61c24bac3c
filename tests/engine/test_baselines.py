"""The two baselines that Liu et al. 2016 describe in section 2."""

from collections import Counter

from support.crowd import Annotator, in_batch, table

from gated.services.status import status


def gold_by_batch(worker, size):
    return Counter(n // size for n, step in enumerate(worker.batch_steps) if worker.is_known(step))


def failing_batches(project, size, failed):
    worker = Annotator(project, "w")
    worker.errs = lambda step: in_batch(step) and (len(worker.batch_steps) - 1) // size in failed
    return worker


def test_zhang_has_one_gold_in_five_and_three_votes(make_project):
    project = make_project(40, "zhang2012")
    workers = [Annotator(project, name) for name in "abcd"]
    for worker in workers:
        worker.run()
    assert all(step.kind == "page" or in_batch(step) for step in workers[0].steps)
    assert gold_by_batch(workers[0], 5).items() >= {(batch, 1) for batch in range(9)}
    assert workers[3].steps == []
    assert [row["votes"] for row in table(project, "labels")] == [3] * 40


def test_zhang_discards_a_failed_worker_and_reopens_their_items(make_project):
    project = make_project(40, "zhang2012", votes=1)
    assert failing_batches(project, 5, {1, 3}).run().kind == "stopped"
    assert status(project)["votes"] == {"counted": 0, "late": 0, "withdrawn": 20}
    assert table(project, "payments")[0]["earned"] == "0.65"
    Annotator(project, "other").run()
    assert len(table(project, "labels")) == 40


def test_zhang_judges_a_worker_who_runs_out_of_work_early(make_project):
    project = make_project(9, "zhang2012", votes=1)
    assert Annotator(project, "w", lambda step: True).run().kind == "stopped"
    assert table(project, "labels") == []


def test_angeli_has_two_gold_in_fifteen_and_discards_a_batch_with_both_wrong(make_project):
    project = make_project(300, "angeli2014")
    worker = failing_batches(project, 15, {1})
    assert worker.run().kind == "finished"
    assert gold_by_batch(worker, 15) == dict.fromkeys(range(13), 2)
    assert [row["counted"] for row in table(project, "answers")] == [True] * 13 + [False] * 13 + [True] * 143
    assert project.config.project.votes == 5


def test_angeli_discards_a_worker_who_fails_more_than_a_third(make_project):
    project = make_project(300, "angeli2014")
    assert failing_batches(project, 15, {0, 2}).run().kind == "stopped"
    assert status(project)["votes"] == {"counted": 0, "late": 0, "withdrawn": 39}


def test_reinstating_restores_votes_and_is_not_undone_without_a_new_miss(make_project):
    project = make_project(40, "zhang2012", votes=1)
    worker = failing_batches(project, 5, {1, 3})
    worker.run()
    with project.turn("w") as turn:
        turn.tx.workers.reinstate(turn.worker, "manager", "The gold was unfair.")
    assert status(project)["votes"]["counted"] == 20
    assert worker.run().kind == "finished"
