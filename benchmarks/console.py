"""How long each page of the console takes in a large study, and what an open console costs annotators.

The study is written straight into the store: every worker has the same number of answers, one in ten of them to
gold, and one worker in five is stopped. It is then served by `gated serve`, with its jobs running.
"""

from __future__ import annotations

import itertools
import random
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import click
import httpx

from benchmarks import load
from benchmarks.throughput import answerer, corpus
from gated import Project, Record, Stop, Transaction, create_project, invite
from gated.engine.items import NewItem
from gated.services import figures
from gated.store.database import dump
from gated.web.console.access import sign_in_link

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.servers import serving
from support.studio import running_studio

PAGES = (
    *("../", "overview", "corpus", "corpus?q=nowhere", "labels", "gold", "gold/3", "gold/wronged", "tutorial"),
    *("reports", "settings", "rehearsal", "recruiting", "workers", "workers?sort=accuracy&page=20", "workers/5"),
    *("adjudication", "pay", "handover"),
)
OPEN_ITEMS = 20_000
GOLD_EVERY = 10
ANNOTATORS = 8
REFRESH_SECONDS = 5
SETTINGS = {"votes": 2, "tutorial.enabled": False}


@click.command()
@click.option("--answers", default=1_000_000)
@click.option("--workers", default=2_000)
@click.option("--seconds", default=5.0, help="The length of each of eight runs of the annotators.")
def main(answers: int, workers: int, seconds: float) -> None:
    """Print a table of page times, and one of annotators' speed with the console shut and open."""
    with tempfile.TemporaryDirectory() as scratch, running_studio(Path(scratch, "studio")) as studio:
        create_project(folder := Path(scratch, "study"), settings=SETTINGS)
        with Project.open(folder, durable=False) as project:
            records = fill(project, answers, workers)
            started = time.process_time()
            figures.refresh(project)
            print(f"The background job takes {time.process_time() - started:.1f} s of CPU.\n")
            with serving(folder, studio) as server, httpx.Client(timeout=120) as web:
                web.get(sign_in_link(project))
                web.base_url = httpx.URL(f"{server.url}/console/{project.id}/")
                _pages(web)
                _annotators(web, project, records, seconds)


def fill(project: Project, answers: int, workers: int) -> list[Record]:
    """Write a study with about this many answers, and give the items that are still open."""
    rng, template, each = random.Random(0), project.config.template, answers // workers
    with project.read() as tx:
        gold = list(tx.gold.pool(template.stages[0].name).values())
    checks = min(len(gold), each // GOLD_EVERY)
    done = workers // 2 * (each - checks)
    records = corpus(template, done + OPEN_ITEMS)
    with project.write() as tx:
        tx.items.add([NewItem.of(record, template) for record in records])
        truths = [dump(record[template.answer_field]) for record in records]
        start, numbers = tx.now - 7 * 86400, itertools.count(1)
        for place in range(workers):
            worker = tx.workers.enrol(f"worker-{place:04d}")
            first = place // 2 * (each - checks)  # two workers share each run of items
            asked: list[tuple[int | None, int | None, str | None]]
            asked = [(item + 1, None, truths[item]) for item in range(first, first + each - checks)]
            asked += [(None, one.id, dump(one.expected * (rng.random() < 0.9))) for one in rng.sample(gold, checks)]
            rng.shuffle(asked)
            rows = [
                {"id": (key := next(numbers)), "worker": worker.id, "task": task, "gold": known, "value": value}
                | {"number": n, "at": start + key * 0.6, "seconds": rng.lognormvariate(2.4, 0.5)}
                for n, (task, known, value) in enumerate(asked, 1)
            ]
            _answer(tx, rows)
            worker.stage, worker.answered, worker.seconds = template.stages[0].name, each, 12.0 * each
            tx.workers.save(worker)
            if place % 5 == 4:
                tx.workers.stop(worker, Stop("belief_gate", "They missed too much gold."))
        _settle(tx, truths[:done])
    return records[done:]


def _answer(tx: Transaction, rows: list[Record]) -> None:
    stage = tx.config.template.stages[0]
    tx._db.many(
        f"""INSERT INTO steps (id, token, worker, role, state, issued, config, stage, task, gold, answer, options)
            VALUES (:id, :id, :worker, IIF(:gold, 'gold', 'work'), 'answered', :at, 1, '{stage.name}', :task, :gold,
                    :id, '{dump(stage.names)}')""",
        rows,
    )
    tx._db.many("INSERT INTO answers VALUES (:id, :id, :worker, 1, :seconds, :at, :number, :value)", rows)
    tx._db.many("INSERT INTO votes VALUES (:id, :task, :worker, 'counted', NULL)", (r for r in rows if r["task"]))
    tx._db.many("INSERT INTO ledger VALUES (:worker, 'batch/' || :number, 'batch', 50, 'USD', :at)", rows[19::20])


def _settle(tx: Transaction, labels: list[str | None]) -> None:
    tx._db.many(
        "UPDATE tasks SET state = :state, label = :label, votes = 2, room = 0 WHERE id = :id",
        ({"id": n, "label": text, "state": "settled" if n % 20 else "unresolved"} for n, text in enumerate(labels, 1)),
    )
    tx._db.run("UPDATE project SET spent = (SELECT SUM(cents) FROM ledger)")
    tx._db.run("UPDATE steps SET state = 'reported', detail = :text WHERE id % 1000 = 0", text='{"report": "Unclear."}')


def _pages(web: httpx.Client) -> None:
    print("| Page | First visit, ms | Median of five, ms |\n|---|--:|--:|")
    for page in PAGES:
        first, *rest = (1000 * web.get(page).raise_for_status().elapsed.total_seconds() for _ in range(6))
        print(f"| `{page}` | {first:.0f} | {statistics.median(rest):.0f} |")


def _annotators(web: httpx.Client, project: Project, records: list[Record], seconds: float) -> None:
    links, answer = iter(invite(project, *(f"new-{n}" for n in range(400)))), answerer(project, records)
    annotators: list[Iterator[str | None]] = [load.gated_annotator(links, answer) for _ in range(ANNOTATORS)]
    runs, watching = {"shut": load.Load(), "open": load.Load()}, threading.Event()

    def watch() -> None:
        while watching.is_set():
            for page in ("overview", "workers"):
                web.get(page).raise_for_status()
            time.sleep(REFRESH_SECONDS)

    load.run(annotators, 2)
    for state in ("shut", "open", "open", "shut") * 2:  # so that a drift favours neither
        watcher = threading.Thread(target=watch)
        if state == "open":
            watching.set()
        watcher.start()
        measured = load.run(annotators, seconds)
        watching.clear()
        watcher.join()
        runs[state].cycles += measured.cycles
        runs[state].errors += measured.errors
        runs[state].seconds += measured.seconds
    print("\n| Console | Answers a second | p50 ms | p95 ms | Errors |\n|---|--:|--:|--:|--:|")
    for state, run in runs.items():
        times = f"{run.milliseconds(50):.1f} | {run.milliseconds(95):.1f}"
        print(f"| {state} | {len(run.cycles) / run.seconds:.0f} | {times} | {len(run.errors)} |")


if __name__ == "__main__":
    main()
