"""Items in and labels out through /v1 of `gated serve`, and what that load costs annotators.

Eight annotators work without think time: alone, beside a program that reads all the labels again and again, alone,
beside one that sends items, and alone. Each loaded rate is set against the mean of the two around it.
"""

from __future__ import annotations

import itertools
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import orjson
import psutil

from benchmarks import load, throughput
from gated import Project, Record, Row, add_items, create_project, invite
from gated.services import tokens

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.servers import serving
from support.studio import running_studio

TARGET = 20_000
VOTERS = 20


class Pipeline:
    """A program with a token. Each call gives the number of rows that it moved."""

    def __init__(self, url: str, project: Project, records: list[Record]) -> None:
        self.web = load.Connection(url, {"Authorization": f"Bearer {tokens.issue(project, 'benchmark')}"})
        self.root, self.batches = f"/v1/projects/{project.id}", itertools.count()
        rows = [row | {"id": f"@@-{n}", "text": f"{row['text']} @@"} for n, row in enumerate(records)]
        self.body, self.rows, self.cursor = orjson.dumps({"items": rows}), len(rows), ""

    def send_items(self) -> int:
        self.call("POST", "items", self.body.replace(b"@@", b"batch%d" % next(self.batches)))
        return self.rows

    def read_labels(self) -> int:
        """Read a page, and after the last one start again."""
        body = self.call("GET", f"labels?limit=10000{self.cursor}")
        end = orjson.loads(b"{" + body[body.rindex(b'"cursor"') :])  # the client shares the processor
        self.cursor = f"&cursor={end['cursor']}" if end["more"] else ""
        return body.count(b'"withdrawn":')

    def read_all_labels(self) -> int:
        count = self.read_labels()
        while self.cursor:
            count += self.read_labels()
        return count

    def call(self, method: str, path: str, body: bytes | None = None) -> bytes:
        status, reply = self.web.call(method, f"{self.root}/{path}", body)
        if status != 200:
            raise click.ClickException(f"{status} {reply[:300]!r}")
        return reply


@click.command()
@click.option("--labels", default=100_000, help="How many items have two votes beforehand.")
@click.option("--batch", default=10_000, help="Items in a request.")
@click.option("--seconds", default=30.0, help="The length of each turn of the annotators. 0 leaves them out.")
def main(labels: int, batch: int, seconds: float) -> None:
    """Print rows a second by the clock and by the gateway's processor time, and annotators' answers a second."""
    with tempfile.TemporaryDirectory() as scratch, running_studio(Path(scratch, "studio")) as studio:
        create_project(folder := Path(scratch, "project"), "relations", "liu2016", None, {"tutorial.enabled": False})
        with Project.open(folder) as project:
            template = project.config.template
            records = throughput.corpus(template, max(labels, batch) + 20_000)
            add_items(project, (Row(folder, n, template.unanswered(row)) for n, row in enumerate(records)))
            _vote(project, records[:labels])
            with serving(folder, studio) as server:
                pipeline = Pipeline(server.url, project, list(map(template.unanswered, records[:batch])))
                pipeline.call("GET", "status")  # starts a helper
                print("| Alone | Rows a second | A second of processor | Gateway's share |\n|---|--:|--:|--:|")
                gateway = next(p for p in psutil.Process(server.process.pid).children() if "gated.web" in p.cmdline())
                _alone("Labels out, all new", gateway, pipeline.read_all_labels)
                _alone("Labels out, for a second reader", gateway, pipeline.read_all_labels)
                _alone("Items in", gateway, lambda: sum(pipeline.send_items() for _ in range(max(1, labels // batch))))
                if seconds:
                    _beside_annotators(project, records, pipeline, gateway, seconds)


def _vote(project: Project, records: list[Record]) -> None:
    with project.write() as tx:
        stage, voters = tx.config.template.stages[0], [tx.workers.enrol(f"v{n}").id for n in range(VOTERS)]
        for n, (record, item) in enumerate(zip(records, tx.items.numbers(), strict=False)):
            task = tx.tasks.of_item(item)[stage.name]
            for voter in (voters[n % VOTERS], voters[(n + 1) % VOTERS]):
                tx.votes.add(task, voter, tx.config.template.expected(record, stage))


def _helpers_seconds(gateway: psutil.Process) -> float:
    return float(sum(sum(child.cpu_times()[:2]) for child in gateway.children()))


def _alone(name: str, gateway: psutil.Process, move: Callable[[], int]) -> None:
    def times() -> tuple[float, float, float]:
        own = sum(gateway.cpu_times()[:2])
        return time.perf_counter(), own + _helpers_seconds(gateway), own

    before, rows = times(), move()
    clock, processor, own = (max(0.01, end - start) for start, end in zip(before, times(), strict=True))
    print(f"| {name} | {rows / clock:,.0f} | {rows / processor:,.0f} | {own / processor:.0%} |")


def _beside_annotators(
    project: Project, records: list[Record], pipeline: Pipeline, gateway: psutil.Process, seconds: float
) -> None:
    known = throughput.answerer(project, records)

    def answer(task: Record) -> list[Record]:
        """Answer an item that the pipeline sent as the one that it is a copy of."""
        data = {k: re.sub(r" batch\d+", "", v) if isinstance(v, str) else v for k, v in task["data"].items()}
        return known(task | {"data": data})

    links = iter(invite(project, *(f"w{n}" for n in range(2000))))
    annotators = [load.gated_annotator(links, answer) for _ in range(throughput.ANNOTATORS)]

    def turn(move: Callable[[], int] | None = None) -> tuple[float, load.Load, float]:
        done = threading.Event()
        pipeline.web.http.close()  # the server may have ended it for being idle
        with ThreadPoolExecutor(1) as pool:
            moved = pool.submit(_at_the_target, move, done) if move else None
            measured = load.run(annotators, seconds)
            done.set()
        if measured.errors:
            raise click.ClickException(measured.errors[0])
        return len(measured.cycles) / measured.seconds, measured, moved.result() if moved else 0

    columns = "Rows a second | Answers a second | Alone | Slowed by | p95 ms | Helpers' share of a core"
    print(f"\n| Annotators beside | {columns} |\n|---|" + "--:|" * 6)
    turn()
    before = turn()[0]
    for name, move in (("Labels out", pipeline.read_labels), ("Items in", pipeline.send_items)):
        used, (rate, measured, rows) = _helpers_seconds(gateway), turn(move)
        share, after = (_helpers_seconds(gateway) - used) / measured.seconds, turn()[0]
        alone, before = (before + after) / 2, after
        figures = f"{rate:.0f} | {alone:.0f} | {1 - rate / alone:.0%} | {measured.milliseconds(95):.0f} | {share:.0%}"
        print(f"| {name} | {rows:,.0f} | {figures} |")


def _at_the_target(move: Callable[[], int], done: threading.Event) -> float:
    """Move rows no faster than TARGET until `done` is set, and give the rate."""
    start, rows = time.perf_counter(), 0
    while not done.wait(max(0, start + rows / TARGET - time.perf_counter())):
        rows += move()
    return rows / (time.perf_counter() - start)


if __name__ == "__main__":
    main()
