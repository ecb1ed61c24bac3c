"""An expert takes back a slip in an audit, and is not kept waiting for that."""

import pytest
from support.crowd import made_up_truth

from gated import invite
from gi_plugins.audit.checks import all_checks


def send(project, name, step, value=None):
    assert project.answer(name, step.id, value or made_up_truth(step.text), seconds=1, provisional=True).accepted
    return project.steps_in_line(name)


@pytest.mark.parametrize("settings", [{"audit__size": 20}, {"target__accuracy": 0.8}])
def test_slips_that_are_taken_back_leave_no_trace(corpus, settings):
    made = corpus(80, accuracy=1, **settings)
    project, asked, waits = made.project, [], 0
    line = project.steps_in_line("eve")
    while (step := line.now).kind == "question":
        send(project, "eve", step, ["place_of_death", "travel"])
        assert project.take_back("eve", step.id).now.id == step.id
        asked.append(step.text)
        if not (line := send(project, "eve", step)).now:
            line, waits = project.confirm("eve", step.id), waits + 1
    with project.read() as tx:
        assert [check.right for check in all_checks(tx).values()] == [True] * len(set(asked)) == [True] * len(asked)
    assert made.true_accuracy == 1 and waits <= 2 < len(asked) < 80
    assert made.accuracy["certified"] == ("target__accuracy" in settings)


def test_two_experts_never_have_one_item(corpus):
    project = corpus(40).project
    invite(project, "fay", role="expert")
    first = project.steps_in_line("eve").now
    second = send(project, "eve", first).now
    assert len({first.text, second.text, project.next_step("fay").text}) == 3


def test_an_answer_whose_item_was_decided_meanwhile_holds_nobody_up(corpus):
    project = corpus(40).project
    second = send(project, "eve", project.steps_in_line("eve").now).now
    with project.turn("eve") as turn:
        step = turn.tx.assignments.get(turn.worker.step - 1)
        turn.tx.items.adjudicate(step.note["item"], {"relations": []}, "gold")
    assert send(project, "eve", second).now
    project.confirm_all()
    with project.read() as tx:
        assert len(all_checks(tx)) == 1
