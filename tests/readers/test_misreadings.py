"""Files that are easy to misread without a word."""

import json

import pytest

ENTRY = {"token": ["Bo", "left", "New", "York"], "relation": "travel"}
TACRED = ENTRY | {"id": "a", "subj_start": 0, "subj_end": 0, "obj_start": 2, "obj_end": 3}


def test_opennre_token_offsets_that_cut_a_name_are_refused(save, imported):
    row = ENTRY | {"h": {"name": "Bo", "pos": [0, 1]}, "t": {"name": "new york", "pos": [2, 3]}}
    assert "'new york' is not at [2, 3]" in imported("relations", save("a.txt", [row]), fails=True)[0]


def test_a_doccano_text_with_no_spans_is_not_said_to_have_choices(save, imported):
    rows = [{"text": "Bo left.", "label": [[0, 2, "PER"]]}, {"text": "Nobody left.", "label": []}]
    summary, gold = imported("entities", save("a.jsonl", rows))
    assert "choices" not in summary
    assert gold == [("Bo left.", [("Bo", "person")]), ("Nobody left.", [])]


@pytest.mark.parametrize(("column", "kept"), [("QA status", 0), ("judgment_state", 0), ("order_status", 1)])
def test_a_status_counts_if_it_is_about_the_annotation(save, imported, column, kept):
    path = save("a.csv", f"text,label,{column}\nFine,good,ok\nAwful,bad,Rejected\n")
    assert len(imported("single", path)[1]) == 1 + kept


def test_tacred_is_read_with_its_status_and_from_our_own_export(save, imported):
    rejected = TACRED | {"id": "b", "token": ["Al", "left", "New", "York"], "status": "rejected"}
    for entry in (TACRED, TACRED | {"settled_by": "votes", "status": "rejected"}):
        summary, gold = imported("relations", save("a.json", json.dumps([entry, rejected])))
        assert (gold, "1 rows were rejected" in summary) == ([("Bo", "New York", ["travel"])], True)


def test_a_tainted_crowdflower_judgement_is_no_gold(save, imported):
    path = save("a.csv", "_unit_id,_tainted,sentence,label\n7,false,Fine,good\n8,true,Awful,good\n")
    assert imported("single", path)[1] == [("Fine", ["good"])]


@pytest.mark.parametrize("written", [str, float, lambda offset: "n/a"], ids=["text", "decimal", "missing"])
def test_offsets_are_numbers_however_they_are_written(save, imported, written):
    spans = [(1, "PER", 5, 7), (2, "LOC", 13, 17)]
    entities = [{"id": n, "label": k, "start_offset": written(a), "end_offset": written(b)} for n, k, a, b in spans]
    arrows = [{"from_id": 1, "to_id": 2, "type": "travel"}]
    path = save("a.jsonl", [{"text": "Then Bo left Rome.", "entities": entities, "relations": arrows}])
    if written(0) == "n/a":
        assert "start 'n/a' is not a whole number" in imported("relations", path, fails=True)[0]
    else:
        assert imported("relations", path)[1] == [("Bo", "Rome", ["travel"])]
