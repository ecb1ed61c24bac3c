"""The alternative annotator test beside its published table, and the search for shared errors on real votes."""

from __future__ import annotations

import csv
import random
from collections import defaultdict
from pathlib import Path

import click

from benchmarks.options import data_option
from gi_plugins.voters.sharing import Answered, find_groups

GOLD_SHARE = 0.1
CHATBOT = 0.8
"""How often the planted chatbot is right."""


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def shared_errors(folder: Path, seed: int) -> str:
    """Search a table as it is, and then with three of its workers' answers replaced by one chatbot's."""
    rng, truth = random.Random(seed), {row["item"]: row["label"] for row in read(folder / "truth.csv")}
    votes: defaultdict[str, dict[str, str]] = defaultdict(dict)
    items = defaultdict(set)
    for row in read(folder / "votes.csv"):
        votes[row["item"]][row["worker"]] = row["label"]
        items[row["worker"]].add(row["item"])
    gold = {item: label for item, label in truth.items() if rng.random() < GOLD_SHARE}

    def grouped(known: dict[str, str]) -> set[str]:
        questions = (Answered(list(answers.items()), known.get(item)) for item, answers in votes.items())
        return {voter for group in find_groups(questions) for voter in group.voters}

    cells = [len(items), len(grouped({})), len(grouped(gold))]
    labels = sorted({label for answers in votes.values() for label in answers.values()})
    cheats = rng.sample(sorted(items, key=lambda worker: -len(items[worker]))[:10], 3)
    for item, answers in votes.items():
        given = list(answers.values())
        right = truth.get(item) or max(given, key=given.count)
        reply = right if rng.random() < CHATBOT else rng.choice([label for label in labels if label != right])
        answers.update({worker: reply for worker in cheats if worker in answers})
    overlap = sorted(len(items[a] & items[b]) for a in cheats for b in cheats if a < b)[1]
    cells += [overlap, len(grouped(gold).intersection(cheats))]
    return f"| {folder.name} | {' | '.join(f'{cell:,}' for cell in cells)} |"


@click.command()
@data_option
@click.option("--seed", default=1)
def main(data: Path, seed: int) -> None:
    """Print Markdown tables. Nothing in them is timed."""
    print("| Table | Workers | Grouped, no gold | Grouped, with gold | Items that a planted pair share | Of 3 found |")
    print("|---|--:|--:|--:|--:|--:|")
    for path in sorted(data.glob("votes/*/votes.csv")):
        print(shared_errors(path.parent, seed), flush=True)


if __name__ == "__main__":
    main()
