import csv
import json

import pytest

from gated import InputError
from gi_plugins.votes import aggregate, read_votes

CLEAN = "item,worker,label\n007,w1,café\n007,w2,café\n007,w3,NA\n8,w1,NA\n8,w2,NA\n"
LABELS = [("007", "café"), ("8", "NA")]


def labels(source, **options):
    return sorted(aggregate(source, "majority", **options).select("item", "label").rows())


@pytest.mark.parametrize(
    "text, encoding",
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace(",", ";").replace("\n", "\r\n"), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace(",", " , "), "utf-8"),
        (CLEAN.replace("\n", ",,\n") + ",,,,\n\n", "utf-8"),
        ('Votes of "May\n\n' + CLEAN.replace("item,worker,label", "Task ID,Annotator,Answer"), "utf-8"),
        (CLEAN.replace("café", "cafe\u0301\0", 1), "utf-8"),
        (CLEAN.replace(",", ", ").replace("café", '"café"'), "utf-8"),
        (CLEAN + CLEAN, "utf-8"),
        (CLEAN + "8,w3,\n", "utf-8"),
    ],
)
def test_tables_as_people_save_them(write, text, encoding):
    assert labels(write(text, encoding=encoding)) == LABELS


@pytest.mark.parametrize(
    "text, message",
    [
        ("item,person,label\n1,a,x\n", "no worker column.*--column worker=COLUMN.*item, person, label"),
        ("item,worker,answer,vote\n1,a,x,y\n", "any of answer, vote.*item, worker, answer, vote"),
        ("a,b,c\n1,2,3\n", "a, b, c"),
        ("item,worker,label\n1,a,x\n2,,y\n", "row 3: its worker is empty"),
        ("item,worker,label\n1,a,x\n2,a,y,z\n", "line 3: it has 4 cells"),
        ('item,worker,label\n1,a,"x\n2,a,y\n', "line 2"),
        ("item,worker,label\n", "no rows"),
        ("item,worker,label\n1,a,\n", "no labels"),
        ("", "empty"),
    ],
)
def test_a_faulty_table_gets_a_message(write, text, message):
    with pytest.raises(InputError, match=message):
        read_votes(write(text))


def test_slips_that_would_change_the_result_are_pointed_out(write):
    assert "'Yes', 'yes'" in read_votes(write("item,worker,label\n1,a,yes\n1,b,Yes\n")).notes[0]
    with pytest.raises(InputError, match="No item of the gold"):
        read_votes(write(CLEAN), gold={"7": "NA"})


def test_columns_can_be_named(gated, write):
    path = write("Sentence,Who,label,Said,question\ns,a,old,x,q\ns,b,old,x,r\n")
    named = [part for pair in ("item=sentence", "worker=Who", "label=Said", "question=") for part in ("--column", pair)]
    assert gated("aggregate", path, *named).stdout == "item,label,confidence,tie\ns,x,1.0,false\n"
    assert "Sentence, Who, label, Said" in gated("aggregate", path, "--column", "item=id", fails=True).output


def test_rejected_mturk_work_does_not_count(write):
    rows = ["HITId,WorkerId,AssignmentStatus,Input.label,Answer.mood,Answer.comment"]
    rows += ["h,a,Approved,x,glad,", "h,b,Rejected,x,sad,", "h,c,Rejected,x,sad,"]
    table = read_votes(write("\n".join(rows)))
    assert labels(table) == [("h", "glad")]
    assert table.notes[1] == "2 rows do not count, because their AssignmentStatus is rejected."
    assert labels(write("\n".join(rows) + "Thanks")) == [("h", "glad")]
    with pytest.raises(InputError, match=r"any of Answer.mood, Answer.topic"):
        read_votes(write("\n".join(rows).replace("comment", "topic") + "food"))


def test_crowdflower_choices_tainted_rows_and_test_questions(write):
    rows = [
        "_unit_id,_id,_worker_id,_tainted,_golden,kind,kind_gold",
        '1,1,a,false,false,"x\ny",',
        "1,2,b,true,false,z,",
    ]
    assert labels(write("\n".join([*rows, "2,3,a,false,true,x,z"]))) == [("1", "x|y"), ("2", "z")]


def test_label_studio_exports(write):
    def annotation(by, *choices, **more):
        part = {"from_name": "mood", "to_name": "text", "type": "choices", "value": {"choices": choices}}
        return {"id": by, "completed_by": by, "result": [part]} | more

    given = [
        annotation(1, "a", "b"),
        annotation(2, "b", "a"),
        *(annotation(n, "c", was_cancelled=True) for n in (3, 4, 5)),
    ]
    tasks = [{"id": 9, "data": {"text": "Hi"}, "annotations": given}, {"id": 10, "data": {}, "annotations": []}]
    assert labels(write(json.dumps(tasks), "export.json")) == [("9", "a|b")]
    flat = 'annotation_id,annotator,id,lead_time,mood,text\n1,1,9,2,"{""choices"": [""a"", ""b""]}",Hi\n'
    assert labels(write(flat + "2,2,9,3,a,Hi\n3,3,9,3,b,Hi\n")) == [("9", "a|b")]
    mini = [{"id": 9, "annotator": n, "annotation_id": n, "mood": {"choices": ["b", "a"]}} for n in (1, 2)]
    assert labels(write(json.dumps(mini), "min.json")) == [("9", "a|b")]
    with pytest.raises(InputError, match="entry 1: it is not a task"):
        read_votes(write('[{"id": 1, "annotations": [{"result": 3}]}]', "export.json"))


@pytest.mark.parametrize(
    "name, column, items",
    [
        ("mturk_batch_results.csv", "Answer.Q1", 10),
        ("crowdflower_full_report.csv", "relations", 10),
        ("crowdflower_with_test_questions.tsv", "broad_rel_type", 6),
        ("leoka_3_annotators.json", None, 30),
        ("company_relations.json", None, 100),
    ],
)
def test_real_exports(gated, data, tmp_path, name, column, items):
    path, named = data / "exports" / name, ["--column", f"label={column}"] if column else []
    if column:
        assert column in gated("aggregate", path, fails=True).output
    gated("aggregate", path, *named, "-o", tmp_path / "labels.csv")
    assert len(list(csv.DictReader((tmp_path / "labels.csv").open()))) == items
    assert json.loads(gated("metrics", path, *named, "--json").stdout)["questions"][0]["items"] == items


def test_the_command_joins_files_and_writes_each_format(gated, write, tmp_path):
    paths = write("item,worker,label\ni,a,-1\n"), write('{"item": "i", "worker": "b", "label": 1}\n', "more.jsonl")
    result = gated("aggregate", *paths, "--method", "majority", "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "item,label,confidence,tie\ni,-1,0.5,true\n"
    assert "Ties: 1" in result.output
    gated("aggregate", *paths, "--soft", "--gold", write("id,label\ni,1\n", "gold.csv"), "-o", tmp_path / "out.json")
    (row,) = json.loads((tmp_path / "out.json").read_text())
    assert row == {"item": "i", "label": "1", "confidence": 1, "tie": False, "soft_label": {"-1": 0, "1": 1}}


def test_the_command_keeps_its_input_and_earlier_output(gated, write):
    votes, output = write(CLEAN), write("earlier", "out.csv")
    assert "is an input" in gated("aggregate", votes, "-o", votes, fails=True).output
    assert "dawid-skene" in gated("aggregate", votes, "-o", output, "--method", "best", fails=True).output
    assert "csv, tsv" in gated("aggregate", votes, "-o", output.with_suffix(".pdf"), fails=True).output
    gated("aggregate", write("item,worker\n1,2\n", "short.csv"), "-o", output, fails=True)
    assert (votes.read_text(), output.read_text()) == (CLEAN, "earlier")


def test_users_text_stays_text(gated, write):
    path = write("item,worker,label\n=1+1,[red]a,@x\n=1+1,\x1b[2Jb,@x\n")
    assert gated("aggregate", path).stdout.splitlines()[1].startswith("'=1+1,'@x,")
    assert labels(write("item,worker,label\n'=1+1,a,'@x\n", "guarded.csv")) == [("=1+1", "@x")]
    shown = gated("metrics", path).stdout
    assert "[red]a" in shown and "\x1b" not in shown


def test_metrics_prints_agreement_and_scores(gated, write):
    shown = gated("metrics", write(CLEAN), "--truth", write("item,label\n007,café\n8,café\n", "truth.csv")).stdout
    for part in (
        "Pairwise agreement 0.667",
        "Krippendorff's alpha, nominal",
        "CrowdTruth worker quality",
        "50.0% of 2 labels",
    ):
        assert part in " ".join(shown.split())
