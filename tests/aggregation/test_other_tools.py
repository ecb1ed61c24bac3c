"""Votes as other tools write them."""

import csv
import io
import json
import random

import numpy as np
import pytest
from support.crowd import write_jsonl

from gated import InputError
from gi_plugins.votes import aggregate, metrics, read_votes

TEXTS = ["Warm bread.", "Stale cake.", "Kind waiter.", "Long wait."]
MOODS = ["glad", "sad", "glad", "sad"]


def labels(source, **options):
    return sorted(aggregate(source, "majority", **options).select("item", "label").rows())


def agreement(source, name="cohen_kappa", question=0):
    return metrics(source)["questions"][question]["agreement"][name]["value"]


def table(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def part(kind, name="mood", id=None, **value):
    return {"id": id, "from_name": name, "to_name": "text", "type": kind, "value": value}


def task(number, data, *results, by=1, **more):
    stamps = {"created_at": "2026-05-01T09:00:00Z", "updated_at": "2026-05-01T09:00:00Z"}
    given = [
        {"id": 10 * number + n, "completed_by": by + n, "result": one} | stamps | more for n, one in enumerate(results)
    ]
    return {"id": number, "data": data, "annotations": given}


def moods(by, first=1, order=range(4), answers=MOODS, **more):
    return [
        task(first + place, {"text": TEXTS[n]}, [part("choices", choices=[answers[n]])], by=by, **more)
        for place, n in enumerate(order)
    ]


def flat(tasks):
    """Lay tasks out as Label Studio's JSON-MIN does."""
    return [
        one["data"]
        | {"id": one["id"], "annotator": given["completed_by"], "annotation_id": given["id"]}
        | {name: given[name] for name in ("created_at", "updated_at")}
        | {found["from_name"]: found["value"].get("choices", [[found["value"]]])[0] for found in given["result"]}
        for one in tasks
        for given in one["annotations"]
    ]


def as_csv(rows):
    return table(rows[0], *([v if isinstance(v, str | int) else json.dumps(v) for v in row.values()] for row in rows))


FORMS = {
    "json": lambda tasks: (json.dumps(tasks), ".json"),
    "min": lambda tasks: (json.dumps(flat(tasks)), ".json"),
    "csv": lambda tasks: (as_csv(flat(tasks)), ".csv"),
}


@pytest.fixture(params=FORMS)
def export(request, write):
    def export(name, tasks):
        text, suffix = FORMS[request.param](tasks)
        return write(text, name + suffix)

    return export


@pytest.mark.parametrize("mark", ["NA", "None", "nan", "NaN", "#N/A", "<NA>", "NULL", ".", ""])
@pytest.mark.parametrize("one", ["1", "1.0", "1.00", "1.000000e+00"])
def test_among_numbers_a_missing_mark_is_no_vote_and_spellings_are_one_label(write, mark, one):
    path = write(f"item,rater,label\na,x,1\na,y,{one}\na,z,{mark}\nb,x,2.5\nb,y,{mark}\nb,z,{mark}\n")
    assert labels(path) == [("a", "1"), ("b", "2.5")]


def test_marks_and_digits_that_may_mean_something_stay(write):
    assert labels(write("item,worker,label\na,x,NA\nb,x,EU\n")) == [("a", "NA"), ("b", "EU")]
    codes = write("item,worker,label\na,x,1.1\nb,x,1.10\nc,x,01\nd,x,none\n")
    assert labels(codes) == [("a", "1.1"), ("b", "1.10"), ("c", "01"), ("d", "none")]


def test_an_experts_numbers_match_however_they_are_written(write):
    votes = write("item,worker,label\n1,x,2.0\n2,x,3.0\n")
    assert metrics(votes, expert=write("item,label\n1.0,2\n2.0,3\n", "truth.csv"))["expert"]["accuracy"] == 1
    frame = {"item": [1, 2, 2], "worker": ["x", "x", "y"], "label": [2.0, 3.0, np.nan]}
    assert metrics(frame, expert={1: 2, 2: 3})["expert"]["accuracy"] == 1


@pytest.mark.parametrize(
    "column, good, bad",
    [("AssignmentStatus", "Approved", "Rejected"), ("status", "submitted", "discarded"), ("_tainted", "false", "TRUE")],
)
def test_any_status_column_counts_also_when_the_others_are_named(write, column, good, bad):
    path = write(f"unit no,who,said,{column}\n1,a,x,{good}\n1,b,y,{bad}\n1,c,y,{bad}\n")
    votes = read_votes(path, columns={"item": "unit no", "worker": "who", "label": "said"})
    assert labels(votes) == [("1", "x")]
    assert f"2 rows do not count, because their {column} is {bad.lower()}." in votes.notes


def test_a_label_that_reads_like_a_status_is_a_label(write):
    assert labels(write("item,worker,answer\n1,a,reject\n")) == [("1", "reject")]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda label, note: json.dumps([{"mood": {"label": label}, "comments": note}]),
        lambda label, note: json.dumps({"mood": {"glad": label == "glad", "sad": label == "sad"}, "feedback": note}),
        lambda label, note: repr({"choice": [label], "note": note}),
        lambda label, note: json.dumps([label]) if note else label,
    ],
)
def test_a_wrapped_answer_is_compared_without_its_comment(write, wrap):
    said = [("a", "glad", "Easy"), ("b", "glad", ""), ("c", "sad", "")]
    path = write(table(["HITId", "WorkerId", "Answer.taskAnswers"], *(["h", by, wrap(*one)] for by, *one in said)))
    assert aggregate(path, "majority").select("label", "confidence").row(0) == ("glad", pytest.approx(2 / 3))


def test_one_of_several_wrapped_answers_is_named(write):
    path = write(table(["item", "worker", "answer"], [1, "a", json.dumps({"mood": "glad", "topic": "food"})]))
    with pytest.raises(InputError, match=r"any of answer.mood, answer.topic"):
        read_votes(path)
    assert labels(path, columns={"label": "answer.topic"}) == [("1", "food")]


def test_mturks_boxes_make_one_answer(write):
    path = write("HITId,WorkerId,Answer.mood.glad,Answer.mood.sad\nh,a,true,false\ni,a,false,true\n")
    assert labels(path) == [("h", "glad"), ("i", "sad")]


@pytest.mark.parametrize(
    "text",
    [
        "item,rater1,rater2,rater3\n1,0,0.0,1\n2,1,NA,1\n",
        "id,text,Ann,Bo,Cy,majority\n1,Hi,0,0,1,1\n2,Ho,1,,1,0\n",
        "rater1,rater2,rater3\n0,0,1\n1,,1\n",
        "rater,1,2\nann,0,1\nbo,0,0\ncy,,1\n",
    ],
)
def test_wide_tables(write, text):
    votes = read_votes(write(text))
    assert [(str(item), label) for item, label in labels(votes)] == [("1", "0"), ("2", "1")]
    assert len(votes.questions[0].votes.item) == 5


def test_a_long_table_with_strange_names_is_not_taken_for_a_wide_one(write):
    with pytest.raises(InputError, match="no worker column"):
        read_votes(write("item,person,stars\n1,1,1\n1,2,2\n2,1,2\n2,2,1\n"))


def test_files_without_a_worker_column_are_one_worker_each(write):
    paths = [write("id,label\n1,x\n2,y\n", "ann.csv"), write("id,label\n1,x\n2,y\n", "bo.csv")]
    assert read_votes(paths).questions[0].workers.to_list() == ["bo", "ann"]


def test_one_id_for_two_texts_is_refused(write):
    paths = [write(f"item,worker,label,text\n1,{by},x,{text}\n", f"{by}.csv") for by, text in ("aP", "bQ")]
    with pytest.raises(InputError, match=r"one text in .* and another in"):
        read_votes(paths)


@pytest.mark.parametrize("theirs", [moods(2, first=5), moods(2, order=[3, 2, 1, 0]), moods(2, order=[1, 0, 3, 2])])
def test_exports_are_joined_on_content(export, theirs):
    paths = [export("ann", moods(1)), export("bo", theirs)]
    assert labels(paths) == [(str(n), mood) for n, mood in enumerate(MOODS, 1)]
    assert agreement(paths) == 1


def test_different_tasks_with_one_number_stay_apart(export):
    paths = [export("ann", moods(1, order=[0, 2])), export("bo", moods(2, order=[1, 3]))]
    assert labels(paths) == [("1", "glad"), ("2", "glad"), ("bo:1", "sad"), ("bo:2", "sad")]


def test_two_people_with_one_number_stay_two_and_one_export_twice_counts_once(export):
    ann = export("ann", moods(1))
    assert agreement([ann, export("bo", moods(1, answers=["sad", "sad", "glad", "sad"]))]) == pytest.approx(0.5)
    mended = export("later", moods(1, answers=["sad"] * 4, updated_at="2026-05-02T09:00:00Z"))
    assert labels([mended, ann]) == labels([ann, mended]) == [(str(n), "sad") for n in range(1, 5)]


def test_an_experts_export_is_joined_on_content_too(export):
    expert = export("expert", moods(9, order=[3, 2, 1, 0]))
    assert metrics(export("ann", moods(1)), expert=expert)["expert"]["accuracy"] == 1


def test_imported_tasks_find_their_items_by_text(make_project, gated, write):
    items = [{"id": str(n), "text": f"<e1>{name}</e1> left <e2>Oslo</e2>."} for n, name in ((1, "Ann"), (2, "Bo"))]
    project = make_project(items, "base", votes=1)
    tasks = [task(1, {"text": "Bo left Oslo."}, [part("choices", choices=["travel"])])]
    gated("import", project.folder, "answers", write(json.dumps(tasks), "bo.json"))
    assert [json.loads(line)["id"] for line in gated("export", project.folder, "labels").stdout.splitlines()] == ["2"]
    tasks = [task(1, {"text": "Cy left Oslo."}, [part("choices", choices=["travel"])])]
    refused = gated("import", project.folder, "answers", write(json.dumps(tasks), "cy.json"), fails=True)
    assert "no item with its text" in refused.output


@pytest.mark.parametrize(
    "kind, key, given, label",
    [("rating", "rating", [4, 4, 5], "4"), ("pairwise", "selected", ["left", "left", "right"], "left")],
)
def test_every_export_of_a_control_gives_the_same_label(export, kind, key, given, label):
    tasks = [task(1, {"text": "Hi"}, *([part(kind, **{key: one})] for one in given))]
    assert labels(export("all", tasks)) == [("1", label)]


def test_a_control_that_cannot_be_merged_is_refused_by_name(export):
    found = part("custom", "box", shape={"sides": 7}, colour="red")
    with pytest.raises(InputError, match=r"The control 'box' .* cannot be merged"):
        read_votes(export("all", [task(1, {"image": "a.png"}, [found], [found])]))


def test_arrows_are_merged_and_count_in_agreement(write):
    spans = [
        part("labels", "label", "a", start=0, end=3, labels=["PER"]),
        part("labels", "label", "b", start=8, end=10, labels=["PER"]),
    ]

    def drawn(label, direction="right"):
        return [*spans, {"type": "relation", "from_id": "a", "to_id": "b", "direction": direction, "labels": [label]}]

    path = write(
        json.dumps([task(1, {"text": "Ann met Bo"}, drawn("saw"), drawn("met", "bi"), drawn("met", "bi"))]), "x.json"
    )
    assert (agreement(path, "pairwise"), agreement(path, "pairwise", 1)) == (1, pytest.approx(1 / 3))
    arrows = aggregate(path, "majority")["relations"][0]
    assert [(one["subject"]["start"], one["object"]["start"], one["label"]) for one in arrows] == [
        (0, 8, "met"),
        (8, 0, "met"),
    ]


def prodigy(number, by, answer, **fields):
    hashes = {"_input_hash": number, "_task_hash": number, "_annotator_id": by}
    return {"id": f"t{number}", "text": TEXTS[number], "answer": answer} | hashes | fields


def test_prodigys_reject_is_a_no_and_its_ignore_no_vote(tmp_path):
    said = [(0, "a", "accept"), (0, "b", "ignore"), (1, "a", "accept"), (1, "b", "reject"), (1, "c", "reject")]
    path = write_jsonl(tmp_path / "p.jsonl", [prodigy(*one, label="GLAD", _view_id="classification") for one in said])
    found = aggregate(path, "majority").select("item", "question", "label").rows()
    assert found == [("t0", "GLAD", "yes"), ("t1", "GLAD", "no")]


def test_prodigys_rejected_spans_do_not_count(tmp_path):
    marked = {"spans": [{"start": 0, "end": 4, "label": "X"}], "_view_id": "ner_manual"}
    rows = [prodigy(0, "a", "reject", **marked), prodigy(0, "b", "reject", **marked)]
    path = write_jsonl(
        tmp_path / "p.jsonl",
        [*rows, prodigy(0, "c", "accept", spans=[], _view_id="ner_manual"), prodigy(1, "c", "accept", **marked)],
    )
    assert aggregate(path, "majority")["label"].to_list() == [[], marked["spans"]]


def test_doccanos_files_are_one_annotator_each(tmp_path):
    rows = [{"id": 1, "text": TEXTS[0], "label": [[0, 4, "X"]], "Comments": []}]
    paths = [write_jsonl(tmp_path / f"{name}.jsonl", rows) for name in ("ann", "bo")]
    assert aggregate(paths)["label"].to_list() == [[{"start": 0, "end": 4, "label": "X"}]]


@pytest.mark.parametrize("level, published", [("ordinal", 0.815), ("interval", 0.849)])
def test_alpha_on_a_scale_matches_krippendorffs_own_example(level, published):
    coders = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    rows = [
        (unit, by, int(value)) for by, values in enumerate(coders) for unit, value in enumerate(values) if value != "."
    ]
    random.Random(0).shuffle(rows)
    figure = metrics(rows)["questions"][0]["agreement"][f"krippendorff_alpha_{level}"]
    assert figure["value"] == pytest.approx(published, abs=0.001)
    assert figure["low"] < figure["value"] < figure["high"]
