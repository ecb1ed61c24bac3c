"""Audits and certificates in whole projects, on real votes and predictions, with the known truth as the expert."""

from __future__ import annotations

import csv
import itertools
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

import click
import tomlkit

from benchmarks.options import data_option
from gated import ImportRequest, Project, Row, add_items, import_files, invite, results, up_to_date
from gated.services.status import status

TABLES = ("adult", "cf", "face", "fact", "product", "rte", "sp", "web", "zc_all")
MOST_ITEMS = 1000
MOST_VOTES = 5


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@contextmanager
def scratch(items: Sequence[str], labels: set[str], seed: int, **settings: object) -> Iterator[Project]:
    """Make a project of single choices with no gold, whose items' texts are their ids, and invite an expert."""
    with tempfile.TemporaryDirectory() as folder:
        own = {"template": "choices", "preset": "base", "votes": "adaptive"} | settings
        options = {"title": "Benchmark", "multiple": False, "labels": [{"name": f"c{name}"} for name in sorted(labels)]}
        Path(folder, "project.toml").write_text(tomlkit.dumps(own))
        Path(folder, "labels.toml").write_text(tomlkit.dumps(options))
        clock = itertools.count(0.0, 3600).__next__  # so that the workers have always left
        with Project.open(folder, clock, seed=seed, durable=False) as made:
            add_items(made, [Row(Path(folder), n, {"id": key, "text": key}) for n, key in enumerate(items)])
            invite(made, "expert", role="expert")
            yield made


def expert(project: Project, truth: Mapping[str, str]) -> int:
    """Answer all that the project asks, and count the answers."""
    count = 0
    while (step := project.next_step("expert")).kind == "question":
        count += project.answer("expert", step.id, [f"c{truth[step.text]}"]).accepted
    return count


def scored(project: Project, truth: Mapping[str, str]) -> list[tuple[bool, float, bool]]:
    """Give, for each label, whether it is right, its confidence, and whether it comes from votes."""
    with up_to_date(project) as tx:
        labels = [(one.record["id"], one.fields) for one in results(tx) if one.status == "settled"]
    return [(one["labels"] == [f"c{truth[key]}"], one["confidence"], "votes" in one) for key, one in labels]


def gap(labels: Sequence[tuple[bool, float, bool]]) -> float:
    """Give the distance between the mean confidence and the accuracy of the labels that come from votes."""
    return abs(fmean([confidence - right for right, confidence, voted in labels if voted] or [0]))


@click.group()
def main() -> None:
    """Measure audits and certificates in whole projects."""


@main.command()
@data_option
@click.option("--runs", default=3)
def crowds(data: Path, runs: int) -> None:
    """Audit 200 labels of each vote table: does the interval hold, and how far is confidence from accuracy?"""
    found = []
    for name in TABLES:
        truth = {row["item"]: row["label"] for row in rows(data / "votes" / name / "truth.csv")}
        votes = defaultdict(list)
        for row in rows(data / "votes" / name / "votes.csv"):
            votes[row["item"]].append((row["worker"], row["label"]))
        for seed in range(runs):
            rng, known = random.Random(seed), sorted(truth.keys() & votes.keys())
            items = rng.sample(known, min(MOST_ITEMS, len(known)))
            labels = {*truth.values(), *(label for given in votes.values() for _, label in given)}
            with scratch(items, labels, seed) as project:
                with project.write() as tx:
                    for _, record, _, _, (task,) in list(tx.items.with_tasks()):
                        given = votes[record["id"]]
                        for worker, label in rng.sample(given, min(MOST_VOTES, len(given))):
                            tx.votes.add(task, tx.workers.enrol(worker).id, [f"c{label}"])
                project.config.hook.refresh_labels(project=project)
                before = scored(project, truth)
                expert(project, truth)
                after, told = scored(project, truth), status(project)["accuracy"]
            true = fmean(right for right, _, _ in after)
            found.append((gap(before), gap(after), told["low"] <= true <= told["high"], told["high"] - told["low"]))
            click.echo(f"{name:9} true {true:.3f} in {told['low']:.3f} to {told['high']:.3f}, gap {gap(after):.3f}")
    means = [fmean(column) for column in zip(*found, strict=True)]
    click.echo("Mean gap {:.3f} before and {:.3f} after. Intervals that hold: {:.1%}, {:.3f} wide.".format(*means))


@main.command()
@data_option
@click.option("--name", default="stance")
@click.option("--runs", default=3)
def model(data: Path, name: str, runs: int) -> None:
    """Certify a model's predictions at 95%."""
    table = rows(data / "predictions" / f"{name}.csv")
    truth = {row["id"]: row["truth"] for row in table}
    labels = {row[column] for row in table for column in ("truth", "label")}
    for seed in range(runs):
        with scratch(list(truth), labels, seed, target={"accuracy": 0.95}) as project:
            lines = (f"{row['id']},c{row['label']},{row['confidence']}\n" for row in table)
            (path := project.folder / "model.csv").write_text("id,labels,confidence\n" + "".join(lines))
            import_files(project, "predictions", ImportRequest([path], voter="model"))
            saved, told = 1 - expert(project, truth) / len(truth), status(project)["accuracy"]
            true = sum(right for right, _, _ in scored(project, truth)) / len(truth)
        click.echo(f"saved {saved:.1%}, true accuracy {true:.4f}, {told}")


@main.command()
@click.option("--runs", default=200)
def coverage(runs: int) -> None:
    """Count the intervals that hold in small made-up projects: every other one has a target of 85%."""
    truth, held = {f"i{number}": "a" for number in range(100)}, defaultdict(list)
    for seed in range(runs):
        rng, kind = random.Random(seed), "target" if seed % 2 else "audit"
        settings = {kind: {"accuracy": 0.85} if seed % 2 else {"size": 30}}
        with scratch(list(truth), {"a", "b"}, seed, votes=1, **settings) as project:
            with project.write() as tx:
                voter = tx.workers.enrol("voter").id
                for *_, (task,) in list(tx.items.with_tasks()):
                    tx.votes.add(task, voter, ["ca" if rng.random() < 0.7 else "cb"])
            expert(project, truth)
            told, true = status(project)["accuracy"], fmean(right for right, _, _ in scored(project, truth))
        held[f"{kind}: the interval holds"].append(told["low"] - 1e-9 <= true <= told["high"] + 1e-9)
        if told["certified"]:
            held["target: the certificate is true"].append(true >= 0.85)
    for name, outcomes in held.items():
        click.echo(f"{name} in {sum(outcomes)} of {len(outcomes)}")


if __name__ == "__main__":
    main()
