import contextlib
import json
import time

import psutil
from support.crowd import table
from support.servers import HttpWorker, Server, eventually, mirrored

from gated import invite


def work(worker, count):
    for _ in range(count):
        assert worker.choose(worker.next_task(), []).status_code == 201


def test_a_machine_with_only_urls_serves_mirrors_and_logs_json(make_project, postgres, redis_server, studio, tmp_path):
    project = make_project(preset="base", votes=1, deployment__database_url=(url := postgres.new_database()))
    environment = {
        "GATED_DATABASE_URL": url,
        "GATED_REDIS_URL": redis_server.url,
        "GATED_LOG_FORMAT": "json",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    server = Server(["serve", "--port", 0], tmp_path / "log", studio, environment)
    with contextlib.ExitStack() as stack:
        stack.callback(server.stop)
        work(HttpWorker(invite(project, "w")[0]), 3)
        eventually(lambda: sum(len(task["annotations"]) for task in mirrored(studio, project)) == 3)
        commands = [child.cmdline() for child in psutil.Process(server.process.pid).children(recursive=True)]
    lines = [json.loads(line) for line in server.output.splitlines() if line.startswith("{")]
    assert sum(line.get("status") == 201 for line in lines) == 3
    assert ":secret@" not in server.output + str(commands)


def test_a_served_project_outlasts_a_restore_and_a_restart_with_wrong_files(
    make_project, serve, gated, tmp_path, clock
):
    clock.now = time.time()
    project = make_project(preset="base", votes=1)
    server = serve(project)
    work(worker := HttpWorker(invite(project, "w")[0]), 2)
    gated("backup", project.path, "-o", tmp_path / "saved.zip")
    work(worker, 3)
    gated("restore", tmp_path / "saved.zip", project.path, "--replace")
    assert len(table(project, "answers")) == 2

    (project.path / "project.toml").write_text("half an edit")
    for child in psutil.Process(server.process.pid).children(recursive=True):
        child.kill()
    eventually(lambda: server.output.count("Going on with the last sound version") == 2)
    worker.http.get("/healthz").raise_for_status()
    work(worker, 8)
    assert len(table(project, "labels")) == 10
