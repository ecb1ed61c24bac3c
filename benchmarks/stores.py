"""Answers a second through `gated serve` on SQLite, on PostgreSQL, and on PostgreSQL with 1 ms of delay, in one run.

Eight annotators work over HTTP without think time. Both stores wait for the disk, and jobs mirror into Label Studio.
"""

from __future__ import annotations

import contextlib
import multiprocessing
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks import load
from benchmarks.scale import SMALL, Bench
from benchmarks.throughput import ANNOTATORS, answerer, corpus
from gated import invite

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.servers import serving
from support.services import Postgres, Redis
from support.studio import running_studio

DELAY_SECONDS = 0.001


@click.command()
@click.option("--preset", default="adaptive")
@click.option("--seconds", default=7.0, help="How long each load lasts.")
def main(preset: str, seconds: float) -> None:
    """Print a table with a row for each store."""
    print("| Store | Answers a second | Of SQLite's | p50 ms | p95 ms | Errors |\n|---|" + "--:|" * 5)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Postgres(durable=True) as postgres,
        delayed(postgres.port) as far,
        Redis() as redis,
        running_studio(Path(scratch, "studio"), workers=2) as studio,
    ):
        bench, rates = Bench(Path(scratch), preset, postgres), []
        for name, port in {"SQLite": None, "PostgreSQL": postgres.port, "PostgreSQL, 1 ms away": far}.items():
            with bench.project(SMALL, "postgresql" if port else "sqlite")[0] as project:
                url = str(project.deployment.database_url).replace(f":{postgres.port}/", f":{port}/")
                environment = {"GATED_DATABASE_URL": url, "GATED_REDIS_URL": redis.url} if port else {}
                answer = answerer(project, corpus(project.config.template, SMALL))
                with serving(project.folder, studio, environment=environment) as server:
                    links = invite(project, *(f"w{number}" for number in range(500)))
                    served = iter([server.url + link[link.index("/gi/") :] for link in links])
                    measured = load.run([load.gated_annotator(served, answer) for _ in range(ANNOTATORS)], seconds)
            rates.append(len(measured.cycles) / measured.seconds)
            times = f"{measured.milliseconds(50):.0f} | {measured.milliseconds(95):.0f}"
            print(f"| {name} | {rates[-1]:.0f} | {rates[-1] / rates[0]:.2f} | {times} | {len(measured.errors)} |")


@contextlib.contextmanager
def delayed(port: int) -> Iterator[int]:
    """Give a loopback port that leads to another, and makes each round trip at least DELAY_SECONDS longer."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = multiprocessing.get_context("fork").Process(target=_relay, args=(listener, port), daemon=True)
        relay.start()
        try:
            yield listener.getsockname()[1]
        finally:
            relay.kill()
            relay.join()


def _relay(listener: socket.socket, port: int) -> None:
    while True:
        near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
        for source, target, delay in ((near, far, DELAY_SECONDS), (far, near, 0)):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_pass_on, args=(source, target, delay), daemon=True).start()


def _pass_on(source: socket.socket, target: socket.socket, delay: float) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 20):
            if delay:
                time.sleep(delay)
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    main()
