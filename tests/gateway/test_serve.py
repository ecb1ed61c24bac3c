"""`gated serve` and `gated demo` as whole processes."""

import contextlib
import json
import logging
import os
import re
import signal
import socket
import time

import httpx
import psutil
import pytest
from support.servers import HttpWorker, Server, eventually, mirrored, serving, studio_api

from gated import StudioError, invite
from gated.services.status import status
from gated.studio import editor
from gated.studio.address import Studio


@pytest.fixture
def clock():
    return time.time


def family(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def alive(processes):
    return [process for process in processes if process.is_running() and process.status() != psutil.STATUS_ZOMBIE]


def test_a_private_label_studio_is_closed_and_the_mirror_outlasts_it(make_project):
    project = make_project(4, "base")
    with serving(project.path) as server:
        login = project.path / "store/label-studio/login.json"
        studio = Studio(server.studio_url, json.loads(login.read_text())["token"])
        assert login.stat().st_mode & 0o077 == 0
        assert "starter gold" in server.output
        listening = {c.laddr.ip for p in family(server) for c in p.net_connections() if c.status == "LISTEN"}
        assert listening == {"127.0.0.1"}
        with httpx.Client(base_url=studio.url) as stranger:
            token = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', stranger.get("/user/login/").text)[0]
            account = {"email": "x@example.org", "password": "long-enough-password", "csrfmiddlewaretoken": token}
            assert stranger.post("/user/signup/", data=account).status_code == 403
            tips = stranger.get("/heidi-tips/")
            assert (tips.status_code, tips.headers.get("X-Content-Type-Options")) == (404, None)  # not from Django

        server.process.send_signal(signal.SIGSTOP)  # so that it cannot restart Label Studio yet
        for process in [one for one in family(server) if "gated.studio.private:application()" in one.cmdline()]:
            with contextlib.suppress(psutil.NoSuchProcess):  # gunicorn's workers end with their arbiter
                process.kill()
        worker = HttpWorker(invite(project, "a")[0])
        assert worker.http.get("/react-app/main.js").status_code == 200
        while task := worker.next_task():
            assert worker.choose(task, ["travel"]).status_code == 201
        server.process.send_signal(signal.SIGCONT)
        eventually(lambda: [len(task["annotations"]) for task in mirrored(studio, project)] == [1] * 4)
        eventually(lambda: not status(project)["failing_jobs"])
        children = family(server)
    assert server.process.returncode == 0
    assert alive(children) == []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_demo_lands_in_the_tutorial_and_leaves_no_child(tmp_path, studio, how):
    server = Server(["demo", "--port", 0], tmp_path / "log", studio, {"TMPDIR": os.fspath(tmp_path)})
    try:
        page = httpx.get(re.search(r"http\S+/join/\S+", server.output)[0], follow_redirects=True)
        assert "Tutorial · step 1 of" in page.text
        assert httpx.get(f"{server.url}/healthz").status_code == 200
        children = family(server)
    finally:
        server.stop(how)
    eventually(lambda: not alive(children), 30)


def test_a_busy_port_and_a_second_server_are_refused(make_project, serve, gated):
    project = make_project(1)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert (
            "Choose another --port" in gated("serve", project.path, "--port", busy.getsockname()[1], fails=True).output
        )
    serve(project)
    assert "being served already" in gated("serve", project.path, "--port", 0, fails=True).output


def test_attaching_takes_a_personal_token_and_names_an_untested_version(studio, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(editor, "TESTED_VERSIONS", ("1.0",))
    with studio_api(studio) as api:
        token = api.post("/api/token/").raise_for_status().json()["token"]
        try:
            with caplog.at_level(logging.WARNING):
                editor.Editor(tmp_path, Studio(studio.url, token)).borrow()
        finally:
            api.post("/api/token/blacklist/", json={"refresh": token})
    assert "Label Studio 1.23.2 is untested" in caplog.text
    with pytest.raises(StudioError, match="copy the token"):
        editor.Editor(tmp_path, Studio(studio.url, "wrong")).borrow()
