"""What the first release stored for the gates and the lessons is read, and acted on."""

from support.gate import Scripted, adaptive, belief

from gated import StateMap, Turn
from gi_plugins.checking.gating import Judged
from gi_plugins.checking.spot_checks import PeerChecks


def stored(project, state):
    with project.write() as tx:
        worker = tx.workers.enrol("w")
        worker.state |= state
        tx.workers.save(worker)
    with project.read() as tx:
        return tx.workers.find("w")


def test_gating_remembers_which_answers_it_judged(make_project):
    project = make_project()
    worker = stored(project, {"gating": {"batch": 2, "judged/": 45, "judged/a/b": 7}})
    judged = Judged.of(worker)
    assert judged == Judged(2, {"": 45, "a/b": 7})
    assert Judged.of(stored(project, worker.state)) == judged


def test_a_task_that_was_a_peer_check_is_not_given_as_work(make_project):
    project = adaptive(make_project, 3)
    worker = stored(project, {"peer_checks": [1, 3]})
    assert PeerChecks.of(worker).tasks == [1, 3]
    with project.read() as tx:
        assert Turn(tx, worker).peek(tx.config.stages["relations"]).id == 2


def test_a_lesson_that_was_under_way_goes_on(make_project):
    project = adaptive(make_project)
    lesson = {"due": "travel", "done": 1, "taught": {"travel": 1}}
    stored(project, {"screening/relations": {"judged": True}, "reteaching/relations": lesson})
    assert project.next_step("w").progress.startswith("Reminder · step 2")
    assert Scripted(project, "w").work(5).kind == "question"


def test_a_belief_is_read(make_project):
    project = adaptive(make_project)
    worker, same = stored(project, {}), {"accuracy": 0.6, "doubt": 0.4, "risk": 0.3, "suspect_from": 12, "gold": 99}
    with project.write() as tx:
        StateMap("belief_gate", dict).set(tx, worker.id, same | {"skill": 0.5, "told": 0.1})
    assert belief(project, "w") == same | {"leaked": 0.1}
