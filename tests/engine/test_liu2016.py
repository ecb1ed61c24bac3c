"""The protocol of Liu et al. 2016, as the preset has it."""

import dataclasses
from collections import Counter

import pytest
from support.crowd import RELATIONS, Annotator, in_batch, made_up_truth, table


def in_screening(step):
    return step.progress.startswith("Question")


def earned(project, worker):
    return next(row["earned"] for row in table(project, "payments") if row["worker"] == worker)


def test_tutorial_adds_relations_page_by_page(make_project):
    worker = Annotator(make_project(), "w")
    worker.run(in_screening)
    assert worker.steps[0].kind == "page"
    assert [len(step.options) for step in worker.steps if step.kind == "question"] == [2, 2, 4, 4, 4, 5, 5]


def test_wrong_practice_answer_is_explained_and_blocks(make_project):
    project = make_project()
    worker = Annotator(project, "w")
    step = worker.run(lambda step: step.kind == "question")
    reply = project.answer("w", step.id, ["nationality"])
    assert (reply.accepted, reply.expected) == (False, ["nationality", "lived_in"])
    assert "national office" in reply.explanation
    assert not project.skip("w", step.id).accepted
    assert not project.report("w", step.id, "too hard").accepted
    assert worker.next() == step
    assert project.answer("w", step.id, reply.expected).accepted
    assert worker.next().id != step.id


@pytest.mark.parametrize(("wrong", "kind"), [(2, "question"), (3, "stopped")])
def test_failing_the_majority_of_the_screening_stops_a_worker(make_project, wrong, kind):
    project = make_project()
    worker = Annotator(project, "w", lambda step: in_screening(step) and int(step.progress.split()[1]) <= wrong)
    assert worker.run(in_batch).kind == kind
    assert sum(map(in_screening, worker.steps)) == 5
    assert earned(project, "w") == "0.00"


def test_screening_corrects_and_cannot_be_skipped(make_project):
    project = make_project()
    worker = Annotator(project, "w")
    step = worker.run(in_screening)
    assert not project.skip("w", step.id).accepted
    reply = project.answer("w", step.id, worker.wrong(step))
    assert (reply.accepted, reply.expected) == (False, worker.right(step))
    assert project.answer("w", step.id, reply.expected).accepted
    assert [row["right"] for row in table(project, "gold-answers")] == [False]


@pytest.mark.parametrize("seed", range(5))
def test_a_careful_worker_does_ten_batches_with_gold_in_2_4_and_8(make_project, seed):
    project = make_project(300, seed=seed)
    worker = Annotator(project, "w")
    end = worker.run()
    steps = worker.batch_steps
    gold = [(n // 20 + 1, step) for n, step in enumerate(steps) if worker.is_known(step)]
    assert (end.kind, len(steps)) == ("finished", 200)
    assert Counter(batch for batch, _ in gold) == {2: 5, 4: 5, 8: 5}
    for batch in (2, 4, 8):
        assert {name for at, step in gold if at == batch for name in worker.right(step)} == set(RELATIONS)
    questions = [step.text for step in worker.steps if step.kind == "question"]
    assert len(questions) == len(set(questions))
    assert earned(project, "w") == "6.00"
    assert "$6.00" in end.text


def test_gold_can_come_at_any_place(make_project):
    project = make_project(2000, votes=1, tutorial__enabled=False)
    places = set()
    for number in range(25):
        worker = Annotator(project, f"w{number}")
        worker.work(40)
        places |= {n for n, step in enumerate(worker.batch_steps) if worker.is_known(step)}
    assert places == set(range(20, 40))


def test_gold_and_work_look_alike(make_project):
    project = make_project(100)
    worker = Annotator(project, "w")
    worker.work(20)

    def outline(value):
        return {key: outline(inner) for key, inner in value.items()} if isinstance(value, dict) else type(value)

    looks = {True: set(), False: set()}
    for _ in range(20):
        step = worker.run(in_batch)
        reply = project.answer("w", step.id, worker.wrong(step))
        looks[worker.is_known(step)].add(repr((outline(dataclasses.asdict(step)), step.options, reply)))
    assert len(looks[True]) == 1
    assert looks[True] == looks[False]


def test_summary_gives_gold_earnings_and_the_bonus(make_project):
    worker = Annotator(make_project(100), "w")
    worker.work(40)
    summary = worker.steps[-1]
    assert summary.kind == "page"
    for words in ("10 of 10", "earned **$1.00**", "$0.50", "bonus of **$1.00**"):
        assert words in summary.text


def erring_on_gold(project, name, count):
    worker, left = Annotator(project, name), iter(range(count))
    worker.errs = lambda step: in_batch(step) and worker.is_known(step) and next(left, None) is not None
    return worker


@pytest.mark.parametrize(("wrong", "answers"), [(2, 200), (3, 40)])
def test_under_80_percent_stops_at_the_end_of_the_batch(make_project, wrong, answers):
    project = make_project(300)
    worker = erring_on_gold(project, "w", wrong)
    worker.run()
    assert len(worker.batch_steps) == answers


def test_a_stopped_worker_keeps_pay_and_votes(make_project):
    project = make_project(100)
    end = erring_on_gold(project, "w", 5).run()
    assert end.kind == "stopped"
    assert "You keep all that you have earned" in end.text
    assert earned(project, "w") == "1.00"
    assert [row["counted"] for row in table(project, "answers")] == [True] * 35
    assert "50% right on the last 10 gold" in table(project, "workers")[0]["reason"]


def test_screening_is_in_the_window(make_project):
    project = make_project(100)
    worker = erring_on_gold(project, "w", 1)
    later = worker.errs
    worker.errs = lambda step: step.progress in ("Question 1 of 5", "Question 2 of 5") or later(step)
    assert worker.run().kind == "stopped"
    assert len(worker.batch_steps) == 40


def test_scoring_by_relation_is_a_setting(make_project):
    assert erring_on_gold(make_project(100, gating__scoring="label"), "w", 5).run().kind == "finished"


def test_labels_are_kept_where_both_agree(make_project):
    project = make_project(12)
    Annotator(project, "a").run()
    Annotator(project, "b", lambda step: step.text.startswith("Person3 ")).run()
    labels = table(project, "labels")
    assert len(labels) == 11
    assert all(row["relations"] == made_up_truth(row["text"]) for row in labels)
    (open_item,) = table(project, "unresolved")
    assert (open_item["id"], open_item["open"], open_item["agreed"]) == ("s3", ["nationality"], ["place_of_death"])
    assert "relations" not in open_item


def test_majority_is_per_relation(make_project):
    project = make_project(1, "base", votes=3)
    for name, answer in {"a": ["travel", "lived_in"], "b": ["travel", "nationality"], "c": ["lived_in"]}.items():
        project.answer(name, project.next_step(name).id, answer)
    assert table(project, "labels")[0]["relations"] == ["lived_in", "travel"]


def test_too_little_gold_never_means_unchecked_work(make_project, gated):
    project = make_project(100)
    gold = project.path / "gold.jsonl"
    gold.write_text("".join(gold.read_text("utf-8").splitlines(keepends=True)[:8]), "utf-8")
    assert "has 8 gold, and a worker who does 10 batches needs 20" in gated("check", project.path, fails=True).output
    worker = Annotator(project, "w")
    assert worker.run().kind == "finished"
    assert len(worker.batch_steps) == 20


def test_training_screening_out_and_part_batches_can_be_paid(make_project):
    project = make_project(7, pay__training_cents=30, pay__screened_out_cents=14, pay__part_batches=True)
    Annotator(project, "careful").run()
    Annotator(project, "careless", lambda step: True).run()
    careful, careless = table(project, "payments")
    assert (careful["training"], careful["part_batch"], careful["earned"]) == ("0.30", "0.18", "0.48")
    assert (careless["training"], careless["screened_out"], careless["earned"]) == ("0.30", "0.14", "0.44")


def test_minimum_time_is_measured_on_the_server(make_project, clock):
    project = make_project(2, "base", pace__min_seconds=3)
    step = project.next_step("w")
    clock.now += 2
    assert not project.answer("w", step.id, []).accepted
    assert table(project, "answers") == []
    clock.now += 1
    assert project.answer("w", step.id, []).accepted
