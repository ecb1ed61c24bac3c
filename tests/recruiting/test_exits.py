import pytest
from support.crowd import Annotator, in_batch, table

from gated import InputError
from gated.services.actors import MANAGER
from gated.services.recruiting import study

CODES = ("FINISHED1", "SCREENED2", "STOPPED3", "NOWORK4", "DECLINED5")


def codes(step):
    assert "<study_team@example.org>" in step.text
    return [code for code in CODES if code in step.text]


def test_by_default_there_is_no_consent_page_and_no_code(make_project):
    worker = Annotator(make_project(1, "base"), "w")
    end = worker.run()
    assert [step.kind for step in worker.steps] == ["question"]
    assert "code" not in end.text and "contact" not in end.text


def test_each_exit_has_its_own_code_and_the_contact(recruiting):
    project = recruiting(100, batches__limit=3)
    assert codes(Annotator(project, "good").run()) == ["FINISHED1"]
    assert codes(Annotator(project, "bad", lambda step: True).run()) == ["SCREENED2"]
    assert codes(Annotator(project, "lazy", in_batch).run()) == ["STOPPED3"]
    project.answer("shy", project.next_step("shy").id, {"consent": "no"})
    assert codes(project.next_step("shy")) == ["DECLINED5"]
    study.pause(project, actor=MANAGER)
    assert codes(project.next_step("late")) == ["NOWORK4"]
    assert codes(Annotator(recruiting(2), "w").run()) == ["NOWORK4"]


def test_two_exits_cannot_share_a_code(make_project):
    with pytest.raises(InputError, match="same code"):
        make_project(completion__finished="A1", completion__stopped="A1")


def test_consent_comes_first_and_is_kept_with_its_text(recruiting, amend):
    project = recruiting()
    page = project.next_step("w")
    assert (page.kind, page.text) == ("page", "We keep your **answers**.")
    assert not project.answer("w", page.id, {"asked": "consent"}).accepted
    assert project.answer("w", page.id, {"consent": "yes"}).accepted
    lesson = project.next_step("w")
    assert lesson.progress.startswith("Tutorial")
    project.answer("w", lesson.id, None)
    amend(project, "consent.text", '"We publish them too."')
    assert project.next_step("w").text == "We publish them too."
    [row] = table(project, "consents")
    assert (row["worker"], row["agreed"], row["text"]) == ("w", True, page.text)


def test_someone_who_declined_is_asked_again_only_later(recruiting, clock):
    project = recruiting()
    project.answer("w", project.next_step("w").id, {"consent": "no"})
    assert project.next_step("w").data == {"reason": "declined"}
    assert table(project, "workers")[0]["status"] == "turned_away"
    clock.now += 601
    assert project.next_step("w").data["role"] == "consent"


def test_with_no_work_left_a_newcomer_is_not_asked_to_consent(recruiting):
    project = recruiting(1, "base", votes=1)
    Annotator(project, "first").run()
    assert codes(project.next_step("second")) == ["NOWORK4"]


def test_a_spent_budget_leads_from_consent_to_an_exit(recruiting):
    project = recruiting(50, "base", budget__cents=50)
    Annotator(project, "first").run()
    assert project.answer("second", project.next_step("second").id, {"consent": "yes"}).accepted
    assert codes(project.next_step("second")) == ["NOWORK4"]
