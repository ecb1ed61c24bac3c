"""Documents in, on conll04's raw text: the relations that a third of the votes finds.

One scripted worker answers from conll04's own labels, so each question costs one vote. A pair has a relation if its
spans overlap those of a true one. It drives `Project` as any script does, and runs the job `model` after every
20 answers. Asked by `step_in_context`, as browsers ask, the project keeps the prior's order.
"""

from __future__ import annotations

import json
import math
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click
import tomlkit

from benchmarks.options import data_option
from gated import ImportRequest, Project, Record, Step, create_project, import_files, save_records

RELATIONS = {
    "Kill": ("Peop", "Peop"),
    "Live_In": ("Peop", "Loc"),
    "Located_In": ("Loc", "Loc"),
    "OrgBased_In": ("Org", "Loc"),
    "Work_For": ("Peop", "Org"),
}
LABELS = {"Peop": "PERSON", "Loc": "LOCATION", "Org": "ORGANIZATION"}
SPLITS = ("train", "dev", "test")
ROLES = ("subject", "object")
WAYS: dict[str, tuple[str, dict[str, Any]]] = {
    "unranked": ("relations", {"candidates.rank": False}),
    "prior": ("relations", {}),
    "ranked": ("relations", {}),
    "model": ("relations", {"model.enabled": True}),
    "entities": ("entities-relations", {}),
}


class Worker:
    """Knows the true pairs of each sentence."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.pairs: dict[str, list[Record]] = defaultdict(list)
        for record in (json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()):
            self.pairs[" ".join(record["text"].split())].append(record)
        self.found: set[str] = set()

    def answer(self, step: Step) -> list[Any]:
        """Answer a question about a sentence, or about the part of one that was taken for a sentence."""
        whole = step.text if step.text in self.pairs else next(text for text in self.pairs if step.text in text)
        shift = whole.index(step.text)
        if step.stage == "entities":
            ends = (pair[role] for pair in self.pairs[whole] for role in ROLES)
            spans = {(one["start"] - shift, one["end"] - shift, LABELS[one["type"]]) for one in ends}
            return [{"start": a, "end": b, "label": kind} for a, b, kind in spans if a >= 0 and b <= len(step.text)]

        def overlaps(true: Record, shown: Record) -> bool:
            return bool(true["start"] < shown["end"] + shift and shown["start"] + shift < true["end"])

        true = [p for p in self.pairs[whole] if p["relations"] and all(overlaps(p[r], step.data[r]) for r in ROLES)]
        self.found.update(pair["id"] for pair in true)
        return list({name for pair in true for name in pair["relations"]})


def study(paths: Sequence[Path], way: str, third: int | None, enough: float) -> Iterator[tuple[int, Record | None]]:
    """Give the relations found after each vote, and after `third` votes the project's estimate of what is left.

    It ends when the third is spent and `enough` are found.
    """
    worker, (template, settings) = Worker(paths), WAYS[way]
    relations = [{"name": name, "subject_types": [a], "object_types": [b]} for name, (a, b) in RELATIONS.items()]
    with tempfile.TemporaryDirectory() as scratch:
        folder, labels, texts = (Path(scratch, name) for name in ("project", "set.toml", "texts.jsonl"))
        labels.write_text(tomlkit.dumps({"relations": relations}))
        save_records(texts, ({"text": text} for text in worker.pairs))
        create_project(folder, template, "base", str(labels), settings | {"votes": 1, "batches.enabled": False})
        with Project.open(folder, seed=0, durable=False) as project:
            import_files(project, "text", ImportRequest([texts]))
            added = project.config.hook.jobs(config=project.config)
            jobs = [job for some in added for job in some if job.name == "model"]
            votes = 0
            while votes < (third or 0) or len(worker.found) < enough:
                step = project.step_in_context("worker")[0] if way == "prior" else project.next_step("worker")
                if not step.id:
                    break
                project.answer("worker", step.id, worker.answer(step))
                votes += 1
                for job in jobs if votes % 20 == 0 else ():
                    job.run(project)
                with project.read() as tx:
                    entries = tx.hook.status_entries(tx=tx) if votes == third else []
                yield len(worker.found), entries[0]["left_behind"] if entries else None


@click.command()
@data_option
@click.option("--split", "splits", type=click.Choice(SPLITS), multiple=True, default=["dev"], show_default=True)
@click.option("--way", "ways", type=click.Choice(list(WAYS)[1:]), multiple=True, default=list(WAYS)[1:])
def main(data: Path, splits: list[str], ways: list[str]) -> None:
    """Print, for each way, what it has found at a third of the votes that asking about every tagged pair takes."""
    paths = [data / "relations" / "conll04" / f"{split}.jsonl" for split in splits]
    unranked = [found for found, _ in study(paths, "unranked", None, math.inf)]
    third, every = len(unranked) // 3, unranked[-1]
    true = sum(bool(pair["relations"]) for pairs in Worker(paths).pairs.values() for pair in pairs)
    click.echo(f"{true} true relations. Every tagged pair: {len(unranked)} votes find {every}. A third is {third}.")
    click.echo(f"unranked: {unranked[third - 1]} ({unranked[third - 1] / every:.1%})")
    for way in ways:
        goal = 0.9 * (true if way == "entities" else every)  # workers also mark what the tagger misses
        found, estimates = zip(*study(paths, way, third, goal), strict=True)
        enough = next(votes for votes, count in enumerate(found, 1) if count >= 0.9 * every)
        click.echo(
            f"{way}: {found[third - 1]} ({found[third - 1] / every:.1%}); 90% after {enough} votes "
            f"({enough / len(unranked):.1%}); {found[-1]} after {len(found)}. {estimates[third - 1]['summary']}"
        )


if __name__ == "__main__":
    main()
