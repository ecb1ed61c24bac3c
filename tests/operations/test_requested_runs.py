"""One-off jobs, taken from the store by a real `gated worker`, with and without Redis."""

import contextlib
import json
import os
import subprocess
import sys
import time

import psutil
import pytest
import redis
import rq
from rq.serializers import JSONSerializer
from support.jobs import running_jobs
from support.servers import eventually
from support.services import Redis, has_ended

from gated import GatedError, InputError, Job
from gated.errors import read_in
from gated.jobs.queues import Queues
from gated.services import runs
from gated.services.actors import MANAGER, Actor
from gated.services.site import Site
from gated.services.status import status

IMPORTED = "Imported 1 items; 1 of the new ones ask the same as an item with another id."


@pytest.fixture
def clock():
    return time.time


@pytest.fixture(params=["local", "rq"])
def redis_url(request):
    return request.getfixturevalue("redis_server").url if request.param == "rq" else ""


@contextlib.contextmanager
def runner(project, redis_url):
    command = [sys.executable, "-m", "gated", "worker", "--only", "files", str(project.path)]
    process = subprocess.Popen(command, env=os.environ | {"GATED_REDIS_URL": redis_url})
    try:
        yield psutil.Process(process.pid)
    finally:
        process.kill()
        process.wait()


def ask_to_import(project, path, actor=MANAGER):
    with read_in("console"):
        return runs.submit(project, "import", actor=actor, kind="items", path=str(path), columns={}, replace=False)


def item_file(project, path, **changes):
    with project.read() as tx:
        record = next(tx.items.all())[1]
    path.write_text(json.dumps(record | changes) + "\n")
    return path


def queue_of(project, name, redis_url):
    return rq.Queue(f"gated.{project.id}.{name}", redis.Redis.from_url(redis_url), serializer=JSONSerializer)


def test_a_run_waits_for_a_runner_and_its_result_and_error_are_kept(make_project, store, redis_url, tmp_path):
    project = make_project(1, "base", **store)
    run = ask_to_import(project, upload := item_file(project, tmp_path / "new.jsonl", id="new"))
    with pytest.raises(InputError, match="still running"):
        ask_to_import(project, upload)
    with runner(project, redis_url):
        done = runs.wait(project, run, 120)
        assert (done.result, done.error, done.actor) == (IMPORTED, None, MANAGER)
        assert not upload.exists()
        with project.read() as tx:
            text = next(tx.items.all())[1]["text"]
        clash = item_file(project, tmp_path / "clash.jsonl", text=f"{text} More.")
        refused = runs.wait(project, ask_to_import(project, clash), 120)
        assert "choose to replace" in refused.error  # worded for the console
        assert clash.exists()
        if redis_url:
            queue = queue_of(project, "import", redis_url)
            failed = queue.fetch_job(eventually(queue.failed_job_registry.get_job_ids)[0])
            assert (failed.func_name, list(failed.args)) == (
                "gated.jobs.runner.perform",
                [project.id, "import", refused.id],
            )
    assert runs.latest(project, "import") == refused
    assert runs.latest(project, "import", path=str(upload)) == done
    assert status(project)["items"]["total"] == 2


def test_a_crash_of_the_run_or_of_its_runner_is_reported(make_project, redis_url, tmp_path):
    project = make_project(1, "base")
    upload = item_file(project, tmp_path / "new.jsonl", id="new")

    with project.database.claim("import of items"), runner(project, redis_url) as process:  # so that it never ends
        run = ask_to_import(project, upload)
        (child,) = eventually(process.children)
        eventually(lambda: child.nice() > process.nice() or process.nice() == 19)
        project.next_step("ann")  # who waits for nothing
        child.kill()
        assert runs.wait(project, run, 60).error == runs.INTERRUPTED

        run = ask_to_import(project, upload)
        (child,) = eventually(process.children)
    eventually(lambda: has_ended(child), 60)
    with runner(project, redis_url):
        assert runs.wait(project, run, 120).error == runs.INTERRUPTED


def test_a_download_goes_ahead_while_redis_is_down_and_leaves_nothing(make_project):
    project = make_project(3, "base")
    with Redis() as stopped:
        url = stopped.url
    with (
        runner(project, url),
        runs.download(project, "export", actor=MANAGER, table="unresolved", format_name="jsonl") as path,
    ):
        assert len(path.read_text().splitlines()) == 3
    assert not path.parent.exists()
    assert runs.latest(project, "export") is None


def test_a_plain_rq_worker_can_carry_out_a_run(make_project, redis_server, tmp_path):
    project = make_project(1, "base")
    run = ask_to_import(project, item_file(project, tmp_path / "new.jsonl", id="new"))
    Queues(redis_server.url, print).offer(project.id, Job("import", print), run.id)
    options = ["--burst", "--quiet", "--url", redis_server.url, "--serializer", "rq.serializers.JSONSerializer"]
    command = [sys.executable, "-m", "rq.cli", "worker", *options, f"gated.{project.id}.import"]
    subprocess.run(command, env=os.environ | {"GATED_FOLDER": str(project.path)}, check=True)
    assert runs.find(project, run.id).result == IMPORTED
    assert queue_of(project, "import", redis_server.url).finished_job_registry.count == 1


def test_a_run_acts_as_whoever_asked_for_it(make_project):
    project = make_project(1, "base")
    with (
        contextlib.closing(Site(project.path)) as site,
        running_jobs(site),
        pytest.raises(GatedError, match="Eve may not do this"),
        runs.download(project, "report", actor=Actor("Eve", "expert")),
    ):
        pass


def test_only_the_last_few_runs_of_each_job_are_kept(make_project):
    project = make_project(0, "base")
    runs.finish(project, other := runs.submit(project, "simulate", actor=MANAGER), {"big": 2**70})
    for number in range(runs.KEPT_RUNS + 1):
        runs.finish(project, runs.submit(project, "preview", actor=MANAGER, number=number))
    assert [bool(runs.latest(project, "preview", number=number)) for number in (0, 1)] == [False, True]
    assert runs.find(project, other.id).result == {"big": 2**70}
    runs.forget_finished(project)
    assert runs.latest(project, "simulate") is None
    assert list(project.path.glob("store/runs/*")) == []
