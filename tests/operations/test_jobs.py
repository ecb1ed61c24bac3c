import contextlib
import os
import subprocess
import sys
import threading

import psutil
import pytest
import redis
import rq
from rq.serializers import JSONSerializer
from support.servers import eventually

from gated import Job
from gated.jobs.running import run_job

RUNNER = """
import os, sys, time
from gated import Job
from gated.jobs import runner as jobs
from gated.services.site import Site

def slow(project):
    with open(sys.argv[2], "a") as log:
        print("start", os.getpid(), file=log, flush=True)
        time.sleep(0.3)
        while os.path.exists(sys.argv[2] + ".hold"):
            time.sleep(0.05)
        print("end", os.getpid(), file=log, flush=True)

jobs.jobs_of = lambda project, studio: [Job("slow", slow, 0.1)]
jobs.run_jobs(Site(sys.argv[1]), None)
"""


@contextlib.contextmanager
def running(*arguments, **environment):
    process = subprocess.Popen([sys.executable, *map(str, arguments)], env=os.environ | environment)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize("through_rq", [False, True])
def test_a_job_never_overlaps_itself_and_runs_again_after_kill_9(
    make_project, store, redis_server, tmp_path, through_rq
):
    project, log = make_project(items=0, **store), tmp_path / "runs"
    log.touch()
    arguments, environment = ("-c", RUNNER, project.path, log), {"GATED_REDIS_URL": redis_server.url * through_rq}

    def events():
        return [line.split() for line in log.read_text().splitlines()]

    with running(*arguments, **environment), running(*arguments, **environment):
        eventually(lambda: len(events()) >= 8)
        (hold := tmp_path / "runs.hold").touch()
        eventually(lambda: events()[-1][0] == "start")
        before = events()
        assert [kind for kind, _ in before] == ["start", "end"] * (len(before) // 2) + ["start"]
        psutil.Process(int(victim := before[-1][1])).kill()
        hold.unlink()
        eventually(lambda: any(kind == "end" and pid != victim for kind, pid in events()[len(before) :]))


def test_a_worker_with_only_urls_outlasts_redis_and_runs_only_its_own_job(
    make_project, postgres, redis_server, tmp_path
):

    project = make_project(deployment__database_url=(url := postgres.new_database()))

    def forget_runs():
        with project.write() as tx:
            return tx._db.run("DELETE FROM jobs WHERE name = 'figures'")

    with running(
        "-m", "gated", "worker", "--only", "figures", GATED_DATABASE_URL=url, GATED_REDIS_URL=redis_server.url
    ):
        eventually(forget_runs)
        redis_server.kill()
        forget_runs()
        redis_server.start()
        queue = rq.Queue(
            f"gated.{project.id}.figures", redis.Redis.from_url(redis_server.url), serializer=JSONSerializer
        )
        entry = queue.enqueue("os.mkdir", str(tmp_path / "planted"))
        eventually(lambda: entry.get_status() == "failed")
        eventually(forget_runs)
    assert not (tmp_path / "planted").exists()


def test_jobs_of_other_names_run_side_by_side_and_failures_are_kept(make_project, store, gated):
    project, ran = make_project(items=0, **store), []

    def outer(project):
        for name in ("outer", "inner"):
            other = threading.Thread(
                target=run_job, args=(project, Job(name, lambda _, name=name: ran.append(name), 1))
            )
            other.start()
            other.join()
        raise ValueError("no luck")

    run_job(project, Job("outer", outer, 1))
    assert ran == ["inner"]
    assert "no luck" in gated("status", project.path).output
    run_job(project, Job("outer", lambda _: None, 1))
    assert "no luck" not in gated("status", project.path).output
