"""The `elicitation` template on snips: scripted writers hand in real utterances, and scripted checkers judge them.

A tenth of the utterances are from another intent, a tenth have two letters swapped, and a tenth are copies of an
accepted variant of the scenario with one letter dropped. The survivors are then imported for tagging.
"""

from __future__ import annotations

import random
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import click

from benchmarks.entities import Clock, read, staff, table
from benchmarks.options import data_option
from gated import ImportRequest, Project, Row, Step, add_items, create_project, export, import_files

KINDS = ("sound", "off topic", "misspelt", "near-repeat")
FATES = ("refused", "kept", "off_topic", "misspelt")


@click.command()
@data_option
@click.option("--scenarios", default=100, help="For each of the seven intents.")
def main(data: Path, scenarios: int) -> None:
    """Print what became of each kind of answer."""
    rng, pools = random.Random(0), defaultdict(list)
    for text, intent in {
        " ".join(r["text"].split()): r["intent"] for r in read(data / "spans/snips/sentences.jsonl")
    }.items():
        pools[intent].append(text)
    for pool in pools.values():
        rng.shuffle(pool)
    intents = {f"You want this done: {intent}, case {n}.": intent for intent in pools for n in range(scenarios)}
    sent: dict[tuple[str, str], str] = {}

    def write(scenario: str) -> str:
        kind, intent = rng.choices(KINDS, (7, 1, 1, 1))[0], intents[scenario]
        earlier = accepted(scenario) if kind == "near-repeat" else []
        text = pools[rng.choice(sorted(pools.keys() - {intent})) if kind == "off topic" else intent].pop()
        words = [word for word in re.finditer(r"\b[a-z]{4,}\b", text) if word[0][1] != word[0][2]]
        if earlier:
            text = (copied := rng.choice(earlier))[: len(copied) // 2] + copied[len(copied) // 2 + 1 :]
        elif kind == "misspelt" and words:
            at = rng.choice(words).start() + 1
            text = text[:at] + text[at + 1] + text[at] + text[at + 2 :]
        elif kind != "off topic":
            kind = "sound"
        sent[scenario, " ".join(text.split())] = kind
        return text

    def accepted(scenario: str) -> list[str]:
        with project.read() as tx:
            task = tx.tasks.of_item(tx.items.find(scenario) or 0)["write"]
            return [vote.value for vote in tx.votes.of_task(task.id)]

    def work(step: Step) -> object:
        if step.stage == "write":
            return write(step.text)
        kind = sent[step.data["scenario"], step.text]
        return [step.options[kind == ("off topic" if step.stage == "validate" else "misspelt")]]

    with tempfile.TemporaryDirectory() as scratch:
        create_project(Path(scratch, "writing"), "elicitation")
        create_project(Path(scratch, "tagging"), "entities")
        with Project.open(Path(scratch, "writing"), Clock(), seed=0, durable=False) as project:
            add_items(
                project,
                (Row(data, 0, {"id": text, "text": text, "intent": intent}) for text, intent in intents.items()),
            )
            staff(project, work)
            fates = {(row["scenario"], row["text"]): row["status"] for row in table(project, "variants")}
            with Path(scratch, "kept.jsonl").open("w", encoding="utf-8") as file:
                export(project, "labels", file)
            with project.read() as tx:
                tasks = dict(tx._db.all("SELECT stage, COUNT(*) FROM tasks GROUP BY stage"))
        counts = Counter((kind, fates.get(key, "refused")) for key, kind in sent.items())
        print(
            "| Answer | Sent | Refused as a repeat | Kept | Discarded: off topic | Discarded: misspelt |\n|---|"
            + "--:|" * 5
        )
        for kind in KINDS:
            row = [counts[kind, fate] for fate in FATES]
            print(f"| {kind} | {[*sent.values()].count(kind):,} | {' | '.join(f'{count:,}' for count in row)} |")
        print(f"\n{tasks['spelling']:,} of {tasks['validate']:,} variants went to the spelling check.", end=" ")
        with Project.open(Path(scratch, "tagging")) as tagging:
            print("For tagging:", import_files(tagging, "items", ImportRequest([Path(scratch, "kept.jsonl")])))


if __name__ == "__main__":
    main()
