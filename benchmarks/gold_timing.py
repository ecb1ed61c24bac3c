"""Whether the time that the server takes tells hidden gold from work.

Workers answer as their page does. Each answer is timed together with the call that holds the next question ahead, and
the times are compared by whether that question is gold. The AUC is the chance that a call with gold takes longer than
one with work, so 0.5 tells nothing. Scripts' calls, which are not evened out, are shown beside those of workers who
are signed in. Time is the processor's plus any wait that the server adds, so other work on the machine adds little
noise: a worker could do no better on a perfect link.
"""

from __future__ import annotations

import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import click
from scipy.stats import mannwhitneyu

from gated import ImportRequest, Project, create_project, import_files
from gated.models import WorkerKey

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.crowd import Clock, Page, in_batch, item, made_up_truth, write_jsonl

SETTINGS = {"tutorial.enabled": False, "screening.questions": 1, "batches.summary": False}
ITEMS, ANSWERS_EACH = 2_000, 150


@click.command()
@click.option("--workers", default=8)
@click.option("--gold", "extras", multiple=True, default=(0, 2_000), help="How many gold to add to the starter's.")
def main(workers: int, extras: tuple[int, ...]) -> None:
    """Print a Markdown table."""
    print("| Gold added | Caller | With gold | With work | AUC |\n|--:|---|--:|--:|--:|")
    for extra in extras:
        for signed_in in (False, True):
            with tempfile.TemporaryDirectory() as scratch, study(Path(scratch), extra) as project:
                gold, work = measure(project, workers, signed_in)
            medians = (f"{1000 * statistics.median(times):.2f} ms |" for times in (gold, work))
            auc = mannwhitneyu(gold, work).statistic / len(gold) / len(work)
            print(f"| {extra:,} | {'A worker' if signed_in else 'A script'} |", *medians, f"{auc:.2f} |")


def study(scratch: Path, extra: int) -> Project:
    """Make an `adaptive` project with so many `extra` gold."""
    create_project(scratch / "study", "relations", "adaptive", settings=SETTINGS)
    project = Project.open(scratch / "study", Clock(), seed=1, durable=False)
    records = [item(number) for number in range(ITEMS + extra)]
    gold = [record | {"relations": made_up_truth(record["text"])} for record in records[ITEMS:]]
    for kind, rows in (("items", records[:ITEMS]), ("gold", gold)):
        if rows:
            import_files(project, kind, ImportRequest([write_jsonl(scratch / f"{kind}.jsonl", rows)]))
    return project


def measure(project: Project, workers: int, signed_in: bool) -> tuple[list[float], list[float]]:
    """Give the seconds of the answers after which gold was held ahead, and of those after which work was."""
    gold, work, waits = list[float](), list[float](), list[float]()
    for name in map(str, range(workers)):
        with project.turn(name) as turn:
            key = WorkerKey(turn.worker.id)
        page = Page(project, key if signed_in else name)
        with mock.patch("time.sleep", waits.append):
            page.run(in_batch)
            for _ in range(ANSWERS_EACH):
                if not in_batch(step := page.next()):
                    break
                answer, started = page.right(step), time.thread_time()
                waits.clear()
                page.send(step, answer)
                seconds = time.thread_time() - started + sum(waits)
                with project.read_turn(name) as turn:
                    if held := page.line.held and turn.tx.assignments.find(turn.worker.id, page.line.held.id):
                        (gold if held.role == "gold" else work).append(seconds)
    return gold, work


if __name__ == "__main__":
    main()
