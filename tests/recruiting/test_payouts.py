import contextlib
import csv
import io
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import inspect
from support.crowd import Annotator, table

from gated import InputError, Project
from gated.services.actors import MANAGER
from gated.services.managing import numbers_of, reinstate_worker, stop_worker
from gated.services.payouts.accounts import accounts, statement, totals
from gated.services.payouts.recording import payouts, record_payout, write_payout
from gated.services.recruiting import study


def lines(project, number, format_name=None):
    write_payout(project, number, file := io.StringIO(), format_name, actor=MANAGER)
    return file.getvalue().splitlines()


def sums(project):
    with project.read() as tx:
        return totals(tx, accounts(tx))


def test_a_payout_holds_only_what_no_earlier_one_did(make_project, gated, tmp_path):
    project = make_project(100, "base")
    worker = Annotator(project, "=w")
    worker.work(30)
    first, second, copy = (tmp_path / name for name in ("1.csv", "2.csv", "copy.csv"))
    assert "$0.75 to 1 worker" in gated("pay", "record", project.path, "-o", first).output
    assert "Nothing is owed" in gated("pay", "record", project.path, "-o", second, fails=True).output
    assert not second.exists()
    worker.work(10)
    assert "exists" in gated("pay", "record", project.path, "-o", first, fails=True).output
    gated("pay", "record", project.path, "-o", tmp_path / "nowhere" / "2.csv", fails=True)
    gated("pay", "record", project.path, "-o", second)
    assert second.read_text().splitlines() == ["worker,amount,currency,payout", "'=w,0.25,USD,2"]
    gated("pay", "file", project.path, 1, "-o", copy)
    assert copy.read_bytes() == first.read_bytes()
    assert len(gated("pay", "list", project.path).output.splitlines()) == 2
    [row] = table(project, "payments")
    assert (row["earned"], row["paid"], row["owed"]) == ("1.00", "1.00", "0.00")
    with project.read() as tx:
        assert sum(line["cents"] for line in statement(tx, 1)) == 0


def test_looking_at_payments_changes_nothing(make_project, gated):
    project = make_project(30, "base")
    Annotator(project, "w").work(25)

    def everything():
        with project.read() as tx:
            names = sorted({*inspect(project.database.engine).get_table_names()} - {"actions"})
            done = [action for action in tx.history.since() if action.kind != "export"]
            return [done, *(tx._db.all(f"SELECT * FROM {name}") for name in names)]

    before = everything()
    assert "part batch 2" in gated("pay", "show", project.path, "w").output
    for command in (("pay", "show", project.path), ("pay", "list", project.path), ("export", project.path, "payments")):
        gated(*command)
    assert everything() == before


@given(st.lists(st.tuples(st.sampled_from(["a", "b", "invited"]), st.integers(0, 9)), min_size=1, max_size=8))
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_payouts_and_the_platform_add_up_to_what_was_earned(recruiting, arrive, moves):
    project = recruiting(100, "base", votes=3, batches__size=3, batches__limit=4, recruiting__base_cents=70)
    for name in "ab":
        arrive(project, name)
    for name, count in [*moves, (None, 0)]:
        if name:
            Annotator(project, name).work(count)
        else:
            study.close(project, actor=MANAGER)
            project.clock.now += 601
        with contextlib.suppress(InputError):
            record_payout(project, "prolific" if count % 2 else "csv", actor=MANAGER)
    with project.read() as tx:
        numbers = [payout.id for payout in payouts(tx)]
    paid = Counter()
    for row in (row for number in numbers for row in csv.DictReader(lines(project, number, "csv"))):
        paid[row["worker"]] += Decimal(row["amount"])
    for row in table(project, "payments"):
        assert paid[row["worker"]] == max(0, Decimal(row["earned"]) - Decimal(row["platform"]))


def test_managers_who_record_at_once_make_one_payout(make_project):
    project = make_project(10, "base")
    Annotator(project, "w").run()

    def record(_):
        with Project.open(project.path) as own, contextlib.suppress(InputError):
            return record_payout(own, actor=MANAGER).cents

    with ThreadPoolExecutor(6) as pool:
        assert [cents for cents in pool.map(record, range(6)) if cents] == [25]


def test_stopped_workers_and_those_who_ran_out_are_paid_for_a_part_batch(make_project):
    project = make_project(7, "base")
    Annotator(project, "stopped").work(3)
    stop_worker(project, *numbers_of(project, "stopped"), withdraw=True, actor=MANAGER)
    Annotator(project, "ran-out").run()
    assert lines(project, record_payout(project, actor=MANAGER).id)[1:] == ["stopped,0.08,USD,1", "ran-out,0.18,USD,1"]


@pytest.fixture
def prolific(recruiting, arrive):
    project = recruiting(
        200,
        votes=5,
        batches__limit=3,
        pay__training_cents=40,
        pay__part_batches=True,
        recruiting__base_cents=100,
        recruiting__screened_out_cents=14,
    )
    for name in ("done", "failed", "brief", "away"):
        arrive(project, name)
    Annotator(project, "done").run()
    Annotator(project, "failed", lambda step: True).run()
    Annotator(project, "brief").work(4)
    stop_worker(project, *numbers_of(project, "brief"), actor=MANAGER)
    Annotator(project, "away").work(20)
    Annotator(project, "colleague").work(20)
    return project


def test_bonus_lines_leave_out_what_the_platform_pays(prolific, gated, tmp_path, amend, clock):
    result = gated("pay", "record", prolific.path, "--format", "prolific", "-o", tmp_path / "bonus.txt")
    assert (tmp_path / "bonus.txt").read_bytes() == b"done,0.90\nfailed,0.26\n"
    assert "may still be at work" in result.output and "need a CSV payout" in result.output
    amend(prolific, "recruiting.base_cents", 10)
    study.close(prolific, actor=MANAGER)
    with pytest.raises(InputError, match="may still be at work"):
        record_payout(prolific, "prolific", actor=MANAGER)
    clock.now += 600
    assert lines(prolific, record_payout(prolific, "prolific", actor=MANAGER).id) == ["away,0.90"]
    assert lines(prolific, record_payout(prolific, actor=MANAGER).id)[1:] == ["colleague,0.90,USD,3"]
    assert sums(prolific).owed == 0
    with pytest.raises(InputError, match="did not come from Prolific"):
        lines(prolific, 3, "prolific")


def test_the_platforms_export_corrects_what_was_assumed(prolific, gated, tmp_path):
    record_payout(prolific, "prolific", actor=MANAGER)
    (export := tmp_path / "export.csv").write_text(
        "Submission id,Participant id,Status,Age\n"
        "s1,done,APPROVED,30\ns2,done,RETURNED,30\ns3,failed,SCREENED OUT,40\n"
        "s4,brief,RETURNED,50\ns5,away,TIMED-OUT,60\ns6,unknown,APPROVED,70\n"
    )
    assert "of 4 workers" in gated("import", prolific.path, "submissions", export).output
    assert lines(prolific, record_payout(prolific, "prolific", actor=MANAGER).id) == ["brief,0.50", "away,0.90"]
    assert not any("completion code" in warning for warning in sums(prolific).warnings)
    export.write_text("Participant id,Status\nfailed,APPROVED\n")
    gated("import", prolific.path, "submissions", export)
    assert table(prolific, "payments")[1]["platform"] == "1.00"
    export.write_text("Participant id,Status\ndone,PAID\n")
    assert "line 2: its status is 'PAID'" in gated("import", prolific.path, "submissions", export, fails=True).output


def test_an_approval_overrules_the_screen_out_reward_of_a_reinstated_worker(prolific, gated, tmp_path):
    record_payout(prolific, "prolific", actor=MANAGER)
    reinstate_worker(prolific, *numbers_of(prolific, "failed"), actor=MANAGER)
    Annotator(prolific, "failed").run()
    (export := tmp_path / "export.csv").write_text("Participant id,Status\nfailed,APPROVED\n")
    gated("import", prolific.path, "submissions", export)
    row = table(prolific, "payments")[1]
    assert row["platform"] == "1.00"
    assert Decimal(row["earned"]) == sum(Decimal(row[part]) for part in ("platform", "paid", "owed"))


def test_bonus_lines_need_the_base_reward(recruiting, arrive):
    project = recruiting(3, "base")
    arrive(project, "w")
    Annotator(project, "w").run()
    with pytest.raises(InputError, match=r"recruiting\.base_cents"):
        record_payout(project, "prolific", actor=MANAGER)


@pytest.mark.parametrize(("cents", "currency", "warned"), [(40, "USD", True), (45, "USD", False), (40, "GBP", False)])
def test_the_hourly_rate_leaves_out_breaks_and_is_held_to_the_floor(make_project, clock, cents, currency, warned):
    project = make_project(50, "base", batches__summary=False, pay__batch_cents=cents, pay__currency=currency)
    worker = Annotator(project, "w")  # ten seconds a question, so 18 batches an hour
    worker.work(20)
    clock.now += 86_400
    worker.work(20)
    assert sums(project).hourly == 18 * cents
    assert any("Prolific's floor" in warning for warning in sums(project).warnings) == warned
