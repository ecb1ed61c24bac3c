import itertools

import pytest
from support.crowd import in_batch
from support.gate import Scripted, adaptive, blunder, counted, decisions, guess, keep_gold

from gated import InputError, check


def gold_places(worker):
    return [place for place, step in enumerate(worker.batch_steps) if worker.is_known(step)]


def test_gold_comes_at_no_fixed_place_and_never_far_apart(make_project):
    project = adaptive(make_project, 600)
    places = []
    for name in "abc":
        (worker := Scripted(project, name)).run()
        places.append(gold_places(worker))
    gaps = [later - earlier for own in places for earlier, later in itertools.pairwise([-1, *own])]
    assert len(set(gaps)) > 8 and max(gaps) <= 24
    assert not set.intersection(*map(set, places))


def test_gold_comes_more_often_in_doubt(make_project):
    project = adaptive(make_project)
    sure, shaky = Scripted(project, "sure"), Scripted(project, "shaky", guess)
    sure.run()
    shaky.run()
    assert len(gold_places(shaky)) / len(shaky.batch_steps) > 2 * len(gold_places(sure)) / len(sure.batch_steps)


def test_the_next_worker_gets_the_gold_that_the_last_did_not(make_project):
    project = adaptive(make_project)
    first, second = Scripted(project, "a"), Scripted(project, "b")
    first.work(100)
    second.work(100)
    hidden = {second.batch_steps[place].text for place in gold_places(second)}
    assert hidden and hidden.isdisjoint(step.text for step in first.steps)


def test_skipping_a_check_brings_another(make_project):
    project = adaptive(make_project)
    worker = Scripted(project, "w")
    step = worker.run(lambda step: in_batch(step) and worker.is_known(step))
    assert project.skip("w", step.id).accepted
    assert worker.is_known(worker.next())


def test_with_no_gold_left_and_no_peer_there_is_no_more_work(make_project):
    project = adaptive(make_project)
    keep_gold(project, 10)
    worker = Scripted(project, "w")
    assert worker.run().data["reason"] == "no_gold"
    assert worker.is_known(worker.batch_steps[-1])


def test_with_no_gold_left_settled_items_take_its_place(make_project):
    project = adaptive(make_project, 600, batches__limit=0)
    keep_gold(project, 10)
    Scripted(project, "first").run()
    worker = Scripted(project, "w")
    assert worker.work(150).kind == "question"
    worker.policy = blunder
    assert worker.work(80).kind == "stopped"
    assert "differed from other workers" in decisions(project, "stopped")[0][1]
    assert len({step.text for step in worker.batch_steps}) == len(worker.batch_steps)
    assert not counted(project, "w")[-1]


class TestReteaching:
    def misreader(self, make_project):
        def policy(worker, step):
            return [name for name in worker.right(step) if name != "lived_in"]

        return Scripted(adaptive(make_project, 600, batches__limit=0), "w", policy)

    def test_the_lesson_comes_first_and_one_who_learns_goes_on(self, make_project):
        worker = self.misreader(make_project)
        page = worker.run(lambda step: step.data.get("role") == "reteaching")
        (option,) = worker.project.config.stages["relations"].among(["lived_in"])
        assert option.definition in page.text
        assert "lived_in" in decisions(worker.project, "retaught")[0][1]
        worker.do(page)
        practice = worker.next()
        assert worker.project.answer("w", practice.id, []).expected == worker.right(practice)
        worker.policy = lambda worker, step: None
        assert worker.work(100).kind == "question"

    def test_one_who_never_gives_the_answer_shown_gets_through_the_lesson_and_is_stopped(self, make_project):
        worker = self.misreader(make_project)
        worker.do(worker.run(lambda step: step.data.get("role") == "reteaching"))
        while (step := worker.next()).progress.startswith("Reminder"):
            assert [worker.project.answer("w", step.id, []).accepted for _ in range(3)] == [False, False, True]
        assert worker.run().kind == "stopped"

    def test_one_who_does_not_learn_is_stopped(self, make_project):
        worker = self.misreader(make_project)
        assert worker.run().kind == "stopped"
        assert len(decisions(worker.project, "retaught")) == 1
        assert "second lesson on lived_in" in decisions(worker.project, "stopped")[0][1]

    def test_one_who_ticks_a_relation_everywhere_is_taught_before_being_stopped(self, make_project):
        worker = Scripted(adaptive(make_project), "w", lambda worker, step: [*worker.right(step), "travel"])
        worker.run()
        assert "travel" in decisions(worker.project, "retaught")[0][1]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"adaptive_votes__min_votes": 4, "adaptive_votes__max_votes": 3}, "min_votes is above"),
        ({"adaptive_votes__confidence": 0.9999, "adaptive_votes__max_votes": 1}, "can never be reached"),
        ({"adaptive_votes__confidence": 1}, "adaptive_votes.confidence"),
        ({"belief_gate__min_skill": 0.99}, "belief_gate.min_skill"),
        ({"belief_gate__enabled": False}, "needs belief_gate"),
        ({"spot_checks__gap": 0}, "spot_checks.gap"),
    ],
)
def test_impossible_settings_are_refused(make_project, values, words):
    with pytest.raises(InputError, match=words):
        adaptive(make_project, **values)


def test_check_refuses_too_little_gold_and_warns_of_little(make_project, gated):
    project = adaptive(make_project)
    keep_gold(project, 12)
    assert any("sent home early" in problem.message and not problem.fatal for problem in check(project))
    keep_gold(project, 6)
    assert "checking a worker needs 9" in gated("check", project.folder, fails=True).output
