"""`relations-clustered` on CoNLL04 with spoiled entity types, and `choices` on CrowdTruth's medical answers.

Scripted workers go through the tutorial, the exams and the hidden gold like anybody else. Nothing here is timed.
"""

from __future__ import annotations

import csv
import itertools
import json
import random
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

import click
import tomlkit
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.options import data_option
from gated import ImportRequest, Project, Record, Row, Step, add_items, create_project, import_files, write_csv
from gated.services.importing import save_gold

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.crowd import Clock, table
from support.knowing import Knowing, question_key

SPOILED = 0.05
GOLD_PER_CLUSTER = 60
CONLL = {
    "Kill": ("Peop", "Peop"),
    "Live_In": ("Peop", "Loc"),
    "Work_For": ("Peop", "Org"),
    "OrgBased_In": ("Org", "Loc"),
    "Located_In": ("Loc", "Loc"),
}
TYPES = ("Peop", "Org", "Loc")
AS_TACRED = {
    "Peop": "PERSON",
    "Org": "ORGANIZATION",
    "Loc": "LOCATION",
    "Live_In": "per:cities_of_residence",
    "Work_For": "per:employee_of",
    "OrgBased_In": "org:city_of_branch",
}
MEDICAL = {"cause": ("causes", "symptom", "manifestation", "side_effect"), "treat": ("treats", "prevents")}
ROLES = ("subject", "object")


@click.command()
@data_option
@click.option(
    "--part", "parts", multiple=True, type=click.Choice(["conll04", "medical"]), default=["conll04", "medical"]
)
@click.option("--seed", default=1)
def main(data: Path, parts: list[str], seed: int) -> None:
    """Print what wrong types cost, and how good the soft labels are."""
    if "conll04" in parts:
        _conll04(data / "relations" / "conll04", seed)
    if "medical" in parts:
        _medical(data / "relations" / "crowdtruth-medical", seed)


def _conll04(folder: Path, seed: int) -> None:
    rows = {question_key(row): row for path in sorted(folder.glob("*.jsonl")) for row in _read(path)}
    items = random.Random(seed).sample(list(rows.values()), len(rows))
    by_types = defaultdict(list)
    for item in items:
        by_types[item["subject"]["type"], item["object"]["type"]].append(item)
    gold = [item for found in by_types.values() for item in found[:GOLD_PER_CLUSTER]]
    items = [item for found in by_types.values() for item in found[GOLD_PER_CLUSTER:]]
    spoiled = _spoil(items, seed)
    print(
        "| Clusters | `unmatched` | Items | Spoiled | Of those, with no cluster | True label | True types "
        f"| Others right | Votes, unspoiled | Extra votes | For each spoiled item |\n|---|---|{'--:|' * 9}"
    )
    for name, truths, given, own in (
        ("5, from the relations' types", items, spoiled, gold),
        ("Re-TACRED's 8", _as_tacred(items), _as_tacred(spoiled, items), None),
    ):
        usual = _relabel(truths, truths, own, "manager", seed)[1]
        wrong = {item["id"] for item, truth in zip(given, truths, strict=True) if item != truth}
        for unmatched in ("known", "manager"):
            labels, votes, homeless = _relabel(truths, given, own, unmatched, seed)
            right = {t["id"] for t in truths if labels.get(t["id"], {}).get("relations") == t["relations"]}
            typed = {t["id"] for t in truths if t["id"] in labels and _same_types(t, labels[t["id"]])}
            print(
                f"| {name} | {unmatched} | {len(truths):,} | {len(wrong)} | {homeless} "
                f"| {len(right & wrong) / len(wrong):.1%} | {len(typed & wrong) / len(wrong):.1%} "
                f"| {len(right - wrong) / (len(truths) - len(wrong)):.1%} | {usual:,} "
                f"| {votes - usual:,} ({votes / usual - 1:.1%}) | {(votes - usual) / len(wrong):.1f} |"
            )


def _spoil(items: list[Record], seed: int) -> list[Record]:
    """Give some mentions another type in every pair that they are part of, as a tagger would."""
    rng = random.Random(seed)
    types = {(item["text"], item[role]["start"]): item[role]["type"] for item in items for role in ROLES}
    for mention in rng.sample(sorted(types), round(SPOILED * len(types))):
        types[mention] = rng.choice([name for name in TYPES if name != types[mention]])
    return [item | {r: item[r] | {"type": types[item["text"], item[r]["start"]]} for r in ROLES} for item in items]


def _as_tacred(items: list[Record], truths: list[Record] | None = None) -> list[Record]:
    """Rename types and relations. TACRED has no relation between two places, and none for killing."""
    return [
        item
        | {role: item[role] | {"type": AS_TACRED[item[role]["type"]]} for role in ROLES}
        | {"relations": [AS_TACRED[name] for name in item["relations"] if name in AS_TACRED]}
        for item, truth in zip(items, truths or items, strict=True)
        if truth["subject"]["type"] != "Loc"
    ]


def _same_types(truth: Record, label: Record) -> bool:
    """CoNLL04 has one type of place, so a city counts as a location."""
    return all(label[role]["type"].replace("CITY", "LOCATION") == truth[role]["type"] for role in ROLES)


def _relabel(
    truths: list[Record], given: list[Record], gold: list[Record] | None, unmatched: str, seed: int
) -> tuple[dict[str, Record], int, int]:
    """Give the labels by id, the number of votes, and the number of items whose types have no cluster."""
    relations = [{"name": n, "subject_types": [s], "object_types": [o]} for n, (s, o) in CONLL.items()]
    own = tomlkit.dumps({"multiple": False, "relations": relations}) if gold else None
    with _project("relations-clustered", None, given, seed, {"task.unmatched": unmatched}, own) as project:
        if gold:
            save_gold(project, gold)
        template: Any = project.config.template
        _work(Knowing(project, [truth | {"true_cluster": template.home(truth).name} for truth in truths]))
        labels = {row["id"]: row for row in table(project, "labels")}
        return labels, len(table(project, "answers")), sum(not template.matching(item) for item in given)


def _medical(folder: Path, seed: int) -> None:
    answers = defaultdict(list)
    with (folder / "choices.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            label = [name for name in row["label"].split("|") if name != "none"]
            answers[row["item"]].append({"worker": row["worker"], "label": label})
    tests = {name: [row for row in _read(folder / name / "test.jsonl") if row["id"] in answers] for name in MEDICAL}
    rows = (row for path in sorted(folder.glob("*/*.jsonl")) for row in _read(path))
    items = list({row["id"]: row for row in rows if row["id"] in answers}.values())
    tested = {row["id"] for rows in tests.values() for row in rows}
    print("\n| Answers | Items | Votes an item | Settled | Cause AUC | Cause F1 | Treat AUC | Treat F1 |")
    print("|---|" + "--:|" * 7)

    for preset in ("crowdtruth", "liu2016", "adaptive"):
        asked = [item for item in items if item["id"] in tested]
        with _project("choices", preset, asked, seed, {}) as project:
            crowd, rng = Knowing(project, asked), random.Random(seed)
            decks = {key: itertools.cycle(rng.sample(answers[key], len(answers[key]))) for key in sorted(tested)}
            _work(crowd, _dealer(crowd, decks))
            _score(f"Dealt to scripted workers, `{preset}`", project, tests)
    with _project("choices", "crowdtruth", items, seed, {}) as project:
        with (votes := project.folder / "votes.csv").open("w", encoding="utf-8", newline="") as file:
            given = ({"item": item["id"]} | answer for item in items for answer in answers[item["id"]])
            write_csv((row | {"label": row["label"] or "none"} for row in given), file)
        import_files(project, "answers", ImportRequest([votes]))
        _score("Imported under their own workers", project, tests)


def _dealer(crowd: Knowing, decks: dict[str, Iterator[Record]]) -> Callable[[Step], list[str] | None]:
    """Answer each item with the next of its real answers."""
    by_question = {key: decks[item["id"]] for key, item in crowd.items.items()}
    return lambda step: next(by_question[question_key(step.data)])["label"] if crowd.is_work(step) else None


def _score(name: str, project: Project, tests: dict[str, list[Record]]) -> None:
    soft = {row["id"]: row for row in table(project, "soft-labels")}
    votes = fmean(row["votes"] for row in soft.values())
    settled = fmean(row["status"] == "settled" for row in soft.values())
    cells = [f"{len(soft):,}", f"{votes:.1f}", f"{settled:.0%}"]
    for relation, labels in MEDICAL.items():
        rows = [row for row in tests[relation] if row["id"] in soft]
        truth = [bool(row["relations"]) for row in rows]
        scores = [sum(soft[row["id"]][f"soft_{label}"] for label in labels) for row in rows]
        cells += [f"{roc_auc_score(truth, scores):.3f}", f"{f1_score(truth, [s >= 0.5 for s in scores]):.3f}"]
    print(f"| {name} | {' | '.join(cells)} |")


@contextmanager
def _project(
    template: str, preset: str | None, items: list[Record], seed: int, settings: Record, own_set: str | None = None
) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "set.toml")).write_text(own_set or "", "utf-8")
        create_project(Path(scratch, "project"), template, preset, str(path) if own_set else None, settings)
        with Project.open(Path(scratch, "project"), Clock(), seed=seed, durable=False) as project:
            bare = ({name: item[name] for name in ("id", "text", *ROLES)} for item in items)
            add_items(project, (Row(Path("items"), number, item) for number, item in enumerate(bare)))
            yield project


def _work(crowd: Knowing, says: Callable[[Step], list[str] | None] | None = None) -> None:
    """Send in one worker after another, until a new one finds nothing to do."""
    for number in itertools.count():
        crowd.asked.clear()
        crowd.run(f"w{number}", says)
        if not crowd.asked:
            return


def _read(path: Path) -> list[Record]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


if __name__ == "__main__":
    main()
