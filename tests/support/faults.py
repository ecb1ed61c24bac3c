"""Breaks a served project again and again while annotators work, and then audits it against what they were told."""

import contextlib
import csv
import functools
import html
import io
import itertools
import os
import random
import re
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import httpx
import psutil

from gated import GatedError, Project, Row, StateBlob, StoreError, add_items, create_project, invite
from gated.services.actors import MANAGER
from gated.services.payouts.recording import payouts, record_payout, write_payout
from gated.store.database import parse
from gated.store.mirror import LAST_ANSWER, LAST_TASK
from gated.studio.address import Studio, answers
from support.crowd import answer_key, item, made_up_truth
from support.servers import Server, eventually, mirrored
from support.services import free_port, has_ended

STUDIO = "gated.studio.private"
ANNOTATORS = 6
ANSWERS_PER_FAULT = 18
VOTES, BATCH, BATCH_CENTS = 2, 20, 50
SETTINGS = {
    "votes": VOTES,
    "tutorial.enabled": False,
    "batches.size": BATCH,
    "pay.batch_cents": BATCH_CENTS,
    "pay.bonus_cents": 0,
    "model.encoder": "none",
    "model.parser": "none",
}


class Crowd:
    """Annotators who, like the editor, send a request again until it is answered, to any of the gateways."""

    def __init__(self, project, urls, seed):
        self.urls, self.key, self.rng = urls, answer_key(project), random.Random(seed)
        names = [f"w{number}" for number in range(200)]
        self.links = zip(names, invite(project, *names), strict=True)
        self.permits, self.done = threading.Semaphore(0), False
        self.acknowledged, self.resent = {}, 0
        self.pool = ThreadPoolExecutor(ANNOTATORS)
        self.running = [self.pool.submit(self._work, next(self.links)) for _ in range(ANNOTATORS)]

    def wait_for(self, count):
        deadline = time.monotonic() + 180
        while len(self.acknowledged) < count:
            assert time.monotonic() < deadline, "annotators could not go on"
            for running in self.running:
                assert not running.done(), running.result()
            time.sleep(0.001)

    def close(self):
        self.done = True
        self.permits.release(ANNOTATORS)
        self.pool.shutdown()

    def _work(self, first):
        for name, link in itertools.chain([first], self.links):
            with httpx.Client(timeout=120, trust_env=False) as http:
                call = functools.partial(self._call, http)
                home = call("GET", httpx.URL(link).path).headers["Location"]
                while self.permits.acquire() and not self.done and (task := self._next(call, home)):
                    self._answer(call, name, task)
            if self.done:
                return
            self.permits.release()

    def _next(self, call, home):
        while (reply := call("POST", "/api/dm/actions?id=next_task")).status_code == 404:
            if page := re.search(r'name="step" value="(\d+)"', call("GET", home).text):
                call("POST", home, data={"step": page[1]})
            elif reply.json()["detail"] != "page":
                return None
        return reply.raise_for_status().json()

    def _answer(self, call, name, task):
        text = html.unescape(re.sub("<.*?>", "", re.search(r'class="gi-text".*?>(.*?)</p>', task["data"]["html"])[1]))
        labels = self.key[text] if text in self.key else made_up_truth(text)
        body = {"result": [{"from_name": "answer", "type": "choices", "value": {"choices": labels or ["none"]}}]}
        for _ in range(self.rng.choice([1, 1, 1, 2])):  # a double click
            reply = call("POST", f"/api/tasks/{task['id']}/annotations", json=body)
            assert reply.status_code == 201, reply.text
        self.acknowledged[name, task["id"]] = sorted(labels)

    def _call(self, http, method, path, **options):
        while not self.done:
            with contextlib.suppress(httpx.TransportError):
                if (reply := http.request(method, self.rng.choice(self.urls) + path, **options)).status_code != 503:
                    return reply
            self.resent += 1
            time.sleep(0.1)
        raise InterruptedError


class Study:
    """A project under `gated serve`. With `postgres` and `redis`, two gateways and a further worker share it.

    :param studio: a Label Studio that this process started. Without one, the server starts its own.
    :param disk: a small file system that holds the store and may be filled. Without one, a limit on the size of
        files makes every write fail.
    """

    def __init__(self, folder, logs, seed, studio=None, postgres=None, redis=None, disk=None):
        self.folder, self.logs, self.seed, self.rng = folder, logs, seed, random.Random(seed)
        self.studio, self.postgres, self.redis, self.disk = studio, postgres, redis, disk
        self.private = studio is None
        self.struck, self.items = Counter(), itertools.count()
        self.faults = {
            "kill -9 the gateway": functools.partial(self._kill, "-m gated.web"),
            "kill -9 a job": functools.partial(self._kill, "gated worker"),
            "kill -9 Label Studio": functools.partial(self._kill, STUDIO),
            "kill -9 the ML backend": functools.partial(self._kill, "gated backend"),
            "kill -9 `gated serve`": self._kill_server,
            "fill the disk": self._fill_disk,
        }
        if postgres:
            self.faults |= {
                "restart Redis": functools.partial(self._restart, redis, redis.kill),
                "restart PostgreSQL": functools.partial(self._restart, postgres, postgres.stop),
                "kill -9 PostgreSQL": functools.partial(self._restart, postgres, postgres.kill),
            }

    def run(self, kinds):
        """Strike once for each of these kinds of fault, and count what went wrong by its kind."""
        with contextlib.ExitStack() as stack:
            self._start(stack)
            crowd = stack.enter_context(contextlib.closing(Crowd(self.project, self.urls, self.seed)))
            manager = stack.enter_context(ThreadPoolExecutor(1))
            for number, kind in enumerate(kinds):
                errand = manager.submit(self._manage)
                crowd.permits.release(ANSWERS_PER_FAULT)
                crowd.wait_for(number * ANSWERS_PER_FAULT + self.rng.randint(1, ANSWERS_PER_FAULT // 2))
                self.struck[kind] += bool(self.faults[kind]())
                self._keep_worker()
                crowd.wait_for((number + 1) * ANSWERS_PER_FAULT)
                errand.result()
            self.acknowledged, self.resent = crowd.acknowledged, crowd.resent
            return self._audit_answers() | self._audit_pay() | self._audit_mirror()

    def _start(self, stack):
        shared = {"database_url": self.postgres.new_database(), "redis_url": self.redis.url} if self.postgres else {}
        create_project(self.folder, preset="liu2016", settings=SETTINGS | ({"deployment": shared} if shared else {}))
        self.project = stack.enter_context(Project.open(self.folder))
        self._add_items(200)
        self.environment = {f"GATED_{key.upper()}": value for key, value in shared.items()}
        self.ports, self.servers, self.worker = [free_port() for _ in range(1 + bool(shared))], {}, None
        stack.callback(self._stop)
        for port in self.ports:
            self._serve(port)
        self.urls = [server.url for server in self.servers.values()]
        if self.private:
            login = parse((self.folder / "store/label-studio/login.json").read_text())
            self.studio = Studio(f"http://127.0.0.1:{login['port']}", login["token"])
        self._keep_worker()
        eventually(lambda: self._processes("gated backend"))

    def _serve(self, port):
        studio = None if self.private else self.studio
        log = self.logs / f"serve-{port}-{self.struck.total()}.log"
        self.servers[port] = Server(["serve", self.folder, "--port", port], log, studio)

    def _keep_worker(self):
        """Run a worker that has only the URLs, as another machine's service manager would."""
        if self.postgres and (self.worker is None or self.worker.poll() is not None):
            with (self.logs / "worker.log").open("ab") as log:
                environment = os.environ | self.environment | self.studio.environment()
                self.worker = subprocess.Popen([sys.executable, "-m", "gated", "worker"], env=environment, stderr=log)

    def _stop(self):
        for server in self.servers.values():
            server.stop()
        if self.worker:
            self.worker.kill()
            self.worker.wait()

    def _add_items(self, count):
        add_items(self.project, [Row(Path("made up"), n, item(n)) for n in itertools.islice(self.items, count)])

    def _manage(self):
        """Import and pay meanwhile. Either may fail with the store, or find nothing owed."""
        with contextlib.suppress(GatedError):
            self._add_items(ANSWERS_PER_FAULT)
            record_payout(self.project, actor=MANAGER)

    def _processes(self, words):
        found = []
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                found += [process] * (words in " ".join(process.cmdline()))
        return found

    def _kill(self, words):
        victims = self._processes(words)
        if words == STUDIO and not self.private:  # nobody would start its parent again
            victims = [victim for victim in victims if victim.ppid() != os.getpid()]
        with contextlib.suppress(psutil.NoSuchProcess, IndexError):
            self.rng.choice(victims).kill()
            return True
        return False

    def _kill_server(self):
        server = self.servers[port := self.ports[-1]]
        family = psutil.Process(server.process.pid).children(recursive=True)
        server.stop(signal.SIGKILL)
        eventually(lambda: all(map(has_ended, family)))
        self._serve(port)
        return True

    def _restart(self, daemon, end):
        end()
        time.sleep(self.rng.random())
        daemon.start()
        return True

    def _fill_disk(self):
        with contextlib.ExitStack() as stack:
            if self.disk:
                stack.callback((self.disk / "filler").unlink)
                with contextlib.suppress(OSError), (self.disk / "filler").open("wb", buffering=0) as filler:
                    while filler.write(bytes(1 << 20)):
                        pass
            else:
                stack.callback(self._limit_files, "unlimited")
                self._limit_files(0)
            with contextlib.suppress(StoreError), self.project.write() as tx:  # use up the room that files have left
                StateBlob("ballast").set(tx, self.rng.randbytes(40_000_000) if self.disk else None)
            time.sleep(1)
        if self.postgres:  # which ends itself when it cannot write its log
            eventually(self._postgres_is_back)
        return True

    def _limit_files(self, size):
        if self.postgres:
            parent = psutil.Process(self.postgres.process.pid)
            writers = [parent, *parent.children()]
        else:
            writers = self._processes("-m gated.web") + self._processes("gated worker")
        for writer in writers:  # as their owner, since PostgreSQL has a user of its own
            command = ["prlimit", "--pid", str(writer.pid), f"--fsize={size}:"]
            done = subprocess.run(command, user=self.postgres and self.postgres.user, capture_output=True)
            assert done.returncode == 0 or has_ended(writer), done.stderr

    def _postgres_is_back(self):
        if self.postgres.process.poll() is not None:
            self.postgres.start()
        with contextlib.suppress(StoreError), self.project.write():
            return True

    def _audit_answers(self):
        with self.project.read() as tx:
            rows = tx._db.all(
                """SELECT name, token, value FROM answers JOIN steps ON steps.id = answers.step
                   JOIN workers ON workers.id = answers.worker WHERE options IS NOT NULL"""
            )
            tasks = tx._db.all(
                """SELECT votes, (SELECT COUNT(*) FROM votes WHERE task = tasks.id AND status = 'counted'),
                     leases, (SELECT COUNT(*) FROM steps WHERE task = tasks.id AND state = 'open'),
                     (SELECT COUNT(*) FROM steps WHERE task = tasks.id AND state IN ('open', 'answered')) FROM tasks"""
            )
        stored = {(name, token): sorted(parse(value)) for name, token, value in rows}
        return {
            "Acknowledged answers lost": sum(stored.get(key) != value for key, value in self.acknowledged.items()),
            "Answers stored twice": len(rows) - len(stored),
            "Items over-assigned": sum(taken > VOTES for *_, taken in tasks),
            "Items whose counts are wrong": sum(row[0] != row[1] or row[2] != row[3] for row in tasks),
        }

    def _audit_pay(self):
        """Compare every payout's file with what the batches that were acknowledged should earn."""
        with contextlib.suppress(GatedError):
            record_payout(self.project, actor=MANAGER)
        with self.project.read() as tx:
            numbers = [payout.id for payout in payouts(tx)]
            screening = set(
                tx._db.all(
                    "SELECT name, token FROM steps JOIN workers ON workers.id = worker WHERE steps.role = 'screening'"
                )
            )
        paid = Counter()
        for number in numbers:
            write_payout(self.project, number, file := io.StringIO(), actor=MANAGER)
            for row in csv.DictReader(file.getvalue().splitlines()):
                paid[row["worker"]] += int(100 * Decimal(row["amount"]))
        answered = Counter(name for name, _ in self.acknowledged.keys() - screening)
        earned = Counter({name: count // BATCH * BATCH_CENTS for name, count in answered.items()})
        self.cents = paid.total()
        return {"Cents paid twice": (paid - earned).total(), "Cents not paid": (earned - paid).total()}

    def _audit_mirror(self):
        def caught_up():
            self._keep_worker()
            with self.project.read() as tx:
                ends = tx._db.one("SELECT (SELECT MAX(id) FROM tasks), (SELECT MAX(answer) FROM votes)")
                return ends == (LAST_TASK.get(tx) or None, LAST_ANSWER.get(tx) or None)

        eventually(lambda: caught_up() and answers(f"{self.studio.url}/health/"), 500)
        with self.project.read() as tx:
            sql = "SELECT task FROM votes WHERE status = 'counted' UNION ALL SELECT -id FROM tasks"
            ours = Counter(task for (task,) in tx._db.all(sql))
        at_once = self._mirrored()
        with contextlib.suppress(AssertionError):  # an import that landed late is removed at the next look
            eventually(lambda: self._mirrored() <= ours, 60)
        later = self._mirrored()
        return {"Missing from the mirror": (ours - (at_once & later)).total(), "Mirrored twice": (later - ours).total()}

    def _mirrored(self):
        """Count each task's annotations under its id, and its copies under the negative."""
        theirs = Counter()
        for task in mirrored(self.studio, self.project):
            theirs.update({task["data"]["gated_task"]: len(task["annotations"]), -task["data"]["gated_task"]: 1})
        return theirs
