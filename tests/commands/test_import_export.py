"""`gated import` and `gated export` on the relations template."""

import csv
import json
import os
import subprocess
import sys

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.crowd import Annotator, item, made_up_truth, table, write_jsonl

from task_templates.relations import pairs

TEXT = "Zoë Ng, “the boss”, was born in São Paulo."
ITEM = {
    "id": "s1",
    "text": TEXT,
    "subject": {"start": 0, "end": 6, "type": None},
    "object": {"start": 32, "end": 41, "type": None},
}
MARKED = "<e1>Zoë Ng</e1>, “the boss”, was born in <e2>São Paulo</e2>."
HEADER = "id,text,subject_start,subject_end,object_start,object_end"
FILES = {
    "a.jsonl": json.dumps(ITEM).encode(),
    "a.json": json.dumps([ITEM], indent=1).encode(),
    "offsets.csv": f'{HEADER}\ns1,"{TEXT}",0,6,32,41\n'.encode(),
    "bom.csv": f'{HEADER}\r\ns1,"{TEXT}",0,6,32,41\r\n'.encode("utf-8-sig"),
    "excel.csv": f"My corpus\r\n\r\n{HEADER.upper().replace(',', ';')}\r\ns1;{TEXT};0;6;32;41\r\n;;;;;\r\n".encode(
        "cp1252"
    ),
    "marks.tsv": f"id\tsentence\ns1\t{MARKED}\n".encode("utf-16"),
    "words.tsv": f"id\ttext\tsubject\tobject\ns1\t{TEXT}\tZoë Ng\tSão Paulo\n".encode(),
    "studio.json": json.dumps([{"id": 7, "data": {"id": "s1", "text": MARKED}}]).encode(),
}


def items_of(project):
    with project.read() as tx:
        return [record for _, record in tx.items.all()]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_item(make_project, gated, tmp_path, name):
    project = make_project(0)
    (tmp_path / name).write_bytes(FILES[name])
    gated("import", project.path, "items", tmp_path / name)
    assert items_of(project) == [ITEM]


def test_a_spreadsheet(make_project, gated, tmp_path):
    project, book = make_project(0), openpyxl.Workbook()
    for row in (["Corpus"], [], HEADER.split(","), ["s1", TEXT, 0, 6, 32.0, 41]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    gated("import", project.path, "items", tmp_path / "a.xlsx")
    assert items_of(project) == [ITEM]


def test_the_locale_does_not_matter(make_project, tmp_path):
    project = make_project(0)
    (tmp_path / "a.csv").write_bytes(FILES["bom.csv"])
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for arguments in (["import", project.path, "items", tmp_path / "a.csv"], ["export", project.path, "unresolved"]):
        done = subprocess.run([sys.executable, "-m", "gated", *arguments], env=environment, capture_output=True)
    assert json.loads(done.stdout)["text"] == TEXT


def test_tacred_goes_in_and_comes_back(make_project, gated, tmp_path):
    entry = {
        "id": "t1",
        "docid": "d",
        "token": ["Ada", "King", "was", "born", "in", "London", "."],
        "relation": "per:city_of_birth",
        **{"subj_start": 0, "subj_end": 1, "subj_type": "PERSON", "obj_start": 5, "obj_end": 5, "obj_type": "CITY"},
    }
    project = make_project(0, "base", votes=1)
    (tmp_path / "t.json").write_text(json.dumps([entry]))
    gated("import", project.path, "items", tmp_path / "t.json")
    Annotator(project, "a").run()
    assert [step["text"] for step in items_of(project)] == ["Ada King was born in London ."]
    (back,) = json.loads(gated("export", project.path, "labels", "--format", "tacred").stdout)
    assert back.items() >= (entry | {"relation": "place_of_birth", "old_relations": ["per:city_of_birth"]}).items()


def test_label_studio_arrows_become_pairs(make_project, gated, tmp_path):
    spans = [
        {"id": name, "type": "labels", "value": {"start": start, "end": end, "labels": [name]}}
        for name, start, end in (("PER", 0, 6), ("LOC", 32, 41))
    ]
    arrow = {"type": "relation", "from_id": "LOC", "to_id": "PER", "direction": "left", "labels": ["born"]}
    tasks = [{"id": 3, "data": {"text": TEXT}, "annotations": [{"result": [*spans, arrow]}]}, {"data": {"text": "No."}}]
    project = make_project(0)
    (tmp_path / "a.json").write_text(json.dumps(tasks))
    assert "1 rows hold no item" in gated("import", project.path, "items", tmp_path / "a.json").output
    (pair,) = items_of(project)
    assert (pair["id"], pair["subject"]["type"], pair["object"]["start"], pair["relations"]) == (
        "3-1",
        "PER",
        32,
        ["born"],
    )


def test_importing_twice_adds_nothing_and_exports_have_one_row_each(make_project, gated, tmp_path):
    project = make_project(0, "base", votes=3)
    named = write_jsonl(tmp_path / "a.jsonl", map(item, range(50)))
    unnamed = write_jsonl(tmp_path / "b.jsonl", (item(n) | {"id": None} for n in range(50, 100)))
    assert "Imported 100 items" in gated("import", project.path, "items", named, unnamed).output
    assert "Imported 0 items; 100 were there" in gated("import", project.path, "items", named, unnamed).output
    for name in "abc":
        Annotator(project, name).run()
    assert (len(table(project, "labels")), len(table(project, "answers"))) == (100, 300)
    assert json.loads(gated("status", project.path, "--json").output)["items"]["settled"] == 100


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('{"id": "x", "text": ', "it is not JSON"),
        ("[1]", "not a JSON object"),
        (json.dumps({"id": "x"}), "it has no `text`"),
        (json.dumps({"text": "Ada met Bo"}), "it has no subject"),
        (json.dumps({"text": "<e1>Ada</e1> met <e2>Bo"}), "lacks the mark </e2>"),
        (json.dumps(item(1) | {"object": {"start": 9, "end": 99}}), "its object runs from 9 to 99"),
        (json.dumps(item(1) | {"object": {"start": 2, "end": 9}}), "overlap"),
        (json.dumps(item(1) | {"object": {"start": 1.5, "end": 9}}), "not a whole number"),
        (json.dumps({"text": "Bo met Bo in Rome", "subject": "Bo", "object": "Rome"}), "is in the text 2 times"),
        (json.dumps(item(1) | {"id": "s0"}), "an earlier row has the id 's0'"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(make_project, gated, tmp_path, row, cause):
    project = make_project(0)
    (tmp_path / "bad.jsonl").write_text(f"{json.dumps(item(0))}\n\n{row}\n")
    message = gated("import", project.path, "items", tmp_path / "bad.jsonl", fails=True).output
    assert "bad.jsonl, line 3: " in message
    assert cause in message
    assert items_of(project) == []


def test_an_item_that_has_answers_cannot_be_replaced(make_project, gated, tmp_path):
    project = make_project(1, "base")
    changed = write_jsonl(tmp_path / "new.jsonl", [item(5) | {"id": "s0"}])
    assert "--replace" in gated("import", project.path, "items", changed, fails=True).output
    Annotator(project, "a").run()
    assert "has begun" in gated("import", project.path, "items", changed, "--replace", fails=True).output


@pytest.mark.parametrize(
    ("name", "options"), [("l.jsonl", []), ("l.csv", []), ("l.json", ["--format", "label-studio"])]
)
def test_labels_can_be_read_back_as_gold(make_project, gated, tmp_path, name, options):
    records = [item(n) | {"note": "=1+1", "confidence": "mine"} for n in range(6)]
    project, other = make_project(records, "base", votes=1), make_project(0)
    Annotator(project, "a").work(5)
    said = gated("export", project.path, "labels", "-o", tmp_path / name, *options).output
    assert "5 labels. 1 items are unresolved" in said
    gated("import", other.path, "gold", tmp_path / name, "--replace")
    gold = table(other, "gold")
    assert len(gold) == 5
    for row in gold:
        assert (row["relations"], row["note"], row["old_confidence"]) == (made_up_truth(row["text"]), "=1+1", "mine")
        assert row["object"] == records[int(row["id"][1:])]["object"]


def test_a_workers_name_is_no_formula(make_project, gated, tmp_path):
    project = make_project(1, "base")
    Annotator(project, "=cmd()").run()
    gated("export", project.path, "payments", "-o", tmp_path / "pay.csv")
    (row,) = csv.DictReader((tmp_path / "pay.csv").read_text().splitlines())
    assert (row["worker"], row["earned"]) == ("'=cmd()", "0.03")


def test_gold_without_an_answer_is_an_error_and_never_no_relation(make_project, gated, tmp_path):
    project = make_project(0)
    before = (project.path / "gold.jsonl").read_bytes()
    file = write_jsonl(tmp_path / "gold.jsonl", [item(0)])
    assert "no `relations` field" in gated("import", project.path, "gold", file, "--replace", fails=True).output
    assert (project.path / "gold.jsonl").read_bytes() == before


words = st.text(st.characters(codec="utf-8", exclude_characters="<"))
names = words.filter(lambda text: text and text == text.strip())


@given(words, names, words, names, words)
def test_marks_give_offsets_in_code_points(before, subject, between, target, after):
    record = pairs.parse_pair({"text": f"{before}<e2>{target}</e2>{between}<e1>{subject}</e1>{after}"})
    shown = pairs.visible(record)
    assert shown["text"] == before + target + between + subject + after
    assert (shown["subject"]["text"], shown["object"]["text"]) == (subject, target)
