import json
import re
import time

import pytest
from support.crowd import Annotator, table
from support.servers import eventually, mirrored, studio_api

from gated import StudioError
from gated.services.actors import MANAGER
from gated.services.erasure import erase
from gated.studio.collecting import collect
from gated.studio.mirror import mirror


def choices(*names):
    return [{"from_name": "answer", "to_name": "shown", "type": "choices", "value": {"choices": list(names)}}]


@pytest.fixture
def api(studio):
    with studio_api(studio) as client:
        client.event_hooks["response"].append(lambda response: response.raise_for_status())
        yield client


@pytest.fixture
def tasks(studio):
    def send(project):
        mirror(project, studio)
        return {(task["data"]["item"], task["data"]["stage"]): task for task in mirrored(studio, project)}

    return send


@pytest.fixture
def verdicts(studio):
    def take(project, field="relations"):
        collect(project, studio)
        return {row["id"]: row[field] for row in table(project, "labels") if row["settled_by"] == "label_studio"}

    return take


def test_the_managers_word_comes_back_and_goes_when_it_is_deleted(make_project, api, tasks, verdicts):
    project = make_project(4, "base", votes=1, shuffle=False)
    Annotator(project, "w").work(3)
    s0, s1, s2, s3 = tasks(project).values()
    assert verdicts(project) == {}
    before = table(project, "answers"), table(project, "labels")

    own = [api.post(f"/api/tasks/{task['id']}/annotations/", json={"result": choices("none")}) for task in (s0, s3)]
    api.patch(f"/api/annotations/{s1['annotations'][0]['id']}/", json={"ground_truth": True})
    api.post(f"/api/tasks/{s1['id']}/annotations/", json={"result": choices("travel")})
    api.post(f"/api/tasks/{s2['id']}/annotations/", json={"result": [], "was_cancelled": True})
    api.patch(f"/api/annotations/{s2['annotations'][0]['id']}/", json={"lead_time": 5})
    assert verdicts(project) == verdicts(project) == {"s0": [], "s1": ["place_of_birth"], "s3": []}
    assert project.next_step("other").kind == "finished"

    for annotation in own:
        api.delete(f"/api/annotations/{annotation.json()['id']}/")
    assert verdicts(project) == {"s1": ["place_of_birth"]}
    assert (table(project, "answers"), table(project, "labels")[0]) == (before[0], before[1][0])


def test_a_later_verdict_made_here_stands(make_project, api, tasks, verdicts):
    project = make_project(1, "base")
    [task] = tasks(project).values()
    made = api.post(f"/api/tasks/{task['id']}/annotations/", json={"result": choices("travel")}).json()
    assert verdicts(project) == {"s0": ["travel"]}
    with project.write() as tx:
        tx.items.adjudicate(1, {"relations": ["lived_in"]})
    assert verdicts(project) == {}
    api.delete(f"/api/annotations/{made['id']}/")
    assert verdicts(project) == {}
    assert table(project, "labels")[0]["relations"] == ["lived_in"]


def test_a_verdict_outlives_the_project_in_label_studio(make_project, api, tasks, verdicts):
    project = make_project(1, "base")
    [task] = tasks(project).values()
    api.post(f"/api/tasks/{task['id']}/annotations/", json={"result": choices("travel")})
    Annotator(project, "w").run()
    assert verdicts(project) == {"s0": ["travel"]}
    api.delete(f"/api/projects/{task['project']}/")
    [again] = tasks(project).values()
    assert len(again["annotations"]) == 1
    assert verdicts(project) == {"s0": ["travel"]}


def test_an_annotation_that_cannot_be_a_label_is_reported(make_project, api, tasks, verdicts):
    project = make_project(2, "base")
    bad, good = tasks(project).values()
    made = api.post(f"/api/tasks/{bad['id']}/annotations/", json={"result": choices("none", "travel")}).json()
    api.post(f"/api/tasks/{good['id']}/annotations/", json={"result": choices("travel")})
    with pytest.raises(StudioError, match=r"Item s0: .*cannot go with another"):
        verdicts(project)
    assert [row["id"] for row in table(project, "labels")] == ["s1"]
    api.patch(f"/api/annotations/{made['id']}/", json={"result": choices("lived_in")})
    assert verdicts(project) == {"s0": ["lived_in"], "s1": ["travel"]}


def test_an_item_in_several_stages_waits_for_the_others(make_project, api, tasks, verdicts):
    item = {"id": "t", "text": "Ada left Rome."}
    project = make_project([item], "base", "entities", votes=1, task__labels_per_stage=2)
    task, *others = tasks(project).values()
    span = {"start": 0, "end": 3, "label": project.config.stages[task["data"]["stage"]].names[0]}
    result = project.config.stages[task["data"]["stage"]].shape.to_result([span], item)
    api.post(f"/api/tasks/{task['id']}/annotations/", json={"result": result})
    assert others and verdicts(project, "spans") == {}
    while (step := project.next_step("w")).kind == "question":
        project.answer("w", step.id, [])
    [found] = verdicts(project, "spans")["t"]
    assert span.items() <= found.items()


def test_correcting_a_workers_annotation_in_the_data_manager(
    make_project, studio, studio_folder, tasks, verdicts, open_tab
):
    project = make_project(1, "base", votes=1)
    Annotator(project, "w").run()
    [task] = tasks(project).values()
    login = json.loads((studio_folder / "login.json").read_text())
    tab = open_tab("about:blank")
    outside = re.compile(r"heidi-tips|^https://")  # for its tips, Label Studio would call GitHub
    tab.page.route(outside, lambda route: route.abort())
    tab.page.goto(f"{studio.url}/user/login/")
    tab.page.fill("#email", login["email"])
    tab.page.fill("#password", login["password"])
    tab.page.get_by_role("button", name="Log in").click()
    tab.page.wait_for_url(lambda url: "/user/login" not in url)
    tab.page.goto(f"{studio.url}/projects/{task['project']}/data")
    tab.page.get_by_text("s0", exact=True).click()  # a link to the task races the table's load, and may open it blank
    tab.page.locator(".lsf-choice input:checked").wait_for()
    assert tab.page.locator(".lsf-ground-truth").count() == 0
    tab.tick(["travel"])
    with tab.page.expect_response(
        lambda response: response.request.method == "PATCH" and "annotations" in response.url
    ):
        tab.page.get_by_test_id("bottombar-update-button").click()
    assert verdicts(project) == {"s0": ["travel"]}


def test_a_served_project_polls_by_itself(make_project, clock, serve, studio, api):
    clock.now = time.time()
    project = make_project(1, "base")
    serve(project)
    [task] = eventually(lambda: mirrored(studio, project))
    api.post(f"/api/tasks/{task['id']}/annotations/", json={"result": choices("travel")})
    assert eventually(lambda: table(project, "labels"))[0]["relations"] == ["travel"]


def test_label_studio_forgets_an_erased_worker(make_project, api, tasks, verdicts):
    project = make_project(1, "base", votes=1)
    Annotator(project, "Quillfeather").run()
    tasks(project)
    assert "Quillfeather" in api.get("/api/users/").text
    erase(project, 1, despite_debt=True, actor=MANAGER)
    assert "Quillfeather" not in json.dumps(list(tasks(project).values())) + api.get("/api/users/").text
    assert verdicts(project) == {}
