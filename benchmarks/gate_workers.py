"""The gate against real workers: their recorded answers go through the engine in the order that they gave them.

The gate cannot choose when to ask gold here, so it sees only the gold that each worker happened to get. What it
would have done is set beside what was done at the time, and beside answers that it never saw.
"""

from __future__ import annotations

import csv
import random
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import click
import tomlkit

from benchmarks.options import data_option
from gated import Offer, Record, Turn, hookimpl, to_json
from gated.simulation.scratch import Source

GATES = {
    "adaptive": {"belief_gate": {}, "doubted_votes": {}, "gold_review": {}},
    "liu2016": {"gating": {}, "batches": {"size": 1, "limit": 0, "summary": False}},
}


class Given(NamedTuple):
    """One recorded answer."""

    worker: str
    item: str
    labels: list[str]
    seconds: float


class Script:
    """Shows whichever item the recording has next."""

    item = ""

    def __init__(self) -> None:
        self.gold: dict[str, int] = {}

    @hookimpl(tryfirst=True)
    def next_step(self, turn: Turn) -> Offer:
        pool = turn.tx.gold.pool(turn.stage.name)
        self.gold = self.gold or {entry.record["id"]: number for number, entry in pool.items()}
        if gold := pool.get(self.gold.get(self.item, 0)):
            return Offer("gold", gold=gold)
        return Offer("work", task=turn.tx.tasks.of_item(turn.tx.items.find(self.item) or 0)[turn.stage.name])


def stopped(answers: list[Given], gold: dict[str, list[str]], multiple: bool = False) -> dict[str, set[str]]:
    """Name the workers whom each rule acts against."""
    ours, theirs = (decided(gate, answers, gold, multiple) for gate in GATES)
    return {
        "`adaptive`: stopped": ours["stopped"],
        "`adaptive`: stopped, or votes set aside": ours["stopped"] | ours["withdrawn"],
        "Under 80% on the last ten gold": theirs["stopped"],
    }


def decided(gate: str, answers: list[Given], gold: dict[str, list[str]], multiple: bool) -> dict[str, set[str]]:
    """Name the workers by the kinds of decision that stand against them in the end."""
    names = sorted({name for given in answers for name in given.labels}.union(*gold.values()))
    settings = {"template": "choices", "preset": "base", "votes": 100, "batches": {"limit": 0, "summary": False}}
    files = {
        "project.toml": tomlkit.dumps(settings | GATES[gate]),
        "labels.toml": tomlkit.dumps({"multiple": multiple, "labels": [{"name": name} for name in names]}),
    }
    known = "".join(f"{to_json({'id': item, 'text': item, 'labels': labels})}\n" for item, labels in gold.items())
    items: list[Record] = [{"id": item, "text": f"{item}."} for item in {given.item: 0 for given in answers}]
    items.append({"id": "never asked", "text": "Keeps work open for everybody."})
    with Source(files, known, items, len(items)).copy(0) as (project, clock):
        project.config.manager.register(script := Script())
        for given in answers:
            script.item = given.item
            if (step := project.next_step(given.worker)).kind == "question":
                clock.now += given.seconds
                project.answer(given.worker, step.id, given.labels)
        project.config.hook.refresh_labels(project=project)
        found = defaultdict(set)
        with project.read() as tx:
            standing = "SELECT kind, name FROM decisions JOIN workers ON workers.id = worker WHERE undone IS NULL"
            for kind, name in tx._db.all(standing):
                found[kind].add(name)
    return found


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def row(name: str, group: Iterable[str], everyone: set[str], score: Callable[[set[str]], str]) -> None:
    group = set(group) & everyone
    print(f"| {name} | {len(group)} of {len(everyone)} | {score(group)} | {score(everyone - group)} |", flush=True)


def accuracy(answers: list[Given], truth: dict[str, list[str]]) -> Callable[[set[str]], str]:
    """Make a function that scores some workers' answers to these items."""

    def score(workers: set[str]) -> str:
        marks = [
            given.labels == truth[given.item] for given in answers if given.worker in workers and given.item in truth
        ]
        return f"{fmean(marks):.0%} of {len(marks):,}" if marks else "no answers"

    return score


def heading(title: str) -> None:
    print(f"\n{title}\n\n| Rule | Workers | Their answers right | The others' |\n|---|--:|--:|--:|")


def euadr(folder: Path) -> None:
    """Gold is the job's own test questions. Its workers answered pages of several, so times are left out."""
    rows, truths = (
        sorted(read(folder / "votes.csv"), key=lambda row: (row["time"], int(row["order"]))),
        read(folder / "truth.csv"),
    )
    answers = [Given(row["worker"], row["item"], [row["label"]], 0) for row in rows if row["label"]]
    gold = {row["item"]: [row["accepted"]] for row in truths if row["gold_question"] == "true"}
    score = accuracy(answers, {row["item"]: [row["label"]] for row in truths})
    everyone, removed = {given.worker for given in answers}, {row["worker"] for row in rows if row["removed"] == "true"}
    heading("`euadr-crowd`, all answers against the experts")
    row("At the time", removed, everyone, score)
    for rule, found in (stops := stopped(answers, gold)).items():
        row(rule, found, everyone, score)
    ours = list(stops.values())[1]
    lengths = [sum(given.worker == worker for given in answers) for worker in removed - ours]
    print(
        f"\n{len(ours & removed)} of the {len(ours)} against whom `adaptive` acts were removed then. The other removed "
        f"workers gave a median of {median(lengths):.0f} answers, and {score(removed - ours)} were right."
    )


def medical(folder: Path) -> None:
    """Half of the items with a truth are gold, and the other half score the workers."""
    times = {(row["worker"], row["item"]): row["time"] for row in read(folder / "choices.csv")}
    votes, truths = read(folder / "votes.csv"), read(folder / "truth.csv")
    for question in ("cause", "treat"):
        rows = sorted(
            (row for row in votes if row["question"] == question), key=lambda row: times[row["worker"], row["item"]]
        )
        truth = {row["item"]: [row["label"]] for row in truths if row["question"] == question and row["label"]}
        answers = [
            Given(row["worker"], row["item"], [row["label"]], float(row["seconds"]))
            for row in rows
            if row["item"] in truth
        ]
        gold = {item: truth.pop(item) for item in random.Random(0).sample(sorted(truth), len(truth) // 2)}
        heading(f"`crowdtruth-medical`, {question}, on the half of the truth that was not gold")
        for rule, found in stopped(answers, gold).items():
            row(rule, found, {given.worker for given in answers}, accuracy(answers, truth))


def paper(folder: Path) -> None:
    """Every expert-checked item is gold. The table has no times or order, so the order is random."""
    chosen: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    gold: defaultdict[str, list[str]] = defaultdict(list)
    for one in read(folder / "truth.csv"):
        gold[one["item"]] += [one["question"]] * (one["label"] == "yes")
    for one in read(folder / "votes.csv"):
        if one["item"] in gold:
            chosen[one["worker"], one["item"]] += [one["question"]] * (one["label"] == "yes")
    answers = [Given(worker, item, sorted(labels), 0) for (worker, item), labels in chosen.items()]
    random.Random(0).shuffle(answers)
    truth = {item: sorted(labels) for item, labels in gold.items()}
    judged = {worker for worker, _ in chosen if sum(given.worker == worker for given in answers) >= 5}
    heading("`gated-instruction`, the paper's own workers who answered five or more expert-checked items")
    for rule, found in stopped(answers, truth, multiple=True).items():
        row(rule, found, judged, accuracy(answers, truth))


SETS = {"euadr-crowd": euadr, "crowdtruth-medical": medical, "gated-instruction": paper}


@click.command()
@data_option
@click.option("--set", "names", multiple=True, type=click.Choice(list(SETS)), default=list(SETS))
def main(data: Path, names: list[str]) -> None:
    """Print Markdown tables. Nothing in them is timed."""
    for name in names:
        SETS[name](data / "relations" / name)


if __name__ == "__main__":
    main()
