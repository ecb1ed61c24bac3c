"""Relation corpora and other tools' arrows become pairs, as gold, as items and as training data."""

import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gated import InputError, read_rows
from ml_backend.kinds import Pairs
from ml_backend.reading import read_examples

WORDS = ["In", "Bath", ",", "Ada", "Byron", "was", "born", "."]
TEXT, BORN = " ".join(WORDS), "place_of_birth"
ADA, BATH = {"start": 10, "end": 19, "label": "PER"}, {"start": 3, "end": 7, "label": "LOC"}
PAIR = ("Ada Byron", "Bath", [BORN])


def studio(*arrows, spans=(ADA, BATH), text=TEXT):
    result = [
        {"id": f"r{n}", "type": "labels", "value": {"start": s["start"], "end": s["end"], "labels": [s["label"]]}}
        for n, s in enumerate(spans)
    ]
    result += [{"type": "relation", "from_id": "r0", "to_id": "r1", "labels": [BORN]} | arrow for arrow in arrows]
    return {"data": {"text": text}, "annotations": [{"result": result}]}


def doccano(number, span):
    return {"id": number, "label": span["label"], "start_offset": span["start"], "end_offset": span["end"]}


FILES = {
    "semeval.txt": f'7\t"In <e1>Bath</e1> , <e2>Ada Byron</e2> was born ."\r\n{BORN}(e2,e1)\r\nComment:\r\n\r\n',
    "opennre.txt": [
        {"token": WORDS, "h": {"name": "ada byron", "pos": [3, 5]}, "t": {"pos": [1, 2]}, "relation": BORN}
    ],
    "nyt.jsonl": [{"text": TEXT, "h": {"name": "Ada Byron", "pos": [10, 19]}, "t": {"pos": [3, 7]}, "relation": BORN}],
    "fewrel.json": {BORN: [{"tokens": WORDS, "h": ["ada byron", "Q1", [[3, 4]]], "t": ["bath", "Q2", [[1]]]}]},
    "docred.json": [
        {
            "sents": [["Ada", "wrote", "."], WORDS],
            "vertexSet": [
                [{"sent_id": 0, "pos": [0, 1], "type": "PER"}, {"sent_id": 1, "pos": [3, 5], "type": "PER"}],
                [{"sent_id": 1, "pos": [1, 2], "type": "LOC"}],
            ],
            "labels": [{"h": 0, "t": 1, "r": BORN, "evidence": [1]}],
        }
    ],
    "spert.json": [
        {
            "tokens": WORDS,
            "entities": [{"type": "Loc", "start": 1, "end": 2}, {"type": "Peop", "start": 3, "end": 5}],
            "relations": [{"type": BORN, "head": 1, "tail": 0}],
        }
    ],
    "doccano.jsonl": [
        {
            "text": TEXT,
            "entities": [doccano(4, BATH), doccano(9, ADA)],
            "relations": [{"from_id": 9, "to_id": 4, "type": BORN}],
        }
    ],
    "prodigy.jsonl": [
        {
            "text": TEXT,
            "spans": [BATH, ADA],
            "relations": [{"head": 4, "child": 1, "head_span": ADA, "child_span": BATH, "label": BORN}],
            "answer": "accept",
        },
        {"text": TEXT + " No.", "spans": [BATH, ADA], "relations": [], "answer": "ignore"},
    ],
    "studio.json": [studio({"direction": "right"})],
    "brat.ann": f"T1\tLOC 3 7\tBath\nT2\tPER 10 13;14 19\tAda Byron\nR1\t{BORN} Arg1:T2 Arg2:T1\t\n",
    "spaces.csv": f'text,subject,object,relation\n"{TEXT}",Ada\xa0Byron,Bath,{BORN}\n',
    "offsets.jsonl": [{"text": TEXT, "subject": ADA | {"text": "Ada\u202fByron"}, "object": BATH, "relations": [BORN]}],
}


def examples(path):
    found = read_examples(Pairs(), [path], "relations")
    return [(pair.text[slice(*pair.subject)], pair.text[slice(*pair.object)], [*names]) for pair, names in found]


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_pair(save, imported, name):
    save("brat.txt", TEXT + "\n")
    path = save(name, FILES[name])
    assert imported("relations", path)[1] == examples(path) == [PAIR]
    assert [pair[:2] for pair in imported("relations", path, kind="items")[1]][:1] == [PAIR[:2]]


def test_a_pair_with_no_arrow_has_no_relation_if_the_file_has_arrows(save, imported):
    unjoined = studio(text=TEXT.replace("born", "seen"))
    path = save("a.json", [unjoined, studio({})])
    assert imported("relations", path)[1] == examples(path) == [("Ada Byron", "Bath", []), PAIR]
    assert "no arrows" in imported("relations", save("b.json", [unjoined]), fails=True)[0]


def test_a_two_way_arrow_is_read_both_ways(save):
    assert examples(save("a.json", [studio({"direction": "bi"})])) == [PAIR, ("Bath", "Ada Byron", [BORN])]


def test_training_leaves_out_what_is_not_confirmed_and_says_so(save, capsys):
    split = studio({})
    split["annotations"] += studio()["annotations"]
    guessed = {"data": {"text": TEXT}, "predictions": studio({})["annotations"]}
    assert examples(save("a.json", [split, guessed, studio({"labels": []}), studio({})])) == [PAIR]
    said = capsys.readouterr().err
    assert all(part in said for part in ("1 rows have annotators who disagree", "prediction", "arrow with no label"))


@pytest.mark.parametrize("label", ["Other", "NA"])
def test_a_corpus_has_its_own_name_for_no_relation(save, label):
    assert examples(save("a.txt", f'1\t"<e1>Ada</e1> saw <e2>Bath</e2>."\n{label}\n')) == [("Ada", "Bath", [])]


@pytest.mark.parametrize("name", ["doccano.jsonl", "prodigy.jsonl", "studio.json", "brat.ann"])
def test_a_span_project_says_that_it_drops_arrows(save, imported, name):
    save("brat.txt", TEXT)
    said, gold = imported("entities", save(name, FILES[name]))
    assert gold == [(TEXT, [("Bath", "location"), ("Ada Byron", "person")])]
    assert "1 rows have arrows" in said


@pytest.mark.parametrize("field", ["label", "labels"])
def test_doccano_spans(save, imported, field):
    rows = [{"id": 1, "text": TEXT, field: [[10, 19, "PER"]]}, {"id": 2, "text": "No.", field: [], "Comments": []}]
    assert imported("entities", save("a.jsonl", rows))[1] == [(TEXT, [("Ada Byron", "person")]), ("No.", [])]


def test_brat_needs_its_text_and_its_offsets_right(save, imported):
    path = save("a.ann", "T1\tPER 0 3\tAda\nT2\tLOC 4 5;10 12\ta Bo\nE1\tMove:T1\n")
    assert "needs a.txt" in imported("entities", path, fails=True)[0]
    save("a.txt", "Eve and a Bo")
    assert "a.ann, line 1: a span is 'Ada'" in imported("entities", path, fails=True)[0]
    said, _ = imported("entities", save("a.txt", "Ada and a Bo"), fails=True)
    assert all(part in said for part in ("only some of their spans", "1 spans with a gap", "1 events"))


def test_parquet_is_read_as_any_table(imported, tmp_path):
    columns = {"Text": [TEXT], "Subject": ["Ada Byron"], "place": ["Bath"], "relations": [[BORN]]}
    pq.write_table(pa.table(columns | {"day": [datetime.date(2020, 1, 2)], "score": [float("nan")]}), tmp_path / "part")
    assert imported("relations", tmp_path / "part", "--column", "object=place")[1] == [PAIR]
    (row,) = read_rows(tmp_path / "part", ["text"])
    assert (row.fields["day"], row.fields["score"]) == ("2020-01-02", None)
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "part").read_bytes()[:-20])
    assert "cannot be read as Parquet" in imported("relations", tmp_path / "cut.parquet", fails=True)[0]


def test_a_table_that_is_too_wide_is_called_so(save):
    with pytest.raises(InputError, match="line 1: it has more than 20,000 columns"):
        list(read_rows(save("a.csv", "id,text" + ",x" * 20_000 + "\n"), ["id", "text"]))


def test_a_status_column_holds_in_any_format(save):
    (row,) = FILES["doccano.jsonl"]
    assert examples(save("a.jsonl", [row | {"status": "approved"}, row | {"status": "rejected"}])) == [PAIR]


def test_training_on_another_field_needs_no_annotation(save):
    data = {"text": TEXT, "subject": ADA, "object": BATH, "distant": [BORN]}
    assert [names for _, names in read_examples(Pairs(), [save("a.json", [{"data": data}])], "distant")] == [(BORN,)]
