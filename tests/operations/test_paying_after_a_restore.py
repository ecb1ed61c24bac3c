"""No restore makes a project pay a cent again, or name someone who was erased."""

import pytest
from support.crowd import Annotator, table

from gated import Project, invite
from gated.models import WorkerKey
from gated.services.actors import MANAGER
from gated.services.erasure import erase
from gated.services.payouts.recording import record_payout
from gated.services.recruiting import study

EARLY, LATE = "a" * 24, "b" * 24


def money(project):
    return {row["worker"]: (row["earned"], row["paid"], row["owed"]) for row in table(project, "payments")}


def test_a_restore_in_place_keeps_payouts_earnings_and_erasures(make_project, store, gated, tmp_path):
    project = make_project(200, "base", votes=5, batches__limit=2, **store)
    Annotator(project, "early").work(20)
    Annotator(project, "Quillfeather").work(4)
    gated("backup", project.path, "-o", saved := tmp_path / "saved.zip")
    Annotator(project, "early").run()
    Annotator(project, "late").work(20)
    gated("pay", "record", project.path, "-o", first := tmp_path / "first.csv")
    Annotator(project, "late").work(4)
    erase(project, 2, actor=MANAGER)
    study.pause(project, actor=MANAGER)
    before, link = money(project), invite(project, "late")

    gated("restore", saved, project.path, "--replace")
    assert (money(project), invite(project, "late"), len(table(project, "answers"))) == (before, link, 24)
    assert "Quillfeather" not in str([table(project, name) for name in ("workers", "answers")])
    gated("pay", "file", project.path, 1, "-o", copy := tmp_path / "copy.csv")
    assert copy.read_text() == first.read_text().replace("Quillfeather", "erased-2")
    assert "payout 2: $0.10 to 1 worker" in gated("pay", "record", project.path, "-o", tmp_path / "second.csv").output
    assert project.next_step(WorkerKey(3)).data["reason"] == "paused"
    study.resume(project, actor=MANAGER)
    assert project.next_step("early").data["reason"] == "complete"

    (kept,) = project.path.glob("store/before-restore-*.zip")
    gated("restore", kept, project.path, "--replace")
    assert "Nothing is owed" in gated("pay", "record", project.path, "-o", tmp_path / "third.csv", fails=True).output
    study.resume(project, actor=MANAGER)  # that backup was of a paused study
    Annotator(project, "newcomer").work(1)
    assert record_payout(project, actor=MANAGER).id == 3


@pytest.fixture
def copy(make_project, gated, tmp_path):
    """A new folder from a backup that holds payout 1, and lacks payout 2 and one of its two workers."""
    project = make_project(200, "base", votes=5, batches__limit=1, recruiting__base_cents=10)
    Annotator(project, "c" * 24).run()
    gated("pay", "record", project.path, "-o", tmp_path / "1.csv")
    Annotator(project, EARLY).run()
    gated("backup", project.path, "-o", tmp_path / "saved.zip")
    Annotator(project, LATE).run()
    gated("pay", "record", project.path, "-o", tmp_path / "2.csv")
    for number in (1, 2):
        gated("pay", "file", project.path, number, "-o", tmp_path / f"{number}.txt", "--format", "prolific")
    assert "gated pay confirm" in gated("restore", tmp_path / "saved.zip", tmp_path / "copy").output
    with Project.open(tmp_path / "copy") as restored:
        yield restored


@pytest.mark.parametrize("files", [["1.csv", "2.csv", "2.csv"], ["2.txt"]])
def test_a_new_folder_pays_nothing_until_later_payouts_are_confirmed(copy, gated, tmp_path, files):
    record = ("pay", "record", copy.path, "-o", tmp_path / "again.csv")
    assert "until you confirm" in gated(*record, fails=True).output
    assert "$0.80 as paid" in gated("pay", "confirm", copy.path, *(tmp_path / name for name in files)).output
    Annotator(copy, LATE).run()
    assert "Nothing is owed" in gated(*record, fails=True).output
    assert money(copy)[EARLY] == money(copy)[LATE] == ("0.50", "0.40", "0.00")
    assert "nothing to confirm" in gated("pay", "confirm", copy.path, "--none", fails=True).output


def test_a_confirmation_that_cannot_be_trusted_changes_nothing(copy, gated, tmp_path):
    before = money(copy)
    for text, message in {
        "": "is empty",
        (tmp_path / "1.txt").read_text(): "same lines as payout 1",
        f"{EARLY},0.40\n{LATE},much\n": "line 2",
        f"worker,amount,currency,payout\n{EARLY},0.40,GBP,3\n": "pays in GBP",
        f"worker,earned\n{EARLY},0.50\n": "an amount",
    }.items():
        (bad := tmp_path / "bad.csv").write_text(text)
        assert message in gated("pay", "confirm", copy.path, tmp_path / "2.csv", bad, fails=True).output
    assert "or else --none" in gated("pay", "confirm", copy.path, fails=True).output
    assert money(copy) == before
    gated("pay", "confirm", copy.path, "--none")
    assert record_payout(copy, actor=MANAGER).cents == 40
