"""Only work that the other tool stands by, and that its annotators agree on, becomes gold."""

import json

import pytest
from support.crowd import table

DISAGREE = "1 rows have annotators who disagree"


def prodigy(text, answer, by="ann", **more):
    return {"text": text, "answer": answer, "_annotator_id": by, "_input_hash": len(text)} | more


def test_prodigy_confirms_a_label_only_by_accepting_it(save, imported):
    rows = [
        prodigy("Yes.", "accept", label="GOOD"),
        prodigy("Yes.", "reject", "bo", label="BAD"),
        prodigy("No.", "reject", label="GOOD"),
        prodigy("Unsure.", "ignore", label="GOOD"),
        prodigy("Split.", "accept", label="GOOD"),
        prodigy("Split.", "reject", "bo", label="GOOD"),
        prodigy("Chosen.", "accept", accept=[1], options=[{"id": 0, "text": "good"}, {"id": 1, "text": "bad"}]),
    ]
    for options in ((), ("--column", "text=text")):
        said, gold = imported("single", save("a.jsonl", rows), *options)
        assert gold == [("Yes.", ["good"]), ("Chosen.", ["bad"])]
        assert all(part in said for part in ("1 rows were rejected", "1 rows were skipped or ignored", DISAGREE))
    said, items = imported("single", save("a.jsonl", rows), kind="items")
    assert len(items) == 5
    assert DISAGREE in said


def test_prodigy_labels_accepted_one_at_a_time_are_joined(save, imported):
    rows = [prodigy("Both.", "accept", label="good"), prodigy("Both.", "accept", label="bad")]
    assert imported("multiple", save("a.jsonl", rows))[1] == [("Both.", ["good", "bad"])]


def test_prodigy_spans(save, imported):
    ada = [{"start": 0, "end": 3, "label": "PERSON", "token_start": 0, "token_end": 0}]
    rows = [
        prodigy("Ada left.", "accept", spans=ada, _view_id="ner_manual"),
        prodigy("Nobody left.", "accept", _view_id="ner_manual"),
        prodigy("Day broke.", "reject", spans=ada, _view_id="ner"),
        prodigy("Bob left.", "ignore", spans=[], _view_id="ner_manual"),
        prodigy("Eve met Bob.", "accept", spans=ada, _view_id="ner", meta={"score": 0.5}),
    ]
    said, gold = imported("entities", save("a.jsonl", rows))
    assert gold == [("Ada left.", [("Ada", "person")]), ("Nobody left.", [])]
    assert "1 rows have only some of their spans" in said


@pytest.mark.parametrize(
    ("column", "kept", "dropped"),
    [
        ("AssignmentStatus", "Approved", "Rejected"),
        ("Status", "AWAITING REVIEW", "TIMED-OUT"),
        ("_tainted", "false", "true"),
        ("was_cancelled", "0", "1"),
        ("answer", "accept", "reject"),
        ("review status", "", "skipped"),
    ],
)
def test_a_status_column_holds_when_the_user_names_the_others(save, imported, column, kept, dropped):
    path = save("a.csv", f"Input.review,Answer.mood,{column}\nFine.,good,{kept}\nPoor.,good,{dropped}\n")
    said, gold = imported("single", path, "--column", "text=Input.review", "--column", "labels=Answer.mood")
    assert gold == [("Fine.", ["good"])]
    assert "1 rows were" in said


def test_saved_gold_and_our_own_labels_stand_whatever_status_they_carry(make_project, gated, save):
    project = make_project(0, "base", "entities")
    row = {"text": "Ada left.", "spans": [], "answer": "reject", "_view_id": "ner"}
    (project.path / "gold.jsonl").write_text(json.dumps(row))
    project.reload()
    assert [gold["text"] for gold in table(project, "gold")] == ["Ada left."]
    gated("import", project.path, "gold", save("a.jsonl", [row | {"text": "Bo left.", "settled_by": "votes"}]))
    assert [gold["text"] for gold in table(project, "gold")] == ["Ada left.", "Bo left."]


def choice(*names, name="mood"):
    return {"from_name": name, "to_name": "text", "type": "choices", "value": {"choices": list(names)}}


def task(number, *annotations, **more):
    given = [{"id": 10 * number + n, "completed_by": n + 1} | one for n, one in enumerate(annotations)]
    return {"id": number, "data": {"text": f"Ada left {number}."}, "annotations": given} | more


def test_label_studio_gold_is_what_its_annotators_stand_by(save, imported):
    good, bad = {"result": [choice("good")]}, {"result": [choice("bad")]}
    tasks = [
        task(1, good, good),
        task(2, good, bad),
        task(3, good, bad | {"ground_truth": True}),
        task(4, good | {"was_cancelled": True}, bad),
        task(5, good | {"last_action": "rejected"}),
        task(6, good | {"reviews": [{"accepted": False}]}, bad | {"reviews": [{"accepted": True}]}),
        task(7, predictions=[good]),
        task(8, {"result": []}),
    ]
    said, gold = imported("single", save("a.json", tasks))
    assert gold == [("Ada left 1.", ["good"]), *((f"Ada left {n}.", ["bad"]) for n in (3, 4, 6))]
    parts = (DISAGREE, "1 rows were rejected", "1 rows have only a model's prediction", "nothing was chosen")
    assert all(part in said for part in parts)


def test_of_several_questions_ours_is_read_and_the_user_can_name_fields(save, imported):
    tasks = [task(1, {"result": [choice("good"), choice("food", name="topic")]})]
    said, gold = imported("single", save("a.json", tasks))
    assert (gold, "another question" in said) == ([("Ada left 1.", ["good"])], True)
    tasks = [task(1, {"result": [choice("good"), choice("bad", name="staff")]}, data={"review": "Fine."})]
    named = ("--column", "text=review")
    assert "several questions" in imported("single", save("a.json", tasks), *named, fails=True)[0]
    assert imported("single", save("a.json", tasks), *named, "--column", "labels=staff")[1] == [("Fine.", ["bad"])]


SPAN = {"from_name": "label", "to_name": "text", "type": "labels"}
SPAN |= {"value": {"start": 0, "end": 3, "text": "Ada", "labels": ["PER"]}}
STARS = [{"from_name": "stars", "to_name": "text", "type": "rating", "value": {"rating": n}} for n in (4, 2)]
CHOICES = '<Choices name="mood" toName="text"><Choice value="good"/><Choice value="bad"/></Choices>'
CONTROLS = {
    "single": (CHOICES, [choice("good")], [choice("bad")]),
    "multiple": (CHOICES, [choice("good", "bad")], []),
    "stars": ('<Rating name="stars" toName="text"/>', STARS[:1], STARS[1:]),
    "entities": ('<Labels name="label" toName="text"><Label value="PER"/></Labels>', [SPAN], []),
}


@pytest.mark.parametrize("template", CONTROLS)
def test_label_studios_own_exports_all_give_the_same_gold(save, imported, tmp_path, template):
    from label_studio_sdk.converter import Converter

    control, *results = CONTROLS[template]
    first, second = ({"result": result, "created_at": "2024", "updated_at": "2024"} for result in results)
    path = save("tasks.json", [task(1, first, first), task(2, first, second), task(3, second), task(4)])
    said, gold = imported(template, path)
    assert ([text for text, _ in gold], DISAGREE in said) == (["Ada left 1.", "Ada left 3."], True)
    converter = Converter(f'<View><Text name="text" value="$text"/>{control}</View>', str(tmp_path))
    for form in ("JSON_MIN", "CSV", "TSV"):
        converter.convert(str(path), str(tmp_path / form), form, is_dir=False)
        (export,) = (tmp_path / form).iterdir()
        assert imported(template, export) == (said, gold)


def test_offsets_that_miss_their_words_are_refused(save, imported):
    tasks = [task(1, {"result": [SPAN]}, data={"text": "🎉 Ada left."})]
    assert "code points" in imported("entities", save("a.json", tasks), fails=True)[0]


def test_an_answer_in_the_data_of_a_task_that_nobody_annotated_stands(save, imported):
    tasks = [{"data": {"text": "Ada left.", "entities": [[0, 3, "PER"]]}}]
    assert imported("entities", save("a.json", tasks))[1] == [("Ada left.", [("Ada", "person")])]


def test_a_control_called_status_is_no_status_column(save, imported):
    path = save("a.csv", "id,text,status,annotator,annotation_id\n1,Buy now.,spam,1,7\n")
    assert imported("moderation", path)[1] == [("Buy now.", ["spam"])]


@pytest.mark.parametrize(
    ("cell", "message"), [("", "no annotation of this kind"), ('"[{""start"": 0"', "not whole JSON")]
)
def test_an_export_that_lost_its_spans_does_not_say_that_there_are_none(save, imported, cell, message):
    path = save("a.csv", f"id,text,label,annotator,annotation_id\n1,Ada left.,{cell},1,7\n")
    assert message in imported("entities", path, fails=True)[0]
