"""The `entities` template on wnut17 and snips: scripted workers tag every text, a few labels at a time.

Gold comes from the corpus. Exact workers give the true spans. Careless ones miss a span, or shorten it by a
word, one time in ten. They know a text only by its words, so of two taggings of one text they give the last.
"""

from __future__ import annotations

import itertools
import json
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import tomlkit

from benchmarks.options import data_option
from gated import Project, Record, Row, Step, add_items, create_project, export
from gated.services.importing import save_gold
from task_templates.shared.span_fields import parse_tagged

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.crowd import Clock, table
from support.scripted import Scripted, known_answers

GOLD = 100
SLIPS = 0.1


@click.command()
@data_option
@click.option("--set", "names", multiple=True, default=["wnut17", "snips"])
@click.option("--texts", type=int, help="Take a random sample of this many. By default, all.")
def main(data: Path, names: list[str], texts: int | None) -> None:
    """Print how the labels compare with the truth, and whether the exports read back."""
    print(
        "| Data | Workers | Subsets | Settled | Span F1 of the settled | Votes a task | Read back from CoNLL | CPU s |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for name, slips in itertools.product(names, (0, SLIPS)):
        with tempfile.TemporaryDirectory() as scratch:
            _run(data / "spans" / name / "sentences.jsonl", texts, slips, Path(scratch))


def read(path: Path) -> list[Record]:
    """Read a data set."""
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def staff(project: Project, work: Callable[[Step], object], key: Any = None) -> list[Any]:
    """Let scripted workers come, eight at a time and taking turns, until eight find nothing to do."""
    key = key or known_answers(project)
    everyone: list[Any] = []
    while True:
        crew = [Scripted(project, f"w{len(everyone) + n}", work, key) for n in range(8)]
        everyone, busy = everyone + crew, crew
        while busy:
            busy = [worker for worker in busy if _turn(worker)]
        if not any(worker.steps for worker in crew):
            return everyone


def _turn(worker: Any) -> bool:
    goal = len(worker.steps) + 10
    return worker.run(lambda step: len(worker.steps) == goal).kind in ("page", "question")


def _run(path: Path, texts: int | None, slips: float, scratch: Path) -> None:
    records, rng, start = read(path), random.Random(0), time.process_time()
    truth = {record["text"]: record["spans"] for record in records}
    create_project(scratch / "project", "entities", label_set=_label_set(records, scratch))
    with Project.open(scratch / "project", Clock(), seed=0, durable=False) as project:
        intents = len({record.get("intent") for record in records})
        save_gold(project, rng.sample([r for r in records if truth[r["text"]] is r["spans"]], GOLD * intents))
        records = rng.sample(records, texts) if texts else records
        add_items(project, (Row(path, 0, record) for record in records))

        def work(step: Step) -> list[Record]:
            spans = (span for span in truth[step.text] if span["label"] in step.options)
            return [kept for span in spans if (kept := _slip(span, step.text, rng) if rng.random() < slips else span)]

        staff(project, work)
        labels = table(project, "labels")
        with (scratch / "labels.conll").open("w", encoding="utf-8") as file:
            export(project, "labels", file, "conll")
        again = [parse_tagged(row.fields) for row in project.config.template.read(scratch / "labels.conll", {})]
        with project.read() as tx:
            votes = tx._db.value("SELECT AVG(votes) FROM tasks WHERE votes > 0")
        stages = len(project.config.stages)
    found, right = (
        {(row["id"], *span.values()) for row in labels for span in row[field]} for field in ("spans", "old_spans")
    )
    same = sum(_names(row) == _names(back) for row, back in zip(labels, again, strict=True))
    print(
        f"| {path.parent.name} | {'careless' if slips else 'exact'} | {stages} | {len(labels):,} of {len(records):,} "
        f"| {200 * len(found & right) / (len(found) + len(right)):.2f} | {votes:.2f} | {same:,} "
        f"| {time.process_time() - start:.0f} |"
    )


def _label_set(records: list[Record], scratch: Path) -> str | None:
    """Write a manager's file, with each intent's slots in subsets of three. The default set has wnut17's labels."""
    if "intent" not in records[0]:
        return None
    used = Counter((record["intent"], span["label"]) for record in records for span in record["spans"])
    subsets = []
    for intent in dict.fromkeys(intent for intent, _ in used):
        slots = [slot for own, slot in used if own == intent]
        for n in range(0, len(slots), 3):
            subsets.append({"name": f"{intent}-{n // 3 + 1}", "labels": slots[n : n + 3], "when": {"intent": intent}})
    labels = [{"name": slot} for slot in dict.fromkeys(slot for _, slot in used)]
    (scratch / "slots.toml").write_text(tomlkit.dumps({"labels": labels, "subsets": subsets}))
    return str(scratch / "slots.toml")


def _slip(span: Record, text: str, rng: random.Random) -> Record | None:
    cut = text.rfind(" ", span["start"], span["end"])
    return span | {"end": cut} if cut > 0 and rng.random() < 0.5 else None


def _names(record: Record) -> list[tuple[str, str]]:
    return [("".join(record["text"][s["start"] : s["end"]].split()), s["label"]) for s in record["spans"]]


if __name__ == "__main__":
    main()
