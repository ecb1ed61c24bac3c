"""An expert takes back a slip in a pilot, and is not kept waiting for that."""

from support.piloting import opinion

from gated import PilotRecords


def test_slips_that_are_taken_back_leave_no_trace(shop):
    project = shop("ann bo", answered=False, pilot__size=8, pilot__per_label=0)
    asked = {"ann": [], "bo": []}
    for _ in range(8):
        for name, steps in asked.items():
            steps.append(step := project.steps_in_line(name).now)
            for slip in (True, False):
                right = opinion(name, step.text)
                value = ["neutral" if right == ["positive"] else "positive"] if slip else right
                assert project.answer(name, step.id, value, provisional=True).accepted
                assert (project.steps_in_line(name).now is None) == (len(steps) == 8)
                assert not slip or project.take_back(name, step.id).now == step
    with project.read() as tx:
        assert not PilotRecords(tx).phase.complete
    for name, steps in asked.items():
        assert [step.progress for step in steps] == [f"Pilot · question {n} of about 8" for n in range(1, 9)]
        assert project.confirm(name, steps[-1].id).now.kind == "finished"
    with project.read() as tx:
        given = [list(case.answers.values()) for case in PilotRecords(tx).cases()]
    assert given == [[opinion("ann", step.text)] * 2 for step in asked["ann"]]
