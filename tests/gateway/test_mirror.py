"""Items and answers reach a real Label Studio exactly once."""

import contextlib
import sqlite3

import pytest
from label_studio_sdk.annotations.client import AnnotationsClient
from label_studio_sdk.projects.client import ProjectsClient
from label_studio_sdk.users.client import UsersClient
from support.crowd import Annotator, item, table, write_jsonl
from support.servers import mirrored, studio_api
from support.studio import crashing_after

from gated import ImportRequest, import_files
from gated.studio.collecting import collect
from gated.studio.mirror import mirror


def votes_in(studio, project):
    with studio_api(studio) as api:
        names = {user["id"]: user["first_name"] for user in api.get("/api/users/").json()}
    return sorted(
        (task["data"]["item"], [(names[a["completed_by"]], a["ground_truth"]) for a in task["annotations"]])
        for task in mirrored(studio, project)
    )


def test_answers_appear_under_each_workers_name(make_project, studio):
    project = make_project(6, "base")
    Annotator(project, "Zoë <b>").run()
    mirror(project, studio)
    Annotator(project, "b").run()
    mirror(project, studio)
    mirror(project, studio)
    assert votes_in(studio, project) == [(f"s{n}", [("Zoë <b>", False), ("b", False)]) for n in range(6)]
    first = next(task for task in mirrored(studio, project) if task["data"]["item"] == "s0")
    assert first["annotations"][0]["result"][0]["value"] == {"choices": ["nationality"]}


@pytest.mark.parametrize(
    ("client", "call"), [(ProjectsClient, "create"), (ProjectsClient, "import_tasks"), (AnnotationsClient, "create")]
)
def test_a_crash_just_after_a_call_repeats_nothing(make_project, studio, client, call):
    project = make_project(3, "base")
    Annotator(project, "a").run()
    with crashing_after(client, call):
        mirror(project, studio)
    mirror(project, studio)
    assert votes_in(studio, project) == [(f"s{n}", [("a", False)]) for n in range(3)]


def test_an_import_that_lands_after_its_repeat_is_removed(make_project, studio, clock, monkeypatch):
    project = make_project(12, "base", votes=1)
    Annotator(project, "a").run()
    cut_short = []

    def crash(_, target, request, **options):
        cut_short.extend([f"/api/projects/{target}/import", request])
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(ProjectsClient, "import_tasks", crash)
        mirror(project, studio)
    mirror(project, studio)
    with studio_api(studio) as api:
        api.post(cut_short[0], json=cut_short[1]).raise_for_status()
    clock.now += 100
    mirror(project, studio)
    assert votes_in(studio, project) == sorted((f"s{n}", [("a", False)]) for n in range(12))


def test_replaced_items_leave_and_a_deleted_project_comes_back(make_project, studio, tmp_path):
    project = make_project(3, "base")
    mirror(project, studio)
    import_files(project, "items", ImportRequest([write_jsonl(tmp_path / "new.jsonl", [item(7)])], replace=True))
    mirror(project, studio)
    (task,) = mirrored(studio, project)
    with studio_api(studio) as api:
        api.delete(f"/api/projects/{task['project']}/").raise_for_status()
    Annotator(project, "a").run()
    mirror(project, studio)
    assert votes_in(studio, project) == [("s7", [("a", False)])]


def test_an_account_that_a_crash_left_half_made_is_passed_over(make_project, studio, studio_folder, monkeypatch):
    project = make_project(1, "base")
    Annotator(project, "a").run()
    real, lost = UsersClient.create, []

    def without_membership(*arguments, **options):
        lost.append(real(*arguments, **options))
        with contextlib.closing(sqlite3.connect(studio_folder / "label_studio.sqlite3")) as theirs, theirs:
            theirs.execute("DELETE FROM organizations_organizationmember WHERE user_id = ?", [lost[0].id])
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(UsersClient, "create", without_membership)
        mirror(project, studio)
    mirror(project, studio)
    assert votes_in(studio, project) == [("s0", [("a", False)])]
    assert not lost[0].first_name
    collect(project, studio)
    assert table(project, "labels") == []  # the new account is not taken for a manager's
