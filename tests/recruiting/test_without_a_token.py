"""Unverified ids, several studies, the platform's floor and its adjustments, with nothing but the export."""

import json
from types import ModuleType

import pytest
from support.crowd import Annotator, table

from gated import Platform, Project, accounts, hookimpl, invite
from gated.services.actors import MANAGER
from gated.services.erasure import erase
from gated.services.payouts.accounts import totals
from gated.services.platform_api.studies import plan
from gated.services.recruiting.admission import AdmissionError, admit
from gated.services.recruiting.opening import open_link
from gated.simulation.crowds import CROWDS
from gated.simulation.scratch import Source, sample
from gated.simulation.working import Shift

SMALL = {"batches__size": 2, "batches__limit": 2, "recruiting__base_cents": 60}


def come(project, name, study="A", session=""):
    return admit(project, name, {"STUDY_ID": study, "SESSION_ID": session}, f"browser of {name}", name)


def finish(project, name, **link):
    come(project, name, **link)
    return Annotator(project, name).run()


@pytest.fixture
def export(gated, tmp_path):
    def take_in(project, *rows, header="Participant id,Status"):
        (file := tmp_path / "export.csv").write_text("\n".join([header, *rows]))
        return gated("import", project.path, "submissions", file).output

    return take_in


@pytest.fixture
def bonus_lines(gated, tmp_path):
    def record(project, *options):
        (file := tmp_path / "bonus.txt").unlink(missing_ok=True)
        output = gated("pay", "record", project.path, "--format", "prolific", "-o", file, *options).output
        return file.read_text().split(), output

    return record


def test_an_unverified_id_is_not_paid_and_settles_nothing_for_good(recruiting, gated, export, bonus_lines, tmp_path):
    project = recruiting(12, "base", votes=1, **SMALL)
    for name in ("real", "made-up"):
        finish(project, name)
    Annotator(project, "invited").run()
    assert [row.get("provisional", False) for row in table(project, "labels")].count(True) == 8
    assert "Unverified: real, made-up" in json.loads(gated("status", project.path, "--json").output)["notices"][0]
    assert "to 1 worker" in gated("pay", "record", project.path, "-o", tmp_path / "1.csv").output

    assert "Not in the export: made-up" in export(project, "real,APPROVED")
    assert [row.get("provisional") for row in table(project, "labels")] == [None] * 8
    lines, output = bonus_lines(project)
    assert lines == ["real,0.40"] and "unverified: made-up" in output

    gated("crowd", "confirm", project.path, "made-up")
    assert len(table(project, "labels")) == 12 and bonus_lines(project)[0] == ["made-up,0.40"]


def test_a_later_export_or_an_invitation_verifies(recruiting, export):
    project = recruiting(12, "base", votes=1, **SMALL)
    for name in ("early", "late", "known"):
        finish(project, name)
    export(project, "early,APPROVED")
    export(project, "early,APPROVED", "late,AWAITING REVIEW")
    assert len(table(project, "labels")) == 8
    invite(project, "known")
    assert [row.get("provisional") for row in table(project, "labels")] == [None] * 12


def test_someone_who_took_anothers_id_is_not_verified_by_the_owners_submission(recruiting, export):
    project = recruiting(12, "base", votes=1, **SMALL)
    finish(project, "honest", session="1" * 24)
    finish(project, "owner", session="2" * 24)
    rows = f"{'1' * 24},honest,APPROVED", f"{'3' * 24},owner,RETURNED"
    assert "Not in the export: owner" in export(project, *rows, header="Submission id,Participant id,Status")


def test_each_study_has_its_own_bonus_list_and_nobody_does_two(recruiting, export, bonus_lines):
    project = recruiting(12, "base", votes=1, **SMALL)
    for name, study in {"a": "A", "b": "B", "c": "A"}.items():
        finish(project, name, study=study)
    with pytest.raises(AdmissionError, match="only once"):
        come(project, "a", study="B")
    assert "Not in the export" not in export(project, "a,APPROVED", "c,APPROVED")
    export(project, "b,APPROVED")
    lines, output = bonus_lines(project)
    assert lines == ["a,0.40", "c,0.40"] and "in study A" in output and "other studies" in output
    assert bonus_lines(project, "--study", "B")[0] == ["b,0.40"]


def test_the_screen_out_reward_is_not_paid_twice_by_default(recruiting, export, bonus_lines):
    project = recruiting(12, "liu2016", pay__screened_out_cents=15, recruiting__base_cents=100)
    come(project, "w")
    Annotator(project, "w", lambda step: True).run()
    export(project, "w,SCREENED OUT")
    assert bonus_lines(project)[0] == ["w,0.01"]


def test_a_partial_approval_is_imported_and_its_amount_asked_for(recruiting, export, gated, bonus_lines):
    project = recruiting(12, "base", **SMALL)
    finish(project, "w")
    export(project, "w,PARTIALLY APPROVED")
    lines, output = bonus_lines(project)
    assert lines == ["w,0.40"] and "Partly approved: w" in output
    gated("pay", "adjust", project.path, "0.25", "--worker", "w")
    lines, output = bonus_lines(project)
    assert lines == ["w,0.35"] and "Partly approved" not in output


def test_the_floor_is_held_against_the_reward_alone_and_an_adjustment_is_counted(recruiting, export, gated):
    project = recruiting(12, "base", **SMALL | {"recruiting__base_cents": 100, "pay__batch_cents": 325})
    finish(project, "w")
    export(project, "w,APPROVED,2280", header="Participant id,Status,Time taken")
    assert "38 minutes is $1.57 an hour, under Prolific's floor" in gated("pay", "show", project.path).output
    for _ in range(2):
        gated("pay", "adjust", project.path, "5.07")
    shown = gated("pay", "show", project.path, "w").output
    assert "floor" not in shown and "the platform's adjustment" in shown
    assert [(row["platform"], row["owed"]) for row in table(project, "payments")] == [("5.07", "1.43")]


def test_a_new_project_meets_the_advised_rate_and_an_older_one_keeps_its_pay(make_project):
    project = make_project(0, "adaptive")
    found = plan(project, actor=MANAGER)
    assert (found.source, found.batches, found.advice) == ("the simulator", 10, [])
    assert found.earned >= found.reward == 20 * found.minutes
    file = project.path / "project.toml"
    file.write_text(file.read_text().replace("\ndefaults = 2\n", "\n"))
    with Project.open(project.path) as older:
        assert [older.config.values()[f"pay.{name}_cents"] for name in ("batch", "training")] == [50, 50]


def test_the_plan_agrees_with_a_simulated_crowd(make_project):
    project = make_project(40, "adaptive", votes=50, batches__size=10, batches__limit=2)
    crowd = CROWDS["careful"].model_copy(update={"stays": (99, 99), "careful": (1, 1)})
    with Source.read(project.path, 40).copy(0) as (copy, clock):
        (shift := Shift(copy, clock, crowd, 0, sample(copy.config.template))).run(workers=5)
        with copy.read() as tx:
            minutes = [one.seconds / shift.people[one.name].pace / 60 for one in tx.workers.all()]
    assert plan(project, actor=MANAGER).minutes == pytest.approx(sum(minutes) / 5, rel=0.15)


def test_the_plan_follows_the_trial_and_says_how_many_batches_a_reward_buys(recruiting, export, gated):
    project = recruiting(40, "base", votes=9, batches__size=5, batches__limit=4, recruiting__base_cents=210)
    for name in "abc":
        finish(project, name)
    export(project, "a,APPROVED,1000", "b,APPROVED,1195", "c,APPROVED,9000", header="Participant id,Status,Time taken")
    output = gated("platform", "plan", project.path).output
    assert "4 batches take 20 minutes, so the reward should be $4.00" in output
    assert "recruiting.base_cents to 400, or batches.limit to 2" in output


def test_another_platform_is_another_plugin(recruiting, export):
    project = recruiting(12, "base", prolific__enabled=False, **SMALL)
    other = Platform("crowdly", "Crowdly", "who", "job", placeholder="${NAME}", statuses={"PAID": "approved"})
    plugin = ModuleType("crowdly")
    plugin.recruiting_platform = hookimpl(lambda: other)
    with Project.open(project.path) as own:
        own.config.manager.register(plugin)
        assert open_link(own, actor=MANAGER).endswith("?who=${who}&job=${job}")
        admit(own, "w", {"job": "7"}, "browser", "network")
        Annotator(own, "w").run()
        with own.read() as tx:
            [account] = accounts(tx)
            assert (account.held, account.study, totals(tx, [account]).floor) == ("unverified", "7", None)


def test_erasing_an_unverified_id_withdraws_its_votes_also_in_a_restore(recruiting, export, gated, tmp_path):
    project = recruiting(4, "base", votes=1, **SMALL)
    for name in ("real", "made-up"):
        come(project, name)
        Annotator(project, name).work(2)
    gated("backup", project.path, "-o", saved := tmp_path / "saved.zip")
    gated("crowd", "confirm", project.path, "real")
    assert "1 of them had an id that was never verified" in erase(project, 1, 2, despite_debt=True, actor=MANAGER)
    assert len(table(project, "labels")) == 2
    gated("restore", saved, project.path, "--replace")
    assert len(table(project, "labels")) == 2


def test_a_new_clustered_project_meets_the_advised_rate_unless_the_papers_preset_is_chosen(make_project):
    found = plan(make_project(0, None, "relations-clustered"), actor=MANAGER)
    assert found.advice == [] and found.earned >= found.reward == 20 * found.minutes
    assert make_project(0, "retacred", "relations-clustered").config.values()["pay.batch_cents"] == 15
