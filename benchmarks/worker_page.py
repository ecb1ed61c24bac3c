"""How long a worker waits on a slow link, in Chromium: for the first question, and from Submit to the next one.

Each run is a new worker with an empty cache, who reads a page for five seconds and then answers questions. Times are
taken in the browser, from the press until the frame in which the question is drawn and takes keys. The CPU time of
the browser's main thread and the requests are given too, since a busy machine changes those far less.
"""

from __future__ import annotations

import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import click
from playwright.sync_api import Browser, CDPSession

from benchmarks.throughput import corpus
from gated import Project, create_project, invite
from gated.engine.items import NewItem

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.browser import chromium
from support.servers import serving
from support.studio import running_studio

LINK = {"offline": False, "latency": 150, "downloadThroughput": 9e6 / 8, "uploadThroughput": 9e6 / 8}
READING_MS = 5_000
SETTINGS = {"votes": 1, "consent.text": "This page is read while the editor loads."}
WATCH = """
window.giWaits = [];
const now = () => performance.timeOrigin + performance.now();
const press = (event) => (sessionStorage.pressed = performance.timeOrigin + event.timeStamp);
addEventListener("keydown", (event) => event.key === "Enter" && press(event), true);
document.addEventListener("gi:task", () => {
  const painted = new MessageChannel();
  painted.port1.onmessage = () => giWaits.push({ ms: now() - sessionStorage.pressed, at: performance.now() });
  painted.port2.postMessage(null);
});
"""
FETCHED = """() => performance.getEntries().filter((one) => one.transferSize && one.responseEnd < giWaits[0].at)
    .map((one) => one.transferSize)"""


class Run(NamedTuple):
    """Milliseconds of waiting and of CPU, and the bytes of each request between Continue and the first question."""

    first: float
    first_cpu: float
    fetched: list[int]
    between: list[float]
    between_cpu: list[float]


@click.command()
@click.option("--runs", default=5)
@click.option("--questions", default=15, type=click.IntRange(1, 19), help="In each run. A batch has 20.")
@click.option("--pace", default=600, help="Milliseconds that the worker spends on a question.")
def main(runs: int, questions: int, pace: int) -> None:
    """Print the median and the worst of both waits."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        running_studio(Path(scratch, "studio")) as studio,
        study(Path(scratch, "study")) as project,
        serving(project.folder, studio),
        chromium() as browser,
    ):
        report([measure(browser, invite(project, f"w{run}")[0], questions, pace) for run in range(runs)])


def study(folder: Path) -> Project:
    """Make a project whose first page is followed at once by work."""
    create_project(folder, preset="base", settings=SETTINGS)
    project = Project.open(folder)
    with project.write() as tx:
        tx.items.add([NewItem.of(record, tx.config.template) for record in corpus(tx.config.template, 1_000)])
    return project


def measure(browser: Browser, link: str, questions: int, pace: int) -> Run:
    """Follow an invitation in a new profile, read the page, and answer some questions by keyboard."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.add_init_script(WATCH)
        tools = context.new_cdp_session(page)
        tools.send("Network.enable")
        tools.send("Network.emulateNetworkConditions", LINK)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.goto(link, wait_until="domcontentloaded")
        page.wait_for_timeout(READING_MS)
        page.check("#gi-yes")
        page.press("#gi-continue", "Enter")
        page.wait_for_function("() => window.giWaits?.length", polling=100, timeout=120_000)
        first_cpu, fetched, used = _cpu(tools), page.evaluate(FETCHED), []
        for count in range(2, questions + 2):
            page.keyboard.press("1")
            page.wait_for_timeout(pace)
            before = _cpu(tools)
            page.keyboard.press("Control+Enter")
            page.wait_for_function("(count) => giWaits.length === count", arg=count, polling=50)
            used.append(_cpu(tools) - before)
        first, *between = (wait["ms"] for wait in page.evaluate("giWaits"))
    return Run(first, first_cpu, fetched, between, used)


def report(runs: list[Run]) -> None:
    """Print a Markdown table."""
    print("| | Median | Worst | Median CPU |\n|---|--:|--:|--:|")
    for name, waits, cpu in (
        ("The first question", [run.first for run in runs], [run.first_cpu for run in runs]),
        ("The next question", [ms for run in runs for ms in run.between], [ms for r in runs for ms in r.between_cpu]),
    ):
        figures = statistics.median(waits), max(waits), statistics.median(cpu)
        print(f"| {name} |", *(f"{figure:,.0f} ms |" for figure in figures))
    most = max((run.fetched for run in runs), key=len)
    print(f"\nFrom the reply to Continue until the first question: {len(most)} requests, {sum(most):,} bytes.")


def _cpu(tools: CDPSession) -> float:
    """Give the main thread's milliseconds of CPU since the page began to load."""
    metrics = {one["name"]: one["value"] for one in tools.send("Performance.getMetrics")["metrics"]}
    return 1000 * float(metrics["TaskDuration"])


if __name__ == "__main__":
    main()
