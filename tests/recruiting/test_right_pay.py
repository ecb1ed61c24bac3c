"""Pay stays right when plugins are switched off, a screen-out is lifted, or a backup is restored."""

import pytest
from support.crowd import Annotator, table

from gated import InputError, Stop
from gated.services import managing
from gated.services.actors import MANAGER, Actor, NotAllowedError
from gated.services.erasure import erase
from gated.services.payouts.recording import record_payout
from gated.services.recruiting import study


def test_pay_goes_by_the_size_of_a_batch_even_with_batches_off(make_project):
    project = make_project(10, "base", batches__enabled=False, batches__size=5, batches__limit=1)
    Annotator(project, "w").run()
    assert table(project, "payments")[0]["earned"] == "1.00"


def test_work_after_a_restore_in_place_is_paid(make_project, gated, tmp_path):
    project = make_project(200, "base", votes=5)
    Annotator(project, "early").work(5)
    gated("backup", project.path, "-o", saved := tmp_path / "saved.zip")
    Annotator(project, "early").work(35)
    Annotator(project, "late").work(20)
    gated("restore", saved, project.path, "--replace")
    for name in ("early", "late"):
        Annotator(project, name).work(20)
    assert [row["earned"] for row in table(project, "payments")] == ["1.50", "1.00"]


@pytest.mark.parametrize("sees_the_exit", [True, False])
def test_a_reinstated_worker_is_not_paid_what_the_platform_is_about_to(recruiting, arrive, sees_the_exit):
    rewards = {"recruiting__base_cents": 100, "recruiting__screened_out_cents": 14}
    project = recruiting(200, "base", batches__limit=3, **rewards)
    worker = arrive(project, "w")
    Annotator(project, "w").work(2)
    with project.turn("w") as turn:
        turn.tx.workers.stop(turn.worker, Stop("screening", "A test.", "screened_out"))
    assert not sees_the_exit or "SCREENED2" in project.next_step("w").text
    assert record_payout(project, actor=MANAGER).cents == 5 + 15 - 14
    managing.reinstate_worker(project, worker, actor=MANAGER)
    Annotator(project, "w").work(50)
    with pytest.raises(InputError, match="may still be at work"):
        record_payout(project, actor=MANAGER)
    Annotator(project, "w").run()
    assert record_payout(project, actor=MANAGER).cents == 150 + 15 - 6 - 100


def test_only_a_manager_decides_and_their_name_is_recorded(make_project, gated):
    project, viewer = make_project(3, "base"), Actor("vi", "viewer")
    Annotator(project, "Quill").work(1)
    for act in (study.close, record_payout, lambda project, actor: erase(project, 1, actor=actor)):
        with pytest.raises(NotAllowedError):
            act(project, actor=viewer)
    managing.stop_worker(project, 1, "Quill asked.", actor=Actor("mo", "manager"))
    erase(project, 1, despite_debt=True, actor=MANAGER)
    assert "stopped by mo. erased-1 asked." in gated("crowd", "decisions", project.path).output


def test_a_stopped_workers_last_answer_holds_no_money_from_others(make_project):
    project = make_project(50, "base", budget__cents=55, pay__bonus_cents=0)
    step = project.next_step("stopped")
    managing.stop_worker(project, 1, actor=MANAGER)
    assert project.answer("stopped", step.id, []).accepted
    assert project.next_step("next").kind == "question"


def test_a_payouts_file_cannot_replace_the_projects_own(make_project, gated):
    project = make_project(3, "base")
    Annotator(project, "w").run()
    record_payout(project, actor=MANAGER)
    before = (gold := project.path / "gold.jsonl").read_text()
    gated("pay", "file", project.path, 1, "-o", gold, fails=True)
    assert gold.read_text() == before
