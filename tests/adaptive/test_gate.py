import pytest
from support.crowd import table
from support.gate import Scripted, adaptive, belief, blunder, counted, decisions, guess, reinstate, turning

from gated import Stop
from gated.engine.appeals import unfairly_stopped
from gated.services.importing import save_gold
from gated.services.status import status


def test_adaptive_is_the_default(make_project):
    assert make_project(preset=None).config.project.preset == "adaptive"


@pytest.mark.parametrize("seconds", [0, 0.2])
def test_speed_alone_stops_nobody(make_project, seconds):
    project = adaptive(make_project, 400)
    Scripted(project, "slow", seconds=30).run()
    assert Scripted(project, "quick", seconds=seconds).run().data["reason"] == "complete"
    assert all(counted(project, "quick"))


@pytest.mark.parametrize("seed", [1, 5, 6, 9, 10, 11])
def test_a_turncoat_loses_the_late_votes_and_no_pay_and_reinstating_restores_them(make_project, seed):
    project = adaptive(make_project, seed=seed)
    worker = Scripted(project, "w", turning(160))
    assert worker.run().kind == "stopped"

    honest = sum(not worker.is_known(step) for step in worker.batch_steps[:160])
    votes = counted(project, "w")
    assert all(votes[: honest - 50]) and not any(votes[honest:])
    assert len(table(project, "labels")) == sum(votes)
    assert float(table(project, "payments")[0]["earned"]) >= 25 * len(worker.batch_steps) / 1000
    ((by, reason),) = decisions(project, "stopped")
    assert by == "belief_gate" and "gold were right" in reason and "missed" in reason

    reinstate(project, "w")
    assert all(counted(project, "w"))


def test_a_reinstated_worker_is_stopped_again_only_on_new_evidence(make_project):
    project = adaptive(make_project, batches__limit=0)
    worker = Scripted(project, "w", blunder)
    assert worker.run().kind == "stopped"
    reinstate(project, "w")
    worker.policy = lambda worker, step: None
    assert worker.work(60).kind == "question"
    assert all(counted(project, "w"))
    worker.policy = blunder
    assert worker.run().kind == "stopped"


def test_a_stop_falls_once_the_gold_behind_it_is_mended(make_project):
    project = adaptive(make_project)
    given = {}
    worker = Scripted(project, "w", lambda worker, step: given.setdefault(step.text, blunder(worker, step)))
    assert worker.run().kind == "stopped"
    with project.read() as tx:
        assert unfairly_stopped(tx) == []
        gold = [entry.record for entry in tx.gold.pool("relations").values()]
    save_gold(project, [record | {"relations": given.get(record["text"], record["relations"])} for record in gold])
    with project.read() as tx:
        assert unfairly_stopped(tx) == [tx.workers.find("w").id]


def test_a_crowd_with_78_percent_of_whole_answers_right_is_kept(make_project):
    def ordinary(worker, step):
        return sorted({*worker.right(step)} ^ {worker.rng.choice(step.options)}) if worker.rng.random() < 0.22 else None

    projects = [adaptive(make_project, 1500, seed=seed) for seed in range(4)]
    ends = [
        Scripted(one, f"w{n}-{seed}", ordinary).work(100).kind for seed, one in enumerate(projects) for n in range(12)
    ]
    assert ends.count("stopped") <= len(ends) / 12


@pytest.mark.parametrize("policy", [guess, lambda worker, step: [], lambda worker, step: ["lived_in"]])
def test_guessing_and_always_giving_one_answer_fail(make_project, policy):
    project = adaptive(make_project)
    worker = Scripted(project, "w", policy)
    assert worker.work(60).kind == "stopped"
    assert sum(counted(project, "w")) <= 5


def test_the_commonest_answer_fails_even_where_most_gold_has_it(make_project):
    project = adaptive(make_project)
    with project.read() as tx:
        gold = [entry.record for entry in tx.gold.pool("relations").values()]
    empty = [record | {"text": f"{record['text']} ({n})", "relations": []} for n in range(3) for record in gold]
    save_gold(project, gold + empty)
    assert Scripted(project, "w", lambda worker, step: []).work(60).kind == "stopped"


def test_accounts_that_share_gold_answers_fail_even_with_all_of_them(make_project):
    project = adaptive(make_project, 1200)
    for number in range(4):
        Scripted(project, f"honest{number}").run()
    for name in ("ring1", "ring2"):
        cheat = Scripted(project, name, lambda worker, step: None if worker.is_known(step) else guess(worker, step))
        assert cheat.run().kind == "stopped"
        assert not any(counted(project, name))
    assert "told the gold's answers" in decisions(project, "stopped")[0][1]


def test_workers_who_differ_on_the_work_but_pass_their_gold_are_kept(make_project):
    project = adaptive(make_project, 60, votes=2)
    Scripted(project, "a").run()
    contrary = Scripted(project, "b", lambda worker, step: None if worker.is_known(step) else blunder(worker, step))
    assert contrary.run().kind == "finished"
    assert belief(project, "b")["accuracy"] < belief(project, "a")["accuracy"]


class TestLeavingUnderDoubt:
    @pytest.fixture
    def leaver(self, make_project):
        worker = Scripted(adaptive(make_project), "w", turning(40))
        worker.work(40)
        while belief(worker.project, "w")["suspect_from"] is None:
            worker.work(1)
        assert worker.next().kind != "stopped"
        return worker

    def test_an_export_has_none_of_the_bad_votes_though_no_job_ran(self, leaver):
        labels = table(leaver.project, "labels")
        assert len(labels) >= 15
        assert all(row["relations"] == leaver.right(_as_step(row, leaver)) for row in labels)
        assert len(labels) < len(counted(leaver.project, "w"))
        assert all(counted(leaver.project, "w")) and not decisions(leaver.project, "withdrawn")
        assert "exported labels do not rest on them" in status(leaver.project)["notices"][0]

    def test_the_votes_count_again_once_the_doubt_clears(self, leaver):
        go_away(leaver)
        assert not all(counted(leaver.project, "w"))
        leaver.policy = lambda worker, step: None
        leaver.work(60)
        assert all(counted(leaver.project, "w"))

    def test_a_later_stop_takes_them_over(self, leaver):
        go_away(leaver)
        assert not all(counted(leaver.project, "w"))
        assert leaver.run().kind == "stopped"
        reinstate(leaver.project, "w")
        assert all(counted(leaver.project, "w"))

    def test_the_manager_can_overrule_it(self, leaver):
        go_away(leaver)
        project = leaver.project
        assert not all(counted(project, "w"))
        with project.write() as tx:
            tx.workers.undo(tx.workers.find("w"), tx._db.value("SELECT id FROM decisions WHERE kind = 'withdrawn'"))
        go_away(leaver)
        assert all(counted(project, "w"))

    def test_the_job_waits_until_they_are_away(self, leaver):
        project = leaver.project
        (job,) = project.config.plugins["doubted_votes"].jobs(project.config)
        job.run(project)
        assert not decisions(project, "withdrawn")
        project.clock.now += 16 * 60
        job.run(project)
        assert decisions(project, "withdrawn")[0][1].startswith("Left under doubt.")

    def test_the_managers_stop_and_its_undoing_leave_the_gate_as_it_was(self, leaver):
        go_away(leaver)
        project = leaver.project
        before = belief(project, "w"), counted(project, "w")
        with project.write() as tx:
            tx.workers.stop(tx.workers.find("w"), Stop("manager", "By mistake."))
        reinstate(project, "w")
        assert (belief(project, "w"), counted(project, "w")) == before


def go_away(worker):
    project = worker.project
    project.clock.now += 16 * 60
    for job in project.config.plugins["doubted_votes"].jobs(project.config):
        job.run(project)


def _as_step(row, worker):
    return next(step for step in worker.steps if step.text == row["text"])


class TestSecondTry:
    def answer(self, project, worker, step, right):
        return project.answer("w", step.id, (worker.right if right else worker.wrong)(step))

    def test_wrong_then_right_passes(self, make_project):
        project = adaptive(make_project, 20)
        worker = Scripted(project, "w")
        for _ in range(5):
            step = worker.next()
            reply = self.answer(project, worker, step, right=False)
            assert not reply.accepted and reply.expected is None
            assert self.answer(project, worker, step, right=True).accepted
        assert worker.run().kind == "finished"
        assert len(table(project, "labels")) == 20

    def test_wrong_twice_gets_the_failure_code_and_reloading_adds_no_try(self, make_project):
        project = adaptive(make_project, completion__screened_out="OUT1")
        worker = Scripted(project, "w")
        while (step := worker.next()).kind == "question":
            self.answer(project, worker, step, right=False)
            assert worker.next().id == step.id
            assert self.answer(project, worker, step, right=False).expected == worker.right(step)
            self.answer(project, worker, step, right=True)
        assert step.data["reason"] == "screened_out" and "OUT1" in step.text
