"""A million items beside 20,000, 200 annotators at once, and one gateway beside two on PostgreSQL."""

from __future__ import annotations

import contextlib
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks import load
from benchmarks.throughput import answerer, corpus
from gated import Project, Record, Template, create_project, invite, write_jsonl
from gated.studio.address import Studio

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.servers import Server, studio_api
from support.services import Postgres, Redis
from support.studio import running_studio

SMALL = 20_000
CYCLES = 3_000
COMMANDS = (
    "status DIR",
    "check DIR",
    "invite DIR somebody",
    "export DIR labels -o OUT.jsonl",
    "export DIR unresolved -o OUT.jsonl",
    "export DIR unresolved -o OUT.csv",
    "export DIR answers -o OUT.csv",
    "export DIR payments -o OUT.csv",
    "backup DIR -o OUT.zip",
)


@click.command()
@click.option(
    "--part", "parts", type=click.Choice(["items", "import", "crowd"]), multiple=True, help="By default, all."
)
@click.option("--items", default=1_000_000)
@click.option("--preset", default="adaptive")
@click.option("--store", type=click.Choice(["sqlite", "postgresql"]), default="sqlite", help="For items and import.")
@click.option("--seconds", default=10.0, help="How long each load lasts.")
def main(parts: list[str], items: int, preset: str, store: str, seconds: float) -> None:
    """Print a table for each part."""
    parts = parts or ["items", "import", "crowd"]
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        bench = Bench(Path(name), preset, stack.enter_context(Postgres(durable=True)))
        if "items" in parts:
            _items(bench, items, store)
        if "import" in parts or "crowd" in parts:
            studio = stack.enter_context(running_studio(bench.scratch / "studio", workers=2))
        if "import" in parts:
            _import(bench, studio, items, store)
        if "crowd" in parts:
            _crowd(bench, studio, stack.enter_context(Redis()), seconds)


class Bench:
    """Makes projects of the template's sample sentences, and runs commands on them."""

    def __init__(self, scratch: Path, preset: str, postgres: Postgres) -> None:
        self.scratch, self.preset, self.postgres = scratch, preset, postgres
        self._numbers = itertools.count()

    def project(self, items: int, store: str) -> tuple[Project, tuple[float, float, int]]:
        """Make a project, and give it with what its import took."""
        folder, file = self.scratch / f"project{next(self._numbers)}", self.scratch / f"items{items}.jsonl"
        shared = {"deployment.database_url": self.postgres.new_database()} if store == "postgresql" else {}
        create_project(folder, preset=self.preset, settings={"tutorial.enabled": False} | shared)
        project = Project.open(folder)
        if not file.exists():
            with file.open("w", encoding="utf-8") as output:
                write_jsonl(_unlabelled(project.config.template, items), output)
        return project, self.run(f"import DIR items {file}", folder)

    def run(self, command: str, folder: Path) -> tuple[float, float, int]:
        """Run a command, and give its seconds, its seconds of processor time and its peak memory in MB."""
        words = command.replace("DIR", str(folder)).replace("OUT", str(self.scratch / "output")).split()
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "gated", *words], stdout=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        assert process.returncode == 0, command
        return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10


def _unlabelled(template: Template, count: int) -> Iterator[Record]:
    sample = itertools.cycle(template.parse(row) for row in template.sample(None))
    for number, row in enumerate(itertools.islice(sample, count)):
        bare = {name: value for name, value in row.items() if name != template.answer_field}
        yield bare | {"id": f"i{number}", "text": f"{row['text']} ({number})"}


def _items(bench: Bench, items: int, store: str) -> None:
    (small, small_import), (large, large_import) = bench.project(SMALL, store), bench.project(items, store)
    with small, large:
        cycles = list(itertools.islice(zip(_cycles(small), _cycles(large), strict=True), CYCLES))
    print(f"\n| On {store} | {SMALL:,} items | {items:,} items | Ratio |\n|---|--:|--:|--:|")
    for name, measure in {"median": statistics.median, "mean": statistics.mean}.items():
        few, many = (1000 * measure(times) for times in zip(*cycles, strict=True))
        print(f"| Next plus submit, {name} | {few:.2f} ms | {many:.2f} ms | {many / few:.2f} |")
    rows = {"import DIR items FILE": (small_import, large_import)}
    rows |= {command: (bench.run(command, small.folder), bench.run(command, large.folder)) for command in COMMANDS}
    for command, runs in rows.items():
        cells = " | ".join(f"{wall:.1f} s ({processor:.1f} s CPU), {peak} MB" for wall, processor, peak in runs)
        print(f"| `gated {command}` | {cells} | |")


def _cycles(project: Project) -> Iterator[float]:
    """Time the questions of eight workers at a time, who answer rightly through the Python API."""
    with project.read() as tx:
        template, gold = tx.config.template, tx.gold.pool(tx.config.template.stages[0].name).values()
    known = {row["text"]: row["relations"] for row in map(template.parse, template.sample(None))}
    known |= {entry.record["text"]: entry.expected for entry in gold}
    names = (f"w{number}" for number in itertools.count())
    workers = list(itertools.islice(names, 8))
    for place in itertools.cycle(range(len(workers))):
        start = time.perf_counter()
        step = project.next_step(workers[place])
        if step.kind == "question":
            project.answer(workers[place], step.id, known.get(step.text, known.get(step.text.rpartition(" (")[0])))
            yield time.perf_counter() - start
        elif step.kind == "page":
            project.answer(workers[place], step.id, None)
        else:
            workers[place] = next(names)


def _import(bench: Bench, studio: Studio, items: int, store: str) -> None:
    project, (wall, _, peak) = bench.project(items, store)
    with project:
        template = project.config.template
    stage = template.stages[0]
    tasks = [{"data": record} for record in _unlabelled(template, SMALL)]
    form = '<View><Text name="text" value="$text"/><Choices name="answer" toName="text">{}</Choices></View>'
    config = form.format("".join(f'<Choice value="{name}"/>' for name in stage.names))
    print("\n| Import | Items | Items a second | Ratio |\n|---|--:|--:|--:|")
    print(f"| `gated import` on {store}, {peak} MB, start-up included | {items:,} | {items / wall:,.0f} | |")
    for size in (2_000, SMALL):
        with studio_api(studio) as api:
            number = api.post("/api/projects/", json={"title": "Stock", "label_config": config}).json()["id"]
            start = time.perf_counter()
            for first in range(0, SMALL, size):
                api.post(f"/api/projects/{number}/import", json=tasks[first : first + size]).raise_for_status()
            rate = SMALL / (time.perf_counter() - start)
        print(f"| Label Studio, {size:,} to a call | {SMALL:,} | {rate:,.0f} | {items / wall / rate:.1f} |")


def _crowd(bench: Bench, studio: Studio, redis: Redis, seconds: float) -> None:
    print("\n| Store | Gateways | Annotators | Answers a second | p50 ms | p95 ms | Errors |\n|---|" + "--:|" * 6)
    for store, gateways in (("sqlite", 1), ("postgresql", 1), ("postgresql", 2)):
        environment = {"GATED_REDIS_URL": redis.url} if store == "postgresql" else {}
        with bench.project(SMALL, store)[0] as project, contextlib.ExitStack() as stack:
            answer, urls = answerer(project, corpus(project.config.template, SMALL)), []
            for number in range(gateways):
                arguments = ["serve", project.folder, "--port", 0, *["--no-jobs"] * number]
                server = Server(arguments, bench.scratch / f"serve{number}.log", studio, environment)
                stack.callback(server.stop)
                urls.append(server.url)
            links = invite(project, *(f"w{number}" for number in range(2_000)))
            spread = iter([url + link[link.index("/gi/") :] for url, link in zip(itertools.cycle(urls), links)])
            for annotators in (8, 200):
                measured = load.run([load.gated_annotator(spread, answer) for _ in range(annotators)], seconds)
                rate, times = len(measured.cycles) / measured.seconds, map(measured.milliseconds, (50, 95))
                cells = [store, gateways, annotators, *(f"{n:.0f}" for n in (rate, *times)), len(measured.errors)]
                print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
