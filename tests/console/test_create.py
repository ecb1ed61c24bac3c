"""From a new project to one that has been tried out."""

import io
import re
import tomllib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.crowd import Annotator, table
from support.servers import eventually

from gated import Project, invite
from gated.services import runs
from gated.services.authoring.settings import change_settings

GOOD = "id,text\na,<e1>Ada</e1> was born in <e2>London</e2>.\nb,<e1>Bo</e1> lives in <e2>Oslo</e2>.\n"


def contents(project):
    with project.read() as tx:
        names = ("workers", "steps", "answers", "votes", "ledger", "tasks", "gold", "decisions")
        return {name: tx._db.all(f"SELECT * FROM {name}") for name in names}


def test_one_server_holds_several_projects(manager):
    own = (io.BytesIO(b'[[relations]]\nname = "founded"\n'), "mine.toml")
    manager.post("/console/new", title="Firms", kind="relations/", preset="base", labels=own)
    manager.post("/console/new", title="Firms", kind="entities/")
    _, first, second = manager.site.projects()
    assert [first.path.name, second.path.name] == ["firms", "firms-2"]
    assert first.config.template.stages[0].names == ["founded"]
    assert second.config.project.template == "entities"
    assert manager.get("/console/").count(">Firms<") == 2


def test_a_refused_project_leaves_nothing_and_keeps_what_was_typed(manager):
    page = manager.post("/console/new", title="Firms", kind="relations/", labels=(io.BytesIO(b"["), "a"), status=422)
    assert "not valid TOML" in page and 'value="Firms"' in page
    assert not (manager.project.path / "firms").exists()


def test_an_upload_is_previewed_with_its_row_errors_and_then_imported(make_project, manage):
    manager = manage(project := make_project(items=0))
    page = manager.upload("news.csv", GOOD + "c,Nothing is marked.\n")
    assert "<li>news.csv, line 4: it has no subject" in page and '<mark class="e1">Ada</mark>' in page

    manager.upload("news.csv", GOOD.replace("text", "Words"))
    assert "2 usable rows" in manager.get("corpus/preview?kind=items&column.text=Words")
    assert not table(project, "unresolved")
    manager.web.post(manager.path("corpus/import"), data={"token": manager.token, "column.text": "Words"})
    eventually(lambda: runs.latest(project, "import").done)
    assert "Imported 2 items" in manager.get("corpus")
    assert "Oslo" not in manager.get("corpus?q=london")
    assert "No item has those words" in manager.get("corpus?q=%25")


@pytest.mark.parametrize(
    ("kind", "content", "outcome"),
    [
        ("roster", "worker,tasks,approval\nada,1200,99.5\n", "meet the requirements"),
        ("submissions", "Participant id,Status\nada,APPROVED\n", "submissions of 1 worker."),
        ("facts", "subject,relation,object\nAda,place_of_birth,London\n", "match a fact"),
    ],
)
def test_other_kinds_of_file_are_imported(make_project, manage, kind, content, outcome):
    manager = manage(project := make_project(entry__enabled=True))
    invite(project, "ada")
    manager.post("corpus/import", manager.fields(manager.upload("file.csv", content, kind)))
    eventually(lambda: outcome in manager.get("corpus"))


def test_settings_go_to_the_file_which_keeps_its_comments(manager, project):
    file, form = project.path / "project.toml", manager.form("settings")
    before = file.read_text()
    assert "Nothing was changed" in manager.post("settings", form)
    manager.post("settings", form | {"votes": "3", "pay.batch_cents": "75", "budget.cents": "900", "shuffle": "false"})
    values = project.config.values()
    assert [values[name] for name in ("votes", "pay.batch_cents", "budget.cents", "shuffle")] == [3, 75, 900, False]
    assert len(file.read_text().splitlines()) == len(before.splitlines())
    manager.post("settings", {"budget.cents": "", "completion.url": ""})
    assert (project.config.values()["budget.cents"], project.config.values()["completion.url"]) == (None, "")


def test_a_settings_page_left_open_takes_back_no_later_change(manager, project):
    form = manager.form("settings")
    change_settings(project, {"budget.cents": 900})
    form = manager.fields(manager.post("settings", form | {"votes": "0"}, 422))
    manager.post("settings", form | {"votes": "3"})
    assert [project.config.values()[name] for name in ("votes", "budget.cents")] == [3, 900]


def test_the_model_is_switched_on_and_off(manager, project):
    assert 'name="model.enabled"' in manager.get("settings")
    for on in (True, False, True):
        manager.post("settings", manager.form("settings") | {"model.enabled": str(on).lower()})
        assert ("model" in project.config.plugins) == on


@pytest.mark.parametrize(("name", "text"), [("pay.batch_cents", "lots"), ("votes", "0"), ("batches.size", "7")])
def test_a_refused_setting_changes_nothing_and_keeps_what_was_typed(manager, project, name, text):
    Annotator(project, "w").work(1)
    before = (project.path / "project.toml").read_text()
    typed = manager.fields(manager.post("settings", {name: text, "title": "Kept"}, 422))
    assert (typed[name], typed["title"]) == (text, "Kept")
    assert (project.path / "project.toml").read_text() == before


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(codec="utf-8"), max_size=40), st.sampled_from(["", "# consent.text = 1\n", "[consent]\n"]))
def test_any_text_is_one_setting_and_no_more(project, text, layout):
    file = project.path / "project.toml"
    file.write_text(f'preset = "liu2016"\n{layout}')
    for value in (text, text + "\n[deployment]\n\\"):
        change_settings(project, {"consent.text": value})
        assert tomllib.loads(file.read_bytes().decode()) == {"preset": "liu2016", "consent": {"text": value}}


def test_labels_can_be_reworded_removed_and_added(manager, project):
    changes = {"title.0": "Is a citizen", "name.4": "", "name.5": "studied_in", "name.7": "worked_in"}
    page = manager.post("labels", manager.form("labels") | changes | {"subject_types.5": "PERSON, ORGANIZATION"})
    stage = project.config.template.stages[0]
    assert stage.names == ["nationality", "place_of_birth", "lived_in", "place_of_death", "studied_in", "worked_in"]
    assert stage.options[0].title == "Is a citizen"
    assert project.config.template.set.relations[4].subject_types == ["PERSON", "ORGANIZATION"]
    assert "no longer fit" in page
    assert 40 < len(table(project, "gold")) < 66
    assert "travel" not in [label for one in table(project, "gold") for label in one["relations"]]


def test_a_labels_page_left_open_removes_no_later_label(manager, project):
    form = manager.form("labels")
    manager.post("labels", form | {"name.5": "studied_in"})
    assert "changed elsewhere" in manager.post("labels", form | {"title.0": "Is a citizen"}, 422)
    assert "studied_in" in project.config.template.stages[0].names


def test_a_label_is_added_to_a_list_written_on_one_line(manager, project):
    manager.post("labels/file", manager.form("labels"), source="relations = [{name = 'a'}, {name = 'b'}]")
    manager.post("labels", manager.form("labels") | {"name.2": "c", "definition.2": "Two\r\nlines."})
    assert project.config.template.stages[0].names == ["a", "b", "c"]


def test_a_wholly_new_list_of_labels_drops_the_starter_lessons(manager, project):
    manager.post("labels", manager.form("labels") | {f"name.{n}": "" for n in range(5)} | {"name.5": "founded"})
    assert project.config.template.stages[0].names == ["founded"]
    assert not table(project, "gold") and "There are no pages" in manager.get("tutorial")
    assert "has 0 gold" in manager.get("rehearsal")


def test_once_workers_have_begun_a_change_of_labels_waits_for_a_yes(manager, project):
    Annotator(project, "w").work(1)
    before = {path.name: path.read_bytes() for path in project.path.glob("*.*")}
    form = manager.form("labels") | {"name.5": "stayed_in", "split_from.5": "travel"}
    page = manager.post("labels", form, 422)
    assert "stayed_in is added, split from travel" in page and "to check for a new label" in page
    assert {path.name: path.read_bytes() for path in project.path.glob("*.*")} == before
    page = manager.post("labels", form, consent=re.search(r'name="consent" value="(.*?)"', page)[1])
    assert "stayed_in" in project.config.stages["relations"].names
    digests = re.findall(r'name="digest" value="(.*?)"', page)
    assert "Check 1 gold and practice" in manager.post("labels/checked", {"digest": digests[1:]})


def test_a_walk_through_leaves_nothing_in_the_project(manager, project):
    before = contents(project)
    assert "Tutorial · step 1" in manager.post("rehearsal/walk", start="start")
    (copy,) = manager.site.scratch.values()
    Annotator(copy, "you").work(3)
    assert len(table(copy, "answers")) == 3
    assert contents(project) == before
    assert manager.site.projects() == [manager.project]


@pytest.mark.parametrize("start", ["finished", "screened_out", "stopped", "no_work"])
def test_each_exit_can_be_tried(manager, start):
    manager.post("recruiting/settings", {f"completion.{start}": "THECODE"})
    manager.post("rehearsal/walk", start="start")
    assert "THECODE" in manager.post("rehearsal/walk", start=start)
    assert len(manager.site.scratch) == 1


def test_cost_and_quality_are_simulated(manager, project):
    before = contents(project)
    manager.post("rehearsal/simulate", crowd="careful")
    eventually(lambda: runs.latest(project, "simulate").done)
    page = manager.get("rehearsal")
    assert "Cost of 30 items" in page and "Labels that are right" in page
    assert contents(project) == before


def test_pause_trial_and_close(manager, project):
    manager.post("overview/state", order="pause")
    assert project.next_step("a").kind == "wait"
    manager.post("recruiting/trial", places=1)
    assert project.next_step("a").data["reason"] == "paused"
    manager.post("overview/state", order="resume")
    assert [project.next_step(name).kind for name in "ab"] == ["page", "wait"]
    assert "trial is full" in manager.get("overview")
    for order in ("pause", "resume", "resume"):  # a double click must not lift the limit
        manager.post("overview/state", order=order)
    assert project.next_step("b").kind == "wait"
    manager.post("overview/state", order="end_trial")
    assert project.next_step("b").kind == "page"
    manager.post("overview/state", order="close")
    assert project.next_step("c").kind == "finished"


def test_opening_needs_own_gold_or_a_confirmation(manager):
    assert "someone to appeal to" in manager.post("recruiting/open", confirmed="true", status=422)
    manager.post("recruiting/settings", {"recruiting.contact": "lab@example.org", "consent.text": "I agree."})
    assert "starter gold" in manager.post("recruiting/open", status=422)
    assert "PROLIFIC_PID={{%PROLIFIC_PID%}}" in manager.post("recruiting/open", confirmed="true")
    assert "open-link" not in manager.post("recruiting/end")


def test_invitations_and_entry_requirements(manager, project):
    assert manager.post("recruiting/invite", names="ann\r\n\r\n bo \r\nann").count("/join/") == 2
    assert "Upload a roster" in manager.post("recruiting/settings", {"entry.enabled": "true"})
    with Project.open(project.path) as reopened:
        assert "entry" in reopened.config.plugins
