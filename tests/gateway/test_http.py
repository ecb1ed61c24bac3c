"""What the gateway says on the wire, and what it refuses."""

import html
import re
import time

import httpx
import pytest
from support.crowd import answer_key, made_up_truth, table
from support.servers import HttpWorker

from gated import invite


@pytest.fixture
def clock():
    return time.time


def sentence(task):
    return html.unescape(re.sub("<.*?>", "", task["data"]["html"].partition("</p>")[0]))


def test_no_reply_tells_gold_from_work_or_holds_another_answer(make_project, serve):
    project = make_project(40, tutorial__enabled=False, screening__enabled=False, gold_injection__schedule="every")
    serve(project)
    key = answer_key(project)
    project.answer("Alice-Example", project.next_step("Alice-Example").id, ["travel"])
    worker, looks = HttpWorker(invite(project, "b")[0]), {True: set(), False: set()}
    for _ in range(20):
        task = worker.next_task()
        reply = worker.choose(task, ["travel"])
        assert "Alice" not in repr(task)
        blank = task | {"id": 0, "data": task["data"] | {"html": ""}, "gi": task["gi"] | {"progress": ""}}
        looks[sentence(task) in key].add(repr((blank, reply.status_code, list(reply.json()), list(reply.headers))))
    assert len(looks[True]) == 1
    assert looks[True] == looks[False]


def test_annotators_reach_nothing_else(make_project, serve, studio):
    project = make_project(3, "base")
    server = serve(project)
    link, other_link = invite(project, "a", "b")
    worker, other = HttpWorker(link), HttpWorker(other_link)
    task = worker.next_task()
    for method, path in [
        ("GET", f"/api/tasks/{task['id']}"),
        ("GET", "/api/projects"),
        ("GET", "/api/projects/1/export"),
        ("GET", "/api/current-user/token"),
        ("POST", "/api/dm/actions?id=delete_tasks"),
        ("PATCH", "/api/annotations/1"),
        ("GET", "/user/login"),
        ("GET", "/static/"),
        ("GET", "/static/%2e%2e/api/users.js"),
        ("GET", "/react-app/main.js.map"),
    ]:
        assert worker.http.request(method, path).status_code in (404, 405), path
    assert worker.http.get("/api/users").json() == []
    assert other.choose(task, ["travel"]).status_code == 404

    page = worker.http.get(worker.home)
    assert "manager@" not in page.text
    assert studio.token not in page.text
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    script = worker.http.get("/react-app/main.js", headers={"Accept-Encoding": "gzip, deflate"})
    assert (script.headers["Content-Encoding"], script.headers.get("Set-Cookie")) == ("gzip", None)

    address = f"/api/tasks/{task['id']}/annotations"
    assert worker.http.post(address, json={}, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    assert worker.http.post(address, content=b"[" * 5000).status_code == 400
    for result in (None, 3, [3], [{"type": "choices"}], [{"type": "choices", "value": {"choices": ["spouse"]}}]):
        assert worker.submit(task, {"result": result}).status_code == 422
    assert httpx.post(f"{server.url}/api/dm/actions?id=next_task").status_code == 401
    assert httpx.get(link[:-3] + "abc").status_code == 401
    stolen = {f"gated_{project.id}": link.rpartition("/")[2]}
    assert httpx.get(server.url + worker.home, cookies=stolen).status_code == 401
    assert table(project, "answers") == []


def test_a_resend_is_one_vote_and_uses_up_no_try(make_project, serve):
    project = make_project(3, tutorial__enabled=False, screening__tries=2, screening__questions=1)
    serve(project)
    worker, key = HttpWorker(invite(project, "a")[0]), answer_key(project)
    task = worker.next_task()
    right = key[sentence(task)]
    replies = [worker.choose(task, [] if right else ["travel"], lead_time=1).json() for _ in range(2)]
    assert [reply["expected"] for reply in replies] == [None, None]
    assert worker.choose(task, right).status_code == 201
    task = worker.next_task()
    assert [worker.choose(task, made_up_truth(sentence(task))).status_code for _ in range(2)] == [201, 201]
    assert len(table(project, "answers")) == 1


def test_links_are_built_on_the_public_url(make_project, gated):
    project = make_project(1, public_url="https://label.example.org/")
    links = gated("invite", project.path, "a", "Zoë O'Neil").output.splitlines()
    assert len(set(links)) == 2
    assert all(re.fullmatch(r"https://label\.example\.org/gi/\d+/join/[\w.-]+", link) for link in links)
