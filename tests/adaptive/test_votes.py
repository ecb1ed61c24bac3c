import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.crowd import RELATIONS, Annotator, table
from support.gate import Scripted, adaptive

from gated import Option, Stage, Vote
from gi_plugins.quality.classes import Classes
from gi_plugins.quality.model import Crowd, Voter, weigh
from task_templates.controls import MultipleChoice, SingleChoice

A, B = ["lived_in"], ["travel"]


def cast(project, *values):
    with project.write() as tx:
        task = tx.tasks.get(1)
        for value in values:
            tx.votes.add(task, tx.workers.enrol(f"w{task.votes}").id, value)
    return task


@pytest.mark.parametrize("workers", [2, 3])
@pytest.mark.parametrize("items", [5, 80])
def test_a_few_correct_workers_settle_everything_by_default(make_project, workers, items):
    project = make_project(items, preset=None)
    for number in range(workers):
        assert Annotator(project, f"w{number}").run().kind == "finished"
    labels = table(project, "labels")
    assert len(labels) == items
    assert all(row["votes"] <= 2 and row["confidence"] >= 0.84 for row in labels)


@pytest.mark.parametrize("values", [(A, B), (B, A)])
def test_a_tie_is_marked_and_gets_another_vote(make_project, values):
    project = adaptive(make_project, 1, votes="adaptive")
    task = cast(project, *values)
    assert (task.state, task.room) == ("open", 1)
    (row,) = table(project, "unresolved")
    assert row["tie"] is True and row["open"] == ["lived_in", "travel"]


@pytest.mark.parametrize("values", [(A, B), (B, A)])
def test_a_tie_at_the_cap_goes_to_the_manager(make_project, values):
    project = adaptive(make_project, 1, votes="adaptive", adaptive_votes__max_votes=2)
    cast(project, *values)
    (row,) = table(project, "unresolved")
    assert (row["status"], row["tie"]) == ("unresolved", True)
    assert Scripted(project, "late").next().kind == "finished"


def test_a_higher_target_buys_more_votes(make_project):
    def bought(target):
        project = adaptive(make_project, 1, votes="adaptive", adaptive_votes__confidence=target)
        while (task := cast(project, A)).state == "open":
            pass
        assert task.confidence >= target
        return task.votes

    assert bought(0.6) < bought(0.9) < bought(0.999)


def test_workers_who_prove_themselves_come_to_need_no_second_vote(make_project):
    project = adaptive(make_project, 250, votes="adaptive")
    workers = [Scripted(project, name) for name in "abc"]
    while [worker for worker in workers if worker.work(1).kind == "question"]:
        pass
    votes = [row["votes"] for row in table(project, "labels")]
    assert len(votes) == 250 and 1 < sum(votes) / 250 < 1.5


def test_two_kept_suggestions_are_one_vote(make_project):
    project = adaptive(make_project, 1, votes="adaptive")
    with project.read() as tx:

        def state(*suggestions):
            votes = [Vote(n, 1, n, A, suggestion) for n, suggestion in enumerate(suggestions)]
            return tx.hook.decide_task(tx=tx, stage=tx.config.stages["relations"], votes=votes).state

        assert (state(A, A), state(A, A, A), state(A, None), state(A, B)) == ("open", "open", "settled", "settled")


def test_a_stage_with_its_own_number_of_votes_keeps_it(make_project):
    with adaptive(make_project, 1, votes="adaptive").read() as tx:
        stage = Stage("own", "Own", MultipleChoice(str), votes=3)
        assert tx.hook.decide_task(tx=tx, stage=stage, votes=[]).wanted == 3


@given(st.data(), st.booleans())
def test_the_order_of_votes_plays_no_part_and_one_more_for_the_label_never_hurts(data, multiple):
    stage = Stage(
        "s", "S", (MultipleChoice if multiple else SingleChoice)(str), tuple(Option(name, name) for name in RELATIONS)
    )
    answers = st.sets(st.sampled_from(RELATIONS), max_size=3 if multiple else 1)
    values = answers.map(lambda chosen: stage.shape.restrict(chosen, RELATIONS))
    classes = Classes(stage)
    crowd = Crowd.unchecked(classes.size)

    def vote(value, right):
        return value, Voter(crowd, {str(n): [right * (n == true) for true in range(6)] for n in range(6)})

    def weighed(votes):
        return weigh(classes, crowd, *zip(*votes, strict=True))

    votes = data.draw(st.lists(st.builds(vote, values, st.floats(0, 20)), min_size=1, max_size=7))
    estimate = weighed(votes)
    assert 0 < estimate.confidence <= 1
    assert weighed(data.draw(st.permutations(votes))).confidence == pytest.approx(estimate.confidence)
    assert weighed([*votes, vote(estimate.label, 5)]).confidence >= estimate.confidence - 1e-9


def test_where_a_choice_is_required_a_label_that_most_left_out_is_dropped():
    options = tuple(Option(name, name) for name in RELATIONS)
    classes = Classes(Stage("s", "S", MultipleChoice(str, allow_none=False), options))
    crowd = Crowd.unchecked(classes.size, classes.may_be_empty)
    estimate = weigh(classes, crowd, [A, A, A, [*A, "nationality"]], [Voter(crowd, {})] * 4)
    assert estimate.label == A and estimate.reaches(0.84)


@pytest.mark.parametrize("preset", ["liu2016", "zhang2012", "angeli2014", "retacred"])
def test_adaptive_votes_work_under_every_preset(make_project, preset):
    project = make_project(6, preset=preset, votes="adaptive")
    for number in range(3):
        Annotator(project, f"w{number}").run()
    labels = table(project, "labels")
    assert len(labels) == 6 and all(row["confidence"] >= 0.84 for row in labels)
