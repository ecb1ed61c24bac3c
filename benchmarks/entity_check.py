"""The `entity-check` template on wnut17: scripted workers judge what a spaCy pipeline finds there.

The pipeline was trained on other text, as the paper's tagger was. Workers answer from wnut17's own spans, and one
time in ten they answer at random. The filters never see those spans.
"""

from __future__ import annotations

import random
import tempfile
from pathlib import Path

import click
import spacy

from benchmarks.entities import SLIPS, Clock, read, staff
from benchmarks.options import data_option
from gated import ImportRequest, Project, Step, create_project, import_files, write_jsonl
from task_templates.commands.entity_report import command as report

VERDICTS = {"person": "person", "corporation": "organization", "group": "organization"}


@click.command()
@data_option
@click.option("--pipeline", default="en_core_web_sm")
@click.pass_context
def main(context: click.Context, data: Path, pipeline: str) -> None:
    """Print the project's own report."""
    records, rng = read(data / "spans" / "wnut17" / "sentences.jsonl"), random.Random(0)
    truth = {(r["text"], s["start"], s["end"]): VERDICTS.get(s["label"]) for r in records for s in r["spans"]}

    def verdict(text: str, start: int, end: int) -> str:
        return truth.get((text, start, end)) or "neither"

    def work(step: Step) -> list[str]:
        entity = step.data["entity"]
        return [
            rng.choice(step.options) if rng.random() < SLIPS else verdict(step.text, entity["start"], entity["end"])
        ]

    documents = spacy.load(pipeline, enable=["ner"]).pipe(record["text"] for record in records)
    tagged = (
        record
        | {
            "spans": [
                e | {"verdict": verdict(record["text"], e["start"], e["end"])} for e in doc.to_json().get("ents", ())
            ]
        }
        for record, doc in zip(records, documents, strict=True)
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder, path = Path(scratch, "project"), Path(scratch, "tagged.jsonl")
        with path.open("w", encoding="utf-8") as file:
            write_jsonl(tagged, file)
        create_project(folder, "entity-check")
        with Project.open(folder, Clock(), seed=0, durable=False) as project:
            print(import_files(project, "items", ImportRequest([path])), "\n\n```")
            staff(project, work)
        context.invoke(report, folder=folder, as_json=False)
        print("```")


if __name__ == "__main__":
    main()
