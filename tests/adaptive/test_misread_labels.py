"""A label that the whole crowd misreads, beside one bad gold and one bad worker."""

import json

import pytest
from support.crowd import in_batch, made_up_truth, table
from support.gate import Scripted, adaptive, decisions, in_turns, ordinary

from gated import check, study
from gated.services.importing import save_gold


def misreading(share):
    def policy(worker, step):
        if worker.right(step) == ["travel"] and worker.rng.random() < share:
            return ["lived_in"]
        return ordinary(0.05)(worker, step)

    return policy


class Misreader(Scripted):
    """Follows the policy in screening too, on the first try."""

    def do(self, step):
        if not in_batch(step) and step.kind == "question" and (value := self.policy(self, step)) is not None:
            self.project.answer(self.name, step.id, value)
        super().do(step)


def crowd(project, policies, seed):
    return [Misreader(project, f"w{number}-{seed}", policy) for number, policy in enumerate(policies)]


def state(project):
    with project.read() as tx:
        return study(tx).state


def warnings(project):
    return [problem.message for problem in check(project) if "confuse" in problem.message]


def flagged(project):
    return [gold for gold in table(project, "gold") if gold["flagged"]]


@pytest.mark.parametrize("seed", range(2))
def test_a_shared_misreading_pauses_once_is_named_and_stops_nobody(make_project, gated, seed):
    project = adaptive(make_project, 1200, seed=seed)
    workers = crowd(project, [misreading(1)] * 14, seed)
    in_turns(workers)
    assert state(project) == "paused"
    (warning,) = warnings(project)
    assert "confuse `travel` with `lived_in`" in warning and "gated study resume" in warning
    assert warning in gated("status", project.folder).output
    assert json.loads(gated("status", project.folder, "--json").output)["notices"][0] == warning

    gated("study", "resume", project.folder)
    in_turns(workers)
    assert state(project) == "running"
    assert len(table(project, "answers")) >= 1200
    assert not decisions(project, "stopped") and not flagged(project)
    (warning,) = warnings(project)
    assert "paused" not in warning


@pytest.mark.parametrize("seed", range(2))
def test_a_partial_misreading_is_named_and_is_not_taken_for_bad_gold(make_project, seed):
    project = adaptive(make_project, 1200, seed=seed)
    in_turns(crowd(project, [misreading(0.7)] * 14, seed))
    (warning,) = warnings(project)
    assert "confuse `travel` with `lived_in`" in warning
    assert not decisions(project, "stopped") and not flagged(project)


def test_those_stopped_before_the_crowd_was_seen_to_share_it_are_let_back(make_project):
    for seed in range(8):  # whether the first misreader is stopped in time is a matter of chance
        project = adaptive(make_project, 3000, batches__limit=0, seed=seed)
        first, *others = crowd(project, [misreading(1)] * 5, seed)
        if first.work(300).kind == "stopped":
            break
    assert decisions(project, "stopped")
    assert [worker.run() for worker in others][-1].data["reason"] == "paused"
    assert not decisions(project, "stopped")
    assert decisions(project, "reinstated")[0][0] == "misread_labels"


def test_a_guesser_is_still_stopped_in_a_crowd_that_misreads(make_project, gated):
    project = adaptive(make_project, 1200)
    in_turns(crowd(project, [misreading(1)] * 8, 0))
    gated("study", "resume", project.folder)
    assert Scripted(project, "lazy", lambda worker, step: ["lived_in"]).work(60).kind == "stopped"


def test_one_workers_misreading_is_their_own(make_project):
    stopped = 0
    for seed in range(6):
        project = adaptive(make_project, 1500, batches__limit=0, seed=seed)
        odd, *others = crowd(project, [misreading(1), *[misreading(0)] * 6], seed)
        for worker in others:
            worker.work(80)
        stopped += odd.work(300).kind == "stopped"
        assert state(project) == "running" and not warnings(project)
        assert any("travel" in reason for _, reason, *_ in decisions(project, "retaught"))
    assert stopped >= 3


def test_one_bad_gold_is_flagged_and_is_no_confusion(make_project):
    project = adaptive(make_project, 1500)
    workers = [Scripted(project, f"w{number}", ordinary(0.05)) for number in range(14)]
    for worker in workers:
        worker.work(1)
    gold = sorted(table(project, "gold"), key=lambda row: row["shown"])[:30]
    bad = next(row for row in gold if row["relations"] == ["lived_in"])
    bad["relations"] = ["travel"]
    save_gold(project, [{k: v for k, v in row.items() if k not in ("origin", "shown", "flagged")} for row in gold])
    in_turns(workers)
    assert [row["text"] for row in flagged(project)] == [bad["text"]]
    assert state(project) == "running" and not warnings(project)


@pytest.mark.parametrize("seed", range(3))
def test_a_misreading_that_begins_after_screening_settles_no_wrong_label(make_project, seed):
    def policy(worker, step):
        return ["lived_in"] if worker.right(step) == ["travel"] else ordinary(0.05)(worker, step)

    project = make_project(300, preset=None, seed=seed)
    in_turns([Scripted(project, f"w{n}-{seed}", policy) for n in range(14)])
    settled = [made_up_truth(row["text"]) for row in table(project, "labels") if row["relations"] == ["lived_in"]]
    assert settled.count(["travel"]) <= 0.16 * len(settled)
    assert any("confuse" in problem.message for problem in check(project))
