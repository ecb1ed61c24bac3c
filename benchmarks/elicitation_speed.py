"""Labels a second of `elicitation` and the two entity templates beside `relations`, through `gated serve` in one run.

As in `throughput`, but writers make up a new text each time and solve each CAPTCHA. Its difficulty is set to the
least, since that work is the browser's. The gateway's own processor time is given too, for a busy machine.
"""

from __future__ import annotations

import html
import random
import re
import tempfile
from pathlib import Path
from typing import Any

import altcha
import click
import psutil

from benchmarks import load
from benchmarks.throughput import ANNOTATORS, answerer, corpus, running_studio, serving
from gated import Project, Row, add_items, create_project, invite
from gated.store.database import parse
from gated.studio.address import Studio
from task_templates.controls.written import EVERYDAY_WORDS

TEMPLATES = ("relations", "entities", "entity-check", "elicitation")


@click.command()
@click.option("--preset", default="adaptive")
@click.option("--items", default=20_000)
@click.option("--seconds", default=15.0)
def main(preset: str, items: int, seconds: float) -> None:
    """Print each template's speed, and its share of the speed of `relations`."""
    print("| Template | Labels a second | Share | Labels a gateway CPU second | Share | Errors |\n|---|" + "--:|" * 5)
    speeds = []
    with tempfile.TemporaryDirectory() as scratch, running_studio(Path(scratch, "studio")) as studio:
        for template in TEMPLATES:
            settings = {"tutorial.enabled": False} | ({"captcha.tries": 2} if template == "elicitation" else {})
            create_project(Path(scratch, template), template, preset, settings=settings)
            with Project.open(Path(scratch, template)) as project:
                speeds.append(_measure(studio, project, items, seconds))
            cells = (f"{own:.0f} | {own / first:.0%}" for own, first in zip(speeds[-1][:2], speeds[0], strict=False))
            print(f"| `{template}` | {' | '.join(cells)} | {speeds[-1][2]} |")


def _measure(studio: Studio, project: Project, items: int, seconds: float) -> tuple[float, float, int]:
    template, rng = project.config.template, random.Random(0)
    records, stages = corpus(template, items), project.config.stages
    bare = ({name: value for name, value in record.items() if name != template.answer_field} for record in records)
    add_items(project, (Row(Path("corpus"), n, record) for n, record in enumerate(bare)))
    known = answerer(project, records)

    def answer(task: dict[str, Any]) -> list[dict[str, Any]]:
        try:
            return known(task)
        except KeyError:
            stage, words = stages[task["gi"]["stage"]], rng.sample(EVERYDAY_WORDS.split(), 8)
            return stage.shape.to_result(stage.names[:1] or " ".join(words) + "zq" * (rng.random() < 0.4), {})

    with serving(project.path, studio) as server:
        links = iter(invite(project, *(f"w{n}" for n in range(1000))))
        before = _gateway_seconds(server.process.pid)
        measured = load.run([load.gated_annotator(links, answer, _solve) for _ in range(ANNOTATORS)], seconds)
        used = _gateway_seconds(server.process.pid) - before
    with project.read() as tx:
        labels = tx._db.value("SELECT COUNT(*) FROM votes WHERE status = 'counted'")
    return labels / measured.seconds, labels / used, len(measured.errors)


def _solve(page: bytes) -> bytes:
    if not (found := re.search(r'data-challenge="([^"]+)"', page.decode())):
        return b""
    solution = altcha.solve_challenge(altcha.Challenge.from_dict(parse(html.unescape(found[1]))))
    return f"&key={solution and solution.derived_key}".encode()


def _gateway_seconds(pid: int) -> float:
    family = psutil.Process(pid).children(recursive=True)
    return sum(sum(child.cpu_times()[:2]) for child in family if "gated.web" in child.cmdline())


if __name__ == "__main__":
    main()
