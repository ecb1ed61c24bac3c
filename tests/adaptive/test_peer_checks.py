"""Workers who have used up the gold go on against each other, and the manager hears why one who is alone cannot."""

import pytest
from support.gate import Scripted, adaptive, in_turns, keep_gold, ordinary

from gated import check
from gated.services.status import status


@pytest.mark.parametrize("votes", [1, "adaptive"])
def test_two_good_workers_finish_a_corpus_far_beyond_their_gold(make_project, votes):
    project = adaptive(make_project, 1000, votes=votes, batches__limit=0)
    keep_gold(project, 30)
    ends = in_turns([Scripted(project, name, ordinary(0.08)) for name in "ab"])
    assert [end.data["reason"] for end in ends] == ["no_work", "no_work"]


def test_a_worker_goes_on_after_the_only_other_has_left(make_project):
    project = adaptive(make_project, 900, batches__limit=0)
    keep_gold(project, 30)
    Scripted(project, "first").work(150)
    assert Scripted(project, "second").run().kind != "stopped"
    assert status(project)["items"]["open"] <= 1  # the first worker still holds one


def test_check_foresees_and_status_explains_that_a_lone_worker_runs_out(make_project, gated):
    project = adaptive(make_project, 3000, batches__limit=0)
    assert any("works alone runs out of gold" in problem.message for problem in check(project))
    assert not status(project)["notices"]
    assert Scripted(project, "w").run().data["reason"] == "no_gold"
    for command in ("status", "check"):
        assert "1 worker was sent home while items are still open" in gated(command, project.folder).output
