"""Labels a second through `gated serve`, beside stock Label Studio under gunicorn, in one run.

Both get the same items, two votes an item and eight annotators without think time. Ours screens each worker,
mixes in hidden gold, writes each answer to disk and mirrors into the same Label Studio meanwhile. Only votes
on items count as labels. The tutorial is off, since a worker does it once.
"""

from __future__ import annotations

import itertools
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import httpx
import psutil

from benchmarks import load
from gated import Project, Record, Row, Template, add_items, create_project, invite
from gated.studio.address import Studio
from task_templates.config import samples

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.servers import serving, studio_api
from support.studio import running_studio

ANNOTATORS = 8
VOTES = 2
BOXES = "boxes"
"""The sample of that name: a labelling config with one to three labelled boxes on each image."""


@click.command()
@click.option("--template", "templates", multiple=True, default=["relations", BOXES], help=f"A template, or `{BOXES}`.")
@click.option("--preset", "presets", multiple=True, default=["liu2016", "adaptive"], help='"" is the template\'s own.')
@click.option("--items", default=20_000)
@click.option("--seconds", default=15.0)
@click.option("--peer/--no-peer", default=True, help="Measure stock Label Studio too.")
def main(templates: list[str], presets: list[str], items: int, seconds: float, peer: bool) -> None:
    """Print a table of labels a second, latency, over-assigned items and memory."""
    print("| Server | Labels a second | p50 ms | p95 ms | Errors | Over-assigned | MB |\n|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch, running_studio(Path(scratch, "studio"), workers=2) as studio:
        for number, (template, preset) in enumerate(itertools.product(templates, presets)):
            folder = Path(scratch, str(number))
            name, label_set = ("config", BOXES) if template == BOXES else (template, None)
            create_project(folder, name, preset or None, label_set, {"tutorial.enabled": False})
            with Project.open(folder) as project:
                records = (
                    pictures(project.config.template, items) if label_set else corpus(project.config.template, items)
                )
                if peer and not number:
                    _stock(studio, project.config.template, records, seconds)
                _ours(studio, project, records, seconds)


def corpus(template: Template, count: int) -> list[Record]:
    """Repeat the template's sample, with its answers, making each text distinct."""
    sample = itertools.cycle([template.parse(row) for row in template.sample(None)])
    return [row | {"id": f"i{n}", "text": f"{row['text']} ({n})"} for n, row in zip(range(count), sample, strict=False)]


def pictures(template: Template, count: int) -> list[Record]:
    """Draw distinct images, with their answers, that are none of the sample's gold."""
    return [template.parse_gold(samples.boxes(1000 + n) | {"id": f"i{n}"}) for n in range(count)]


def answerer(project: Project, records: Iterable[Record]) -> load.Answerer:
    """Answer each gold and each of these items rightly."""
    with project.read() as tx:
        template = tx.config.template
        gold = [gold.record for stage in template.stages for gold in tx.gold.pool(stage.name).values()]
    known = {}
    for record in (*gold, *records):
        for stage in template.stages:
            if (expected := template.expected(record, stage)) is not None:
                view = template.view(record, stage)
                shown = _texts(stage.shape.task_data(view, stage.options))
                known[stage.name, shown] = stage.shape.to_result(expected, view)
    return lambda task: known[task["gi"]["stage"], _texts(task["data"])]


def _texts(data: Record) -> tuple[str, ...]:
    return tuple(value for value in data.values() if isinstance(value, str))


def _ours(studio: Studio, project: Project, records: list[Record], seconds: float) -> None:
    field = project.config.template.answer_field
    bare = ({name: value for name, value in record.items() if name != field} for record in records)
    add_items(project, (Row(Path("corpus"), n, record) for n, record in enumerate(bare)))
    answer = answerer(project, records)
    with serving(project.path, studio) as server:
        links = iter(invite(project, *(f"w{n}" for n in range(1000))))
        measured = load.run([load.gated_annotator(links, answer) for _ in range(ANNOTATORS)], seconds)
        family = psutil.Process(server.process.pid).children(recursive=True)
        memory = sum(child.memory_info().rss for child in family if "gated.web" in child.cmdline())
    with project.read() as tx:
        counts = Counter(vote.task for stage in tx.config.stages for vote in tx.votes.of_stage(stage))
        labels, over = counts.total(), sum(count > tx.tasks.get(task).wanted for task, count in counts.items())
        settings = tx.config.project
    _report(f"gated, `{settings.template}`, `{settings.preset}`", labels, measured, over, memory)


def _stock(studio: Studio, template: Template, records: list[Record], seconds: float) -> None:
    stage = template.stages[0]
    result = stage.shape.to_result(template.expected(records[0], stage), template.view(records[0], stage))
    with studio_api(studio) as api:
        settings = {"title": "Stock", "label_config": stage.shape.labelling_config, "maximum_annotations": VOTES}
        project = api.post("/api/projects/", json=settings).raise_for_status().json()["id"]
        tasks = [stage.shape.task_data(template.view(record, stage), stage.options) for record in records]
        for start in range(0, len(tasks), 2000):
            api.post(f"/api/projects/{project}/import", json=tasks[start : start + 2000]).raise_for_status()
        tokens = [_sign_up(studio, api.get("/api/invite").json()["invite_url"], n) for n in range(ANNOTATORS)]
        annotators = [load.studio_annotator(studio.url, token, project, lambda _: result) for token in tokens]
        measured = load.run(annotators, seconds)
        done: list[Any] = api.get(f"/api/projects/{project}/export").json()
    over = sum(len(task["annotations"]) > VOTES for task in done)
    memory = sum(child.memory_info().rss for child in psutil.Process().children(recursive=True))
    _report("Label Studio, gunicorn, 2 processes of 4 threads", len(measured.cycles), measured, over, memory)


def _sign_up(studio: Studio, invitation: str, number: int) -> str:
    with httpx.Client(base_url=studio.url, timeout=60) as web:
        token = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', web.get(invitation).text)[0]
        account = {"email": f"stock{number}@example.org", "password": "a-benchmark-password"}
        web.post(invitation, data=account | {"csrfmiddlewaretoken": token, "how_find_us": "Other"})
        return str(web.get("/api/current-user/token").raise_for_status().json()["token"])


def _report(name: str, labels: int, measured: load.Load, over: int, memory: int) -> None:
    times = f"{measured.milliseconds(50):.1f} | {measured.milliseconds(95):.1f}"
    print(f"| {name} | {labels / measured.seconds:.1f} | {times} | {len(measured.errors)} | {over} | {memory >> 20} |")
    if measured.errors:
        print(f"First error: {measured.errors[0]}", file=sys.stderr)


if __name__ == "__main__":
    main()
