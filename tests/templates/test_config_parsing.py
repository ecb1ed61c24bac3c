"""Labelling configs that are refused, and items as files give them."""

import json

import pytest

from gated import InputError, Project
from task_templates.config.composite import Composite

TEXT = '<Text name="t" value="$text"/>'
CHOICES = '<Choices name="c" toName="t"><Choice value="A"/><Choice value="B"/></Choices>'


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('<Choices name="c" toName="t">', "line 4, column 3, inside the <Choices> of line 3: it is not well-formed"),
        ('<Repeater on="$parts"/>', "line 3, <Repeater>: this tag cannot be run"),
        ('<Rating toName="t"/>', "line 3, <Rating>: it needs a name"),
        ('<Rating name="t" toName="t"/>', "line 3, <Rating>: the name 't' is taken by the <Text> on line 2"),
        ('<Rating name="r" toName="u"/>', "line 3, <Rating>: its toName is 'u'"),
        ('<Rating name="r" toName="t" maxRating="many"/>', "line 3, <Rating>: its maxRating must be a number"),
        ('<Rating name="r" toName="t" perRegion="true"/>', "line 3, <Rating>: it is perRegion"),
        ('<Rating name="r" toName="t" perItem="true"/>', "line 3, <Rating>: perItem needs"),
        ('<Ranker name="r" toName="t"/>', "line 3, <Ranker>: it cannot be used on <Text>"),
        ('<Pairwise name="p" toName="t"/>', "line 3, <Pairwise>: its toName must name the two"),
        ('<Choices name="c" toName="t"/>', "line 3, <Choices>: it needs <Choice> tags"),
        ('<Taxonomy name="x" toName="t" apiUrl="$tree"/>', "line 3, <Taxonomy>"),
        ('<Number name="n" toName="t" min="3" max="1"/>', "line 3, <Number>"),
        (f'<View visibleWhen="choice-selected" whenTagName="d">{CHOICES}</View>', "line 3, <View>: its whenTagName"),
        (f'<Text name="u" value="$result"/>{CHOICES}', "line 3, <Text>: gold and labels use the field `result`"),
        ("", "line 1, <View>: there is no control"),
    ],
)
def test_a_faulty_config_is_refused_by_line_and_tag(gated, tmp_path, line, words):
    (file := tmp_path / "mine.xml").write_text(f"<View>\n{TEXT}\n{line}\n</View>")
    assert f"mine.xml, {words}" in gated("init", tmp_path / "new", "--config", file, fails=True).output
    assert not (tmp_path / "new").exists()


def test_entities_are_never_expanded():
    with pytest.raises(InputError, match="line 1, <!DOCTYPE>"):
        Composite(f'<!DOCTYPE View [<!ENTITY a "aaaa">]><View>{TEXT}{CHOICES}</View>')


@pytest.fixture
def init(gated, tmp_path):
    def make(inside, *options):
        (file := tmp_path / "mine.xml").write_text(f"<View>{inside}</View>")
        make.output = gated("init", tmp_path / "new", "--config", file, *options).output
        return tmp_path / "new"

    return make


def entry(name, kind, value):
    return {"from_name": name, "to_name": "t", "type": kind, "value": {kind: value}}


def gold_of(folder):
    return {one["id"]: one["result"] for one in map(json.loads, (folder / "gold.jsonl").read_text().splitlines())}


def test_a_new_project_says_that_it_lacks_gold(init):
    init(TEXT + CHOICES)
    assert "An item has: id, text." in init.output
    assert "has 0 gold" in init.output and "--preset base needs no gold" in init.output


def test_gold_comes_from_a_table_with_a_column_for_each_control(init, gated, tmp_path):
    folder = init(f'{TEXT}{CHOICES}<Rating name="stars" toName="t"/>')
    whole = json.dumps([entry("c", "choices", ["B"])]).replace('"', '""')
    (file := tmp_path / "gold.csv").write_text(f'id,text,c,stars,result\ng1,One,a,4,\ng2,Two,,,"{whole}"\n')
    gated("import", folder, "gold", file)
    assert gold_of(folder) == {
        "g1": [entry("c", "choices", ["A"]), entry("stars", "rating", 4)],
        "g2": [entry("c", "choices", ["B"])],
    }
    file.write_text("id,text,c,stars\ng3,Three,A,6\n")
    assert "line 2: “stars” is a whole number from 1 to 5" in gated("import", folder, "gold", file, fails=True).output


def test_gold_comes_from_ground_truth_or_from_annotations_that_agree(init, gated, tmp_path):
    def task(number, *annotations):
        listed = [{"result": [entry("c", "choices", [name])]} | more for name, more in annotations]
        return {"id": number, "data": {"text": f"Text {number}"}, "annotations": listed}

    tasks = [
        task(1, ("A", {}), ("B", {"ground_truth": True})),
        task(2, ("A", {}), ("A", {}), ("B", {"was_cancelled": True})),
        task(3, ("A", {}), ("B", {})),
        task(4),
    ]
    folder = init(TEXT + CHOICES)
    (file := tmp_path / "export.json").write_text(json.dumps(tasks))
    said = gated("import", folder, "gold", file).output
    assert "1 tasks have annotations that disagree" in said and "1 tasks have no annotation" in said
    assert gold_of(folder) == {1: [entry("c", "choices", ["B"])], 2: [entry("c", "choices", ["A"])]}
    assert "Imported 4 items" in gated("import", folder, "items", file).output


def test_workers_see_only_what_the_config_shows(init, gated, tmp_path):
    folder = init(
        '<Text name="t" value="$page.body"/><Choices name="c" toName="t" value="$options"/>', "--preset", "base"
    )
    page, options = '"{""body"": ""Hello"", ""truth"": ""A""}"', '"[{""value"": ""A""}]"'
    (file := tmp_path / "items.csv").write_text(f"id,page,options,source\n1,{page},{options},web\n")
    gated("import", folder, "items", file)
    with Project.open(folder) as project:
        step = project.next_step("ann")
        while step.kind == "page":
            project.answer("ann", step.id, None)
            step = project.next_step("ann")
    assert step.data == {"page": {"body": "Hello"}, "options": [{"value": "A"}]}
    file.write_text(f"id,page,options\n2,{page},A|B\n")
    assert "its `options` must be a list" in gated("import", folder, "items", file, fails=True).output


def test_near_enough_is_fitted_from_experts_and_a_setting_goes_first(init, gated, tmp_path):
    folder = init(f'{TEXT}<Number name="n" toName="t" min="0" max="100"/>')
    tasks = [
        {
            "data": {"text": f"Text {n}"},
            "annotations": [{"result": [entry("n", "number", x)]} for x in (at, at + n % 18)],
        }
        for n in range(40)
        for at in [n * 37 % 80]
    ]
    (file := tmp_path / "experts.json").write_text(json.dumps(tasks))

    def passes(off):
        with Project.open(folder) as project:
            shape = project.config.template.shape
            return shape.is_right([entry("n", "number", 50 + off)], [entry("n", "number", 50)], [])

    assert passes(10) and not passes(14)
    gated("import", folder, "gold", file)
    assert passes(14) and not passes(20)
    with (folder / "project.toml").open("a") as settings:
        settings.write("task.near_enough = {n = 0.98}\n")
    assert passes(2) and not passes(3)


def test_the_config_is_in_the_store_and_comes_back_from_a_backup(init, gated, tmp_path):
    folder = init(TEXT + CHOICES, "--preset", "base")
    xml = (folder / "config.xml").read_text()
    gated("backup", folder, "-o", tmp_path / "saved.zip")
    gated("restore", tmp_path / "saved.zip", tmp_path / "back")
    with Project.open(tmp_path / "back") as project:
        assert project.config.files["config.xml"] == (tmp_path / "back" / "config.xml").read_text() == xml
