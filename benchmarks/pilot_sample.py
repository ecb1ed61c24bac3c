"""Counts the answers that a pilot needs to find five examples of every label, against random order."""

import json
import random
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import click

from benchmarks.options import data_option
from gated import ImportRequest, Project, create_project, import_files, invite
from gi_plugins.pilot.sample import POOL
from gi_plugins.pilot.search import Label, Search
from gi_plugins.pilot.similarity import Candidate

WANTED, MOST, SEEDS_A_POOL = 5, 400, 10


def read(*paths):
    return [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]


def needed(answers, names, most=MOST):
    """Count the answers until every label has its examples, up to `most`."""
    found = Counter()
    for count, labels in enumerate(answers, 1):
        found.update(labels)
        if count == most or all(found[name] >= WANTED for name in names):
            return count
    return most


def searched(rows, names, seeds, named=True):
    for seed in range(seeds):
        rng, asked = random.Random(seed), {}
        if seed % SEEDS_A_POOL == 0:
            pool = rng.sample(rows, min(POOL, len(rows)))
            search = Search([Candidate.of(row, row["text"]) for row in pool], [Label(n, n * named) for n in names])

        def answers(search=search, pool=pool, rng=rng, asked=asked):
            while (place := search.pick(asked, WANTED, rng)) is not None:
                asked[place] = pool[place]["relations"]
                yield asked[place]

        yield needed(answers(), names)


def through_project(rows, names, seed):
    """Run a real pilot. Give the answers needed, and the processor's seconds for the first step and the median one."""
    truth = {(row["text"], row["subject"]["start"], row["object"]["start"]): row["relations"] for row in rows}
    seconds = []
    with tempfile.TemporaryDirectory() as scratch:
        items = ({name: value for name, value in row.items() if name != "relations"} for row in rows)
        (path := Path(scratch, "items.jsonl")).write_text("\n".join(map(json.dumps, items)), "utf-8")
        create_project(Path(scratch, "study"), "relations", labels=names, settings={"pilot.most": MOST})
        with Project.open(Path(scratch, "study"), seed=seed, durable=False) as project:
            import_files(project, "items", ImportRequest([path]))
            invite(project, "ann", "bo", role="expert")

            def answers():
                while True:
                    start = time.process_time()
                    step = project.next_step("ann")
                    seconds.append(time.process_time() - start)
                    labels = truth[step.text, step.data["subject"]["start"], step.data["object"]["start"]]
                    project.answer("ann", step.id, labels)
                    yield labels

            return needed(answers(), names), seconds[0], statistics.median(seconds)


@click.command(help=__doc__)
@data_option
@click.option("--seeds", default=40, show_default=True)
@click.option("--projects", default=3, show_default=True, help="How many pilots to run through `Project` as well.")
def main(data, seeds, projects):
    conll = read(*(data / f"relations/conll04/{split}.jsonl" for split in ("train", "test")))
    untyped = [row | {role: row[role] | {"type": None} for role in ("subject", "object")} for row in conll]
    snips = [{"text": r["text"], "relations": [r["intent"]]} for r in read(data / "spans/snips/sentences.jsonl")]
    intents, rng = sorted({row["relations"][0] for row in snips}), random.Random(0)
    skewed = [row for row in snips if rng.random() < 0.5 ** intents.index(row["relations"][0])]
    sets = {
        "conll04": (conll, True),
        "conll04, labels with meaningless names": (conll, False),
        "conll04, no types": (untyped, True),
        "semeval": (read(data / "relations/semeval2010-task8/train.jsonl"), True),
        "snips": (snips, True),
        "snips, each intent half as common as the last": (skewed, True),
    }
    print("| Data | Random order | Pilot | Share | Pilot's median | Pilot's worst |\n|---|---|---|---|---|---|")
    for title, (rows, named) in sets.items():
        names = sorted({name for row in rows for name in row["relations"]})
        shuffles = (random.Random(seed).sample(rows, min(len(rows), 3000)) for seed in range(500))
        usual = statistics.mean(needed((row["relations"] for row in order), names, 3000) for order in shuffles)
        own = list(searched(rows, names, seeds, named))
        mean = statistics.mean(own)
        print(
            f"| {title} | {usual:.0f} | {mean:.0f} | {mean / usual:.2f} | {statistics.median(own):.0f} | {max(own)} |"
        )
    for seed in range(projects):
        count, first, usual = through_project(conll, sorted({n for row in conll for n in row["relations"]}), seed)
        print(f"Through Project, seed {seed}: {count} answers; first step {first:.2f} s, median {1000 * usual:.0f} ms")


if __name__ == "__main__":
    main()
