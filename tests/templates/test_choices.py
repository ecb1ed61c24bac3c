"""The `choices` template, through the Python API and the command line."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.crowd import table, write_jsonl
from support.knowing import Knowing

from gated import InputError, check
from task_templates.choices import template as ChoiceTask

SETS = ["medical", "classify-a-text", "events", "passages"]
ENTAILMENT = """
question = "Does the first text imply the second?"
multiple = false
allow_none = false
texts = { text = "First", second = "Second" }
labels = [{ name = "yes" }, { name = "no" }, { name = "1" }]
"""
PAIR = {"id": "p1", "text": "Ada sings.", "second": "Somebody sings."}
MARKED = {"id": "m1", "text": "<e2>Aspirin</e2> eases <e1>pain</e1>."}


@pytest.fixture
def own(make_project, tmp_path):
    def make(text=ENTAILMENT, items=(PAIR,), preset="base", **values):
        (tmp_path / "own.toml").write_text(text)
        return make_project(list(items), preset, "choices", str(tmp_path / "own.toml"), **values)

    return make


@pytest.mark.parametrize(
    ("name", "preset"), [*((name, None) for name in SETS), ("medical", "liu2016"), ("events", "crowdtruth")]
)
def test_right_workers_label_each_sample_with_soft_labels(make_project, name, preset):
    sample = list(ChoiceTask.sample(name))
    project = make_project([row | {"labels": None} for row in sample], preset, "choices", name)
    assert [problem.message for problem in check(project) if "starter" not in problem.message] == []
    Knowing(project, sample).finish([f"w{n}" for n in range(15)])
    labels = table(project, "labels")
    assert {row["id"]: row["labels"] for row in labels} == {row["id"]: row["labels"] for row in sample}
    assert all(row["soft_label"][label] > 0.5 for row in labels for label in row["labels"])


def test_the_sets_are_listed_with_the_default_first():
    assert ChoiceTask.label_sets() == SETS


def test_disagreement_is_kept_as_a_soft_label(make_project):
    project = make_project([MARKED], "base", "choices", votes=3)
    for name, answer in zip("abc", (["treats"], ["treats", "prevents"], ["treats"]), strict=True):
        Knowing(project).vote(name, answer)
    [label] = table(project, "labels")
    assert label["labels"] == ["treats"]
    assert 0 < label["soft_label"]["prevents"] < 0.5 < label["soft_label"]["treats"]


def test_the_soft_label_table_holds_tied_items_too(own, gated):
    project = own(items=[PAIR, PAIR | {"id": "p2", "second": "Nobody sings."}], votes=2, shuffle=False)
    for name, answer in (("a", "yes"), ("a", "no"), ("b", "no"), ("b", "no")):
        Knowing(project).vote(name, [answer])
    rows = csv.DictReader(io.StringIO(gated("export", project.path, "soft-labels", "--format", "csv").stdout))
    assert [list(row.values()) for row in rows] == [
        ["p1", "unresolved", "2", "0.5", "0.5", "0.0"],
        ["p2", "settled", "2", "0.0", "1.0", "0.0"],
    ]


@pytest.mark.parametrize(
    ("value", "message"),
    [([], "Choose one"), (["yes", "no"], "Choose one"), (["maybe"], "not one of the options"), ({}, "Choose from")],
)
def test_a_malformed_answer_is_refused_and_the_question_stays(own, value, message):
    project = own()
    step = project.next_step("a")
    assert message in project.answer("a", step.id, value).explanation
    assert project.next_step("a") == step


def test_workers_see_the_sets_texts_and_no_other_field(own):
    step = own(items=[PAIR | {"label": "yes", "subject": "Music"}]).next_step("a")
    assert step.data == {"text": "Ada sings.", "second": "Somebody sings."}


@given(st.text(min_size=1).filter(str.strip), st.sampled_from(["<b>", "{subject}", "&lt;"]))
def test_texts_stay_text(text, markup):
    labels = 'highlights = true\nquestion = "<i> {subject}"\ntexts = {text = "", more = "<i>"}\nlabels = [{name = "a"}]'
    template = ChoiceTask(None, {"labels.toml": labels})
    spans = {"subject": {"start": 0, "end": 3}, "object": {"start": 3, "end": 4}}
    html = template.render(template.content(template.parse({"text": f"{markup} {text}", "more": markup} | spans)))
    assert html.count("<") == 2 * (4 + 3)  # four paragraphs and three marks


def test_a_managers_one_file_set_brings_its_gold(own):
    labels = enumerate(["yes", "no", "1"] * 7)
    gold = "".join(f'[[gold]]\ntext = "A{n}."\nsecond = "B{n}."\nlabel = "{label}"\n' for n, label in labels)
    project = own(ENTAILMENT + gold, preset="liu2016")
    assert not any(problem.fatal for problem in check(project))
    Knowing(project, [PAIR | {"labels": ["yes"]}]).finish()
    assert table(project, "labels")[0]["labels"] == ["yes"]


def test_tables_are_read_with_their_own_column_names(own, gated, tmp_path):
    project, path = own(items=()), tmp_path / "pairs.csv"
    path.write_text("Premise;Second;Label\nIt rains.;It is wet.;Yes\n")
    for kind in ("items", "gold"):
        gated("import", project.path, kind, path, "--column", "text=Premise")
    [label] = table(project, "labels")
    assert (label["text"], label["second"], label["labels"]) == ("It rains.", "It is wet.", ["yes"])


def test_a_number_can_stand_for_a_label(own):
    assert own().config.template.parse_gold(PAIR | {"label": 1})["labels"] == ["1"]


def test_a_highlight_without_a_place_is_refused(make_project):
    with pytest.raises(InputError, match="subject's offset"):
        make_project([{"text": "a b", "subject": {}}], "base", "choices")


def test_a_row_without_the_second_text_is_refused(own):
    with pytest.raises(InputError, match="line 1: it has no `second`"):
        own(items=[{"text": "Alone."}])


@pytest.mark.parametrize("name", ["label-studio", "csv", "jsonl"])
def test_exported_labels_come_back_as_gold(make_project, gated, tmp_path, name):
    project = make_project([MARKED, {"id": "m2", "text": "No terms."}], "base", "choices", votes=1, shuffle=False)
    for answer in (["treats", "prevents"], []):
        Knowing(project).vote("a", answer)
    path = tmp_path / f"labels.{name.replace('label-studio', 'json')}"
    gated("export", project.path, "labels", "-o", path, "--format", name)
    gated("import", project.path, "gold", path, "--replace")
    first, second = table(project, "gold")
    assert (first["labels"], first["subject"]["start"], second["labels"]) == (["treats", "prevents"], 14, [])


@pytest.mark.parametrize("begin", [23, 22, 4])
def test_a_crowdtruth_unit_is_placed_by_characters_or_by_words(make_project, begin):
    unit = {"_unit_id": 7, "_ip": "x", "sentence": "PAIN came, and ASPIRIN PAIN eased", "term1": "pain", "b1": begin}
    [row] = table(make_project([unit | {"term2": "ASPIRIN"}], "base", "choices"), "unresolved")
    assert (row["id"], row["subject"]["start"], row["object"]["start"]) == (7, 23, 15)
    assert "_ip" not in row


def test_a_crowdflower_report_gives_each_unit_once_with_its_terms_apart(make_project, gated, tmp_path):
    project, path = make_project(0, "base", "choices"), tmp_path / "report.csv"
    rows = (f"7,{judgement},IRON LOSS needs IRON,IRON LOSS,0,IRON,0\n" for judgement in (101, 102))
    path.write_text("_unit_id,_id,sentence,term1,b1,term2,b2\n" + "".join(rows))
    gated("import", project.path, "items", path)
    assert [(row["id"], row["object"]["start"]) for row in table(project, "unresolved")] == [("7", 16)]


def test_check_warns_when_gold_has_highlights_and_the_items_have_none(make_project, gated, tmp_path):
    project = make_project(0, None, "choices")
    gated("import", project.path, "items", write_jsonl(tmp_path / "plain.jsonl", [{"text": "No terms."}]))
    assert "subject" in gated("check", project.path).output
    assert json.loads(gated("status", project.path, "--json").stdout)["items"]["open"] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('labels = [{name = "a"}, {name = "a"}]', "two labels are called a"),
        ('labels = [{name = "a", excludes = ["b"]}]', "a excludes b"),
        ('labels = [{name = "a"}]\ntexts = {premise = ""}', "must be called text"),
        ('labels = [{name = "a"}]\ntexts = {text = "", subject = ""}', "can be called subject"),
        ('labels = [{name = "a"}]\nquestion = "{subject}?"', "highlights = true"),
    ],
)
def test_a_set_that_cannot_work_is_refused_with_the_cause(own, text, message):
    with pytest.raises(InputError, match=message):
        own(text)
