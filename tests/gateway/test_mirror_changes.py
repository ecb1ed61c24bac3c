"""The mirror keeps one project in a real Label Studio, whose annotations are the votes that count."""

import pytest
from label_studio_sdk.annotations.client import AnnotationsClient
from label_studio_sdk.projects.client import ProjectsClient
from support.crowd import Annotator, table
from support.servers import mirrored, studio_api
from support.studio import crashing_after

from gated.store.mirror import CREATION_TIMES, PROJECTS
from gated.studio.collecting import collect
from gated.studio.mirror import Mirror, mirror
from gated.studio.targets import studio_projects

TRAVEL = [{"from_name": "answer", "to_name": "shown", "type": "choices", "value": {"choices": ["travel"]}}]


@pytest.fixture
def api(studio):
    with studio_api(studio) as client:
        yield client


def listed(api):
    return {found["id"]: found for found in api.get("/api/projects/", params={"page_size": 1000}).json()["results"]}


def target(project):
    with project.read() as tx:
        (number,) = set(studio_projects(tx).values())
    return number


def annotations(api, project):
    tasks = api.get(f"/api/projects/{target(project)}/export?download_all_tasks=true").json()
    return {task["data"]["item"]: task["annotations"] for task in tasks}


def counts(api, project):
    return [len(found) for _, found in sorted(annotations(api, project).items())]


def restand(project, name, how):
    with project.write() as tx:
        getattr(tx.votes, how)(tx.workers.find(name).id, 1)


@pytest.mark.parametrize("time_noted", [True, False])
def test_an_edited_description_makes_no_twin(make_project, studio, api, time_noted):
    project = make_project(2, "base")
    mirror(project, studio)
    if not time_noted:
        with project.write() as tx:
            CREATION_TIMES.set(tx, None)
    before, (task, _) = listed(api).keys(), mirrored(studio, project)
    api.patch(f"/api/projects/{target(project)}/", json={"description": "Mine", "title": "Ours"}).raise_for_status()
    Annotator(project, "a").run()
    mirror(project, studio)
    assert (listed(api).keys(), counts(api, project)) == (before, [1, 1])
    api.post(f"/api/tasks/{task['id']}/annotations/", json={"result": TRAVEL}).raise_for_status()
    collect(project, studio)
    assert [label["relations"] for label in table(project, "labels")] == [["travel"]]


def test_a_request_that_label_studio_repeats_leaves_one_project(make_project, studio, api, monkeypatch):
    project, before, real = make_project(2, "base"), listed(api).keys(), ProjectsClient.create
    monkeypatch.setattr(
        ProjectsClient, "create", lambda *given, **named: real(*given, **named) and real(*given, **named)
    )
    mirror(project, studio)
    Annotator(project, "a").run()
    mirror(project, studio)
    assert (listed(api).keys() - before, counts(api, project)) == ({target(project)}, [1, 1])


def test_a_twin_with_tasks_is_kept_and_says_that_it_is_not_read(make_project, studio, api):
    project = make_project(1, "base")
    mirror(project, studio)
    ours = listed(api)[target(project)]
    twin = api.post("/api/projects/", json={"title": "Twin", "description": ours["description"]}).json()["id"]
    api.post(f"/api/projects/{twin}/import", json=[{"text": "a"}, {"text": "b"}]).raise_for_status()
    Annotator(project, "a").run()
    mirror(project, studio)
    assert (target(project), listed(api)[twin]["title"]) == (ours["id"], "Not in use: Twin")


def test_a_strangers_project_with_our_old_id_is_left_alone(make_project, studio, api):
    project = make_project(1, "base")
    mirror(project, studio)
    api.delete(f"/api/projects/{target(project)}/").raise_for_status()
    other = api.post("/api/projects/", json={"title": "Somebody else's"}).json()["id"]
    with project.write() as tx:
        PROJECTS.set(tx, dict.fromkeys(PROJECTS.get(tx), other))
        CREATION_TIMES.set(tx, {other: 0})
    Annotator(project, "a").run()
    mirror(project, studio)
    assert (listed(api)[other]["task_number"], counts(api, project)) == (0, [1])


def test_withdrawn_votes_leave_and_come_back_and_the_managers_edit_stays(make_project, studio, api):
    project = make_project(3, "base")
    Annotator(project, "a").run()
    mirror(project, studio)
    api.patch(f"/api/annotations/{annotations(api, project)['s0'][0]['id']}/", json={"result": TRAVEL})
    Annotator(project, "b").run()
    for name, how, expected in [
        ("b", "withdraw", [1, 1, 1]),
        ("a", "withdraw", [1, 0, 0]),
        ("b", "restore", [2, 1, 1]),
        ("a", "restore", [2, 2, 2]),
    ]:
        restand(project, name, how)
        mirror(project, studio)
        assert counts(api, project) == expected


@pytest.mark.parametrize(("call", "expected"), [("delete", [1, 1]), ("create", [0, 0])])
def test_a_change_that_is_undone_after_a_crash_is_undone_there(make_project, studio, api, call, expected):
    project = make_project(2, "base")
    Annotator(project, "a").run()
    mirror(project, studio)
    restand(project, "a", "withdraw")
    if call == "create":
        mirror(project, studio)
        restand(project, "a", "restore")

    with crashing_after(AnnotationsClient, call):
        mirror(project, studio)
    restand(project, "a", "restore" if call == "delete" else "withdraw")
    mirror(project, studio)
    assert counts(api, project) == expected


def test_a_restored_backup_brings_its_votes_back(make_project, studio, api, gated, tmp_path):
    project = make_project(2, "base")
    Annotator(project, "a").run()
    mirror(project, studio)
    gated("backup", project.path, "-o", tmp_path / "saved.zip")
    restand(project, "a", "withdraw")
    mirror(project, studio)
    gated("restore", tmp_path / "saved.zip", project.path, "--replace")
    mirror(project, studio)
    assert counts(api, project) == [1, 1]


def test_a_label_that_adds_a_stage_during_a_run_is_mirrored_by_the_next(make_project, studio, monkeypatch):
    project = make_project([{"id": "s0", "text": "Ada went to Paris."}], "base", "entities")
    stages, real, file = set(project.config.stages), Mirror._send_deletions, project.path / "labels.toml"

    def add_labels(run):
        added = (f'\n[[labels]]\nname = "kind{n}"\ntitle = "Kind {n}"\ndefinition = "A kind."\n' for n in range(4))
        file.write_text(file.read_text() + "".join(added))
        project.reload()
        real(run)

    with monkeypatch.context() as patch:
        patch.setattr(Mirror, "_send_deletions", add_labels)
        mirror(project, studio)
    mirror(project, studio)
    assert set(project.config.stages) > stages
    assert sorted(task["data"]["stage"] for task in mirrored(studio, project)) == sorted(project.config.stages)
