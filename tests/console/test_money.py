"""The Pay, Recruiting and worker pages say what is so, and record what they showed."""

import io
import re

from support.crowd import Annotator, table

from gated.services.actors import MANAGER
from gated.services.backups.restoring import restore
from gated.services.backups.saving import back_up
from gated.services.managing import reinstate_worker
from gated.services.payouts.recording import record_payout
from gated.services.recruiting import study
from gated.services.recruiting.opening import open_recruitment

WORKER = "a" * 24


def test_only_the_amount_that_was_shown_is_recorded(make_project, manage, gated, tmp_path):
    project = make_project(100, "base")
    manager, worker = manage(project), Annotator(project, "w")
    worker.work(20)
    page = manager.get("pay")
    assert 'data-confirm="Record $0.50 to 1 worker as paid?' in page
    worker.work(20)
    shown = re.search(r'name="cents" value="(\d+)', page)[1]
    page = manager.post("pay", format="csv", cents=shown, status=422)
    assert "$1.00 is due now and not $0.50" in page
    refusal = gated("pay", "record", project.path, "-o", tmp_path / "1.csv", "--expect", "0.50", fails=True)
    assert "$1.00 is due" in refusal.output and table(project, "payments")[0]["paid"] == "0.00"
    shown = re.search(r'name="cents" value="(\d+)', page)[1]
    assert "Payout 1 of $1.00" in manager.post("pay", format="csv", cents=shown)


def test_an_overpaid_worker_is_named_everywhere(make_project, manage, gated):
    project = make_project(4, "adaptive", recruiting__base_cents=100, screening__tries=1, pay__training_cents=50)
    assert Annotator(project, WORKER, lambda step: True).run().data["reason"] == "screened_out"
    assert record_payout(project, actor=MANAGER).cents == 65 - 14
    reinstate_worker(project, 1, actor=MANAGER)
    study.close(project, actor=MANAGER)
    project.next_step(WORKER)
    assert f"Overpaid: {WORKER} by $0.51" in gated("pay", "show", project.path).output
    assert table(project, "payments")[0]["overpaid"] == "0.51"
    manager = manage(project)
    assert "Overpaid $0.51" in manager.get("pay") and "Overpaid by $0.51" in manager.get("workers/1")
    assert not re.search(r"`|gated (import|pay)", manager.get("pay") + manager.get("recruiting"))


def test_later_payouts_are_confirmed_in_the_console(make_project, manage, tmp_path):
    project = make_project(100, "base")
    Annotator(project, "=w").work(20)
    back_up(project.path, tmp_path / "saved.zip", actor=MANAGER)
    paid = manage(project).get(f"pay/{record_payout(project, actor=MANAGER).id}")
    restore(tmp_path / "saved.zip", tmp_path / "copy", actor=MANAGER)
    manager = manage(tmp_path / "copy")
    assert "Record payout" not in manager.get("pay") and "gated pay" not in manager.get("pay")
    assert "until you confirm" in manager.post("pay", format="csv", status=422)
    assert "Choose the file" in manager.post("pay/confirm", status=422)
    assert "$0.50 as paid" in manager.post("pay/confirm", files=(io.BytesIO(paid.encode()), "payout-1.csv"))
    assert "Nothing is owed" in manager.post("pay", format="csv", status=422)


def test_the_link_and_the_trial_follow_the_study(make_project, manage):
    project = make_project(9, "base", recruiting__contact="a@example.org", consent__text="Agree?")
    manager = manage(project)
    open_recruitment(project, confirmed=True, actor=MANAGER)
    assert ">Open</span>" in manager.get("recruiting")
    study.pause(project, actor=MANAGER)
    page = manager.post("recruiting/trial", places=3)
    assert "Once you resume it, the trial admits 3 more" in page and ">Paused</span>" in page
    study.close(project, actor=MANAGER)
    page = manager.post("recruiting/trial", places=3, status=422)
    assert ">Open</span>" not in page and 'id="open-link"' not in page


def test_a_decision_that_a_reason_cites_is_shown_with_its_number(make_project, manage):
    project = make_project(9, "base")
    project.next_step("w")
    manager = manage(project)
    manager.post("workers/1/stop")
    page = manager.post("workers/1/undo", decision=1)
    assert "The stop (decision 1) was undone." in page and "Decision 1, by manager" in page
