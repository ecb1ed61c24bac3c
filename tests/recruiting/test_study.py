from concurrent.futures import ThreadPoolExecutor

import pytest
from support.crowd import Annotator, table

from gated import InputError, invite
from gated.services.actors import MANAGER
from gated.services.recruiting import study
from gated.services.recruiting.opening import open_link, open_recruitment, readiness


def test_a_pause_takes_the_answer_on_the_screen_and_shows_nothing_more(make_project, gated):
    project = make_project(5, "base")
    held, other = project.next_step("a"), project.next_step("b")
    assert "paused" in gated("study", "pause", project.path).output
    assert project.answer("a", held.id, []).accepted
    assert {project.next_step(name).data["reason"] for name in ("a", "b", "new")} == {"paused"}
    assert table(project, "payments")[0]["earned"] == "0.03"
    gated("study", "resume", project.path)
    assert project.next_step("b").id == other.id
    assert project.next_step("new").kind == "question"


def test_a_closed_study_stays_closed_whatever_plugins_are_on(make_project, gated):
    project = make_project(5, "base", batches__enabled=False, pay__enabled=False, completion__enabled=False)
    project.next_step("w")
    gated("study", "close", project.path)
    assert [project.next_step(name).kind for name in ("w", "late")] == ["finished", "finished"]
    assert [row["status"] for row in table(project, "workers")] == ["finished", "turned_away"]
    assert "Resume it first" in gated("study", "pause", project.path, fails=True).output
    gated("study", "resume", project.path)
    assert project.next_step("late").kind == "question"


def test_a_trial_admits_exactly_its_workers_though_they_come_at_once(make_project):
    project = make_project(50, "base")
    project.next_step("before")
    invite(project, "never-comes")
    study.trial(project, 3, actor=MANAGER)
    with ThreadPoolExecutor(8) as pool:
        steps = dict(zip("abcdefghijkl", pool.map(project.next_step, "abcdefghijkl"), strict=True))
    admitted = [name for name, step in steps.items() if step.kind == "question"]
    assert len(admitted) == 3
    assert {step.data["reason"] for step in steps.values() if step.kind == "wait"} == {"pilot_full"}
    for name in ("before", *admitted):
        assert Annotator(project, name).work(2).kind == "question"


def test_a_trial_outlasts_a_pause_and_ends_on_resume(make_project, gated):
    project = make_project(5, "base")
    gated("study", "trial", project.path, 1)
    project.next_step("a")
    gated("study", "pause", project.path)
    assert "The trial is full (1 of 1)" in gated("study", "resume", project.path).output
    assert project.next_step("b").kind == "wait"
    gated("study", "resume", project.path)
    assert project.next_step("b").kind == "question"
    assert "from 1 to" in gated("study", "trial", project.path, 0, fails=True).output


def test_a_trial_is_also_started_as_study_pilot(make_project, gated):
    assert "The trial has admitted 0 of 2" in gated("study", "pilot", make_project().path, 2).output
    assert "pilot" not in gated("study", "--help").output


def test_someone_who_declines_takes_no_place_in_a_trial(recruiting):
    project = recruiting(5, "base")
    study.trial(project, 1, actor=MANAGER)
    project.answer("no", project.next_step("no").id, {"consent": "no"})
    assert project.next_step("no").kind == "stopped"
    assert Annotator(project, "yes").work(1).kind == "question"


def test_opening_needs_consent_text_and_a_contact(make_project, gated):
    project = make_project()
    refusal = gated("study", "open", project.path, "--confirm", fails=True).output
    assert "recruiting.contact" in refusal and "consent.text" in refusal
    assert open_link(project, actor=MANAGER) is None


def test_opening_needs_own_gold_or_a_confirmation(make_project, gated, tmp_path):
    project = make_project(recruiting__contact="a@example.org", consent__text="Agree?")
    with pytest.raises(InputError, match="starter gold"):
        open_recruitment(project, actor=MANAGER)
    opened = gated("study", "open", project.path, "--confirm")
    assert all(name in opened.stderr for name in ("completion.finished", "pay.part_batches", "public_url"))
    link = opened.stdout.strip()
    assert link.endswith("?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}")
    assert "shut" in gated("study", "shut", project.path).output

    gold = project.path / "gold.jsonl"
    gold.write_text(gold.read_text().replace('"starter":true', '"starter":false'))
    project.reload()
    assert readiness(project).needs_confirmation is None
    assert open_recruitment(project, actor=MANAGER) == link


def test_no_gold_at_all_needs_a_confirmation_too(recruiting):
    project = recruiting(5, "base")
    (project.path / "gold.jsonl").write_text("")
    project.reload()
    assert "no gold" in readiness(project).needs_confirmation


def test_taking_the_consent_text_away_shuts_the_link(recruiting, amend):
    project = recruiting()
    assert open_link(project, actor=MANAGER)
    amend(project, "consent.text", '""')
    assert open_link(project, actor=MANAGER) is None
