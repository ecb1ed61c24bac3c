"""Real PostgreSQL and Redis servers on private ports, for tests and benchmarks."""

import contextlib
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil
import psycopg
import redis

from support.servers import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    """Find a program in Debian's folder for PostgreSQL, or on PATH."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([*debian, os.environ["PATH"]]))
    assert found, f"{name} is missing. Install the packages postgresql and redis-server."
    return found


class Daemon:
    """A server in a folder of its own, which keeps its port when it is restarted."""

    user = None

    def __init__(self, within=None):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="gated-test-", dir=within))
        self.process = None

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command(), cwd=self.folder, user=self.user, stdout=log, stderr=log)
        eventually(self._is_up, 60)

    def kill(self):
        """Do what `kill -9` on each of its processes does."""
        parent = psutil.Process(self.process.pid)
        parent.suspend()
        family = [parent, *parent.children()]
        for member in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        self.process.wait()
        eventually(lambda: all(map(has_ended, family)))

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(60)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def _is_up(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with contextlib.suppress(psycopg.OperationalError, redis.RedisError):
            return self.ping()


class Postgres(Daemon):
    """PostgreSQL, which will not run as root. Unless it is `durable`, it does not wait for the disk."""

    user = "nobody" if os.geteuid() == 0 else None

    def __init__(self, durable=False, within=None):
        super().__init__(within)
        self.durable, self._numbers = durable, itertools.count()
        if self.user:
            shutil.chown(self.folder, self.user)
        command = [program("initdb"), "-D", "data", "-U", "gated", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def command(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", *([] if self.durable else ["-F"])]
        return [program("postgres"), "-D", "data", *options]

    def url(self, name="postgres"):
        return f"postgresql://gated:secret@127.0.0.1:{self.port}/{name}"

    def ping(self):
        psycopg.connect(self.url()).close()
        return True

    def new_database(self):
        """Make an empty database, and give its URL."""
        name = f"store{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Daemon):
    """Redis, which forgets everything when it stops."""

    def command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def ping(self):
        with redis.Redis.from_url(self.url) as client:
            return client.ping()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
