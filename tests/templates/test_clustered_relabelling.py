"""Relabelling a data set in TACRED's format, through the command line."""

import csv
import io
import json

import pytest
from support.crowd import table, write_jsonl
from support.knowing import Knowing

# id: the types and the label that it comes with, then its true label and cluster
CASES = {
    "same": ("PERSON", "PERSON", "per:spouse", ["per:spouse"], "per2per"),
    "still-none": ("PERSON", "PERSON", "no_relation", [], "per2per"),
    "found": ("PERSON", "PERSON", "no_relation", ["per:identity"], "per2per"),
    "lost": ("PERSON", "PERSON", "per:spouse", [], "per2per"),
    "renamed": ("ORGANIZATION", "ORGANIZATION", "org:parents", ["org:member_of"], "org2org"),
    "mistyped": ("PERSON", "CITY", "per:cities_of_residence", ["org:city_of_branch"], "org2locmulti"),
    "vague": ("ORGANIZATION", "PERSON", "no_relation", [], "org2locmulti"),
}
DATA = [
    {"id": key, "token": ["A", key, "B"], "subj_start": 0, "subj_end": 0, "obj_start": 2, "obj_end": 2}
    | {"subj_type": subject, "obj_type": target, "relation": old}
    for key, (subject, target, old, _, _) in CASES.items()
]


@pytest.fixture
def crowd(make_project):
    truths = [entry | {"relation": CASES[entry["id"]][3], "true_cluster": CASES[entry["id"]][4]} for entry in DATA]
    return Knowing(make_project(DATA, "base", "relations-clustered", votes=1, super_clusters__stay=1), truths)


def test_the_report_counts_changes_by_relation_and_confused_types(crowd, gated):
    crowd.finish("a")
    report = json.loads(gated("changes", crowd.project.path, "--json").stdout)
    rows = {row.pop("relation"): row for row in report["changes"]}
    assert list(rows["per:spouse"]) == ["before", "after", "kept", "removed", "added", "became"]
    assert list(rows["per:spouse"].values()) == [2, 1, 1, 1, 0, {"no_relation": 1}]
    assert list(rows["no_relation"].values()) == [3, 3, 2, 1, 1, {"per:identity": 1}]
    assert rows["org:member_of"]["kept"] == 1
    assert [list(row.values()) for row in report["confusions"]] == [
        ["subject", "PERSON", "ORGANIZATION", 1],
        ["object", "PERSON", "CITY or COUNTRY or STATE_OR_PROVINCE or LOCATION", 1],
    ]
    assert "org:city_of_branch" in gated("changes", crowd.project.path).stdout
    exported = csv.DictReader(io.StringIO(gated("export", crowd.project.path, "changes", "--format", "csv").stdout))
    assert [row["relation"] for row in exported] == list(rows)


def test_the_report_says_when_there_is_nothing_to_compare(crowd, gated):
    assert "No settled item" in gated("changes", crowd.project.path).stdout


def test_the_patch_turns_the_old_data_into_the_new(crowd, gated, tmp_path):
    crowd.finish("a")
    gated("export", crowd.project.path, "patch", "-o", tmp_path / "patch.json")
    patch = {entry["id"]: entry for entry in json.loads((tmp_path / "patch.json").read_text())}
    assert list(patch) == ["found", "lost", "renamed", "mistyped"]
    new = json.loads(gated("export", crowd.project.path, "labels", "--format", "tacred").stdout)
    for old, entry in zip(DATA, new, strict=True):
        patched = old | patch.get(old["id"], {})
        assert {name: patched[name] for name in old} == {name: entry[name] for name in old}
    assert json.loads(gated("export", crowd.project.path, "labels", "--format", "id2label").stdout) == {
        key: (case[3] or ["no_relation"])[0] for key, case in CASES.items()
    }


def test_the_items_that_most_models_get_wrong_go_first(crowd, gated, tmp_path):
    first = write_jsonl(
        tmp_path / "lstm.jsonl",
        [
            {"id": "lost", "prediction": "no_relation"},
            {"id": "mistyped", "prediction": "no_relation"},
            {"id": "renamed", "prediction": "org:member_of"},
        ],
    )
    second = tmp_path / "two.csv"
    second.write_text("ID;Model;Label\nlost;bert;per:parents\nlost;gcn;\nsame;bert;per:spouse\n")
    for _ in range(2):
        output = gated("import", crowd.project.path, "predictions", first, second).stdout
    assert "3 models on 4 items. The 2 that" in output
    crowd.finish("a")
    assert [step.text for step in crowd.work[:2]] == ["A lost B", "A mistyped B"]
    missed = {row["id"]: row["missed_by"] for row in table(crowd.project, "labels") if row.get("missed_by")}
    assert missed == {"lost": ["bert", "gcn", "lstm"], "mistyped": ["lstm"]}
    gated("import", crowd.project.path, "predictions", second, "--replace")
    assert [row["missed_by"] for row in table(crowd.project, "labels") if row["missed_by"]] == [["bert", "gcn"]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"id": "other", "label": "x"}, "no item 'other'"),
        ({"id": "same"}, "one of prediction"),
        ({"id": "same", "label": "17"}, "neither a relation"),
    ],
)
def test_predictions_that_cannot_be_matched_are_refused(crowd, gated, tmp_path, row, message):
    path = write_jsonl(tmp_path / "model.jsonl", [{"id": "lost", "label": "no_relation"}, row])
    output = gated("import", crowd.project.path, "predictions", path, fails=True).output
    assert "line 2" in output
    assert message in output
    assert not any("missed_by" in row for row in table(crowd.project, "unresolved"))
