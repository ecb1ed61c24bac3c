"""Label Studio exports with any controls, and no config."""

import json
import random
from contextlib import suppress

import pytest
from label_studio_sdk.converter import Converter

from gated import AnswerError, InputError
from gi_plugins.votes import aggregate, metrics
from task_templates.config.task import ConfigTemplate, Settings
from tests.support.gallery import gallery

XML = """<View><Image name="image" value="$image"/>
<RectangleLabels name="box" toName="image"><Label value="car"/></RectangleLabels>
<Choices name="scene" toName="image"><Choice value="day"/><Choice value="night"/></Choices>
<Rating name="stars" toName="image"/><TextArea name="why" toName="image"/></View>"""


def entry(kind, name, **value):
    return {"from_name": name, "to_name": "image", "type": kind, "value": value}


def box(x):
    place = {"x": x, "y": 10, "width": 30, "height": 30, "rotation": 0, "rectanglelabels": ["car"]}
    return entry("rectanglelabels", "box", **place) | {"id": f"b{x}", "original_width": 640, "original_height": 480}


def task(number, results, data=None, **more):
    annotations = [
        {"id": 10 * number + n, "completed_by": n + 1, "result": result, "created_at": "2026-05-01T09:00:00Z"} | more
        for n, result in enumerate(results)
    ]
    return {"id": number, "data": data or {"image": f"{number}.png"}, "annotations": annotations}


def answer(x, scene, stars, why):
    values = entry("choices", "scene", choices=[scene]), entry("rating", "stars", rating=stars)
    return [box(x), *values, entry("textarea", "why", text=[why])]


MIXED = [
    task(1, [answer(10, "day", 2, "Bright"), answer(11, "day", 3, "Sun is up"), answer(12, "night", 4, "Dim")]),
    task(2, [answer(50, "night", 5, "Stars"), answer(50, "night", 5, "Moon"), answer(50, "night", 4, "Lamps")]),
]


@pytest.fixture
def merged(write, gated, tmp_path):
    def merged(*files):
        paths = [write(json.dumps(tasks), f"export{n}.json") for n, tasks in enumerate(files)]
        gated("aggregate", *paths, "--format", "label-studio", "-o", tmp_path / "merged.json")
        return json.loads((tmp_path / "merged.json").read_text())

    return merged


@pytest.mark.parametrize("form, name", [("JSON", "result.json"), ("JSON_MIN", "result.json"), ("CSV", "result.csv")])
def test_each_control_is_a_question_in_every_format(write, tmp_path, form, name):
    path = write(json.dumps(MIXED), "export.json")
    if form != "JSON":
        Converter(XML, None).convert(str(path), str(tmp_path / "out"), form, is_dir=False)
        path = tmp_path / "out" / name
    labels = {(row["item"], row["question"]): row["label"] for row in aggregate(path).iter_rows(named=True)}
    assert {key: label for key, label in labels.items() if key[1] != "box"} == {
        **{("1", "scene"): "day", ("2", "scene"): "night", ("1", "stars"): "3", ("2", "stars"): "5"}
    }
    assert [one["value"]["x"] for one in labels["1", "box"]] == [pytest.approx(11)]
    distances = {
        one["question"]: one["agreement"]["krippendorff_alpha"]["distance"] for one in metrics(path)["questions"]
    }
    assert distances == {"box": "overlap of matched regions", "scene": "nominal", "stars": "ordinal"}
    assert aggregate(path, columns={"label": "stars"})["label"].to_list() == ["3", "5"]


def test_a_control_named_label_keeps_its_rows_and_the_others_get_columns(write):
    results = [[entry("choices", "label", choices=["cat"]), entry("rating", "stars", rating=n)] for n in (2, 4)]
    path = write(json.dumps([task(1, results)]), "export.json")
    assert aggregate(path).select("item", "label", "stars").rows() == [("1", "cat", "3")]
    assert [one["kind"] for one in metrics(path)["questions"]] == ["single", "ordinal"]


def test_spans_are_measured_where_one_annotation_is_ground_truth(write):
    spans = [[entry("labels", "ner", start=0, end=3, labels=[name])] for name in ("PER", "LOC", "LOC")]
    tasks = [task(1, spans, {"text": "Ada left"})]
    tasks[0]["annotations"][0]["ground_truth"] = True
    path = write(json.dumps(tasks), "export.json")
    assert aggregate(path)["label"][0][0]["label"] == "PER"
    assert metrics(path)["questions"][0]["votes"] == 3


def test_the_command_measures_each_control_and_a_model_among_the_annotators(write, gated):
    report = json.loads(gated("metrics", write(json.dumps(MIXED), "export.json"), "--model", "3", "--json").stdout)
    assert [one["question"] for one in report["questions"]] == ["box", "scene", "stars"]
    assert [one["question"] for one in report["alt_test"]] == ["box", "scene", "stars"]


def test_the_same_tasks_come_back_with_one_annotation(merged):
    skipped, known = task(3, [[]], was_cancelled=True), task(4, [answer(5, "day", 1, "Noon")], ground_truth=True)
    known["annotations"] += task(5, [[], answer(60, "night", 5, "No"), answer(60, "night", 5, "No")])["annotations"][1:]
    tasks = merged([*MIXED, skipped, known, task(6, [])])
    assert [(one["id"], len(one["annotations"])) for one in tasks] == [(1, 1), (2, 1), (3, 0), (4, 1), (6, 0)]
    values = {one["from_name"]: one["value"] for one in tasks[0]["annotations"][0]["result"]}
    assert (values["scene"], values["stars"]) == ({"choices": ["day"]}, {"rating": 3})
    assert values["why"] == {"text": ["Bright", "Dim", "Sun is up"]}
    (truth,) = tasks[3]["annotations"]
    assert truth["ground_truth"] and entry("rating", "stars", rating=1) in truth["result"]


def test_one_export_for_each_annotator_is_joined_by_content(merged):
    files = [[task(n + 1, [answer(10, "day", stars, "Sun")], {"image": "a.png"})] for n, stars in enumerate([1, 3, 5])]
    ((annotation,),) = (one["annotations"] for one in merged(*files))
    assert entry("rating", "stars", rating=3) in annotation["result"]


def test_gold_and_truth_may_be_a_table_or_an_export(write):
    path = write(json.dumps(MIXED), "export.json")
    assert aggregate(path, gold=write("item,question,label\n1,stars,1\n")).filter(question="stars")["label"][0] == "1"
    truth = write(json.dumps([task(9, [answer(11, "day", 4, "Yes")], {"image": "1.png"})]), "truth.json")
    scores = {one["question"]: one for one in metrics(path, expert=truth)["expert"]["graded"]}
    assert (scores["box"]["mean_nearness"], scores["stars"]["mean_absolute_error"]) == (pytest.approx(1), 1)


@pytest.mark.parametrize(
    "part, message",
    [
        (entry("chatmessage", "talk", chatmessage={}), r"The control 'talk' \(chatmessage\) cannot be merged"),
        (entry("rating", "stars", rating="many"), r"The control 'stars' \(rating\) cannot be merged"),
        (entry("rectanglelabels", "box", x=1, rectanglelabels=["car"]), "task 1: .*Mend or delete"),
        ({"from_name": "stars", "type": "rating", "value": 3}, "not a task as Label Studio exports it"),
    ],
)
def test_what_cannot_be_merged_is_refused_by_name(write, part, message):
    with pytest.raises(InputError, match=message):
        aggregate(write(json.dumps([task(1, [[part], [part]])]), "export.json"))


@pytest.mark.parametrize("name", sorted(gallery()))
def test_every_template_of_the_gallery_merges_without_its_config(merged, write, name):
    template, rng = ConfigTemplate(Settings(), ConfigTemplate.starter_files_for(gallery()[name])), random.Random(1)
    shape, names, record = template.shape, template.stages[0].names, next(iter(template.placeholders()))
    data, rights = template.variables.picked(record), []
    while len(rights) < 3:
        with suppress(AnswerError):
            rights += filter(None, [shape.clean(shape.guess(rng, names, data), names, data)])
    tasks = [task(n + 1, [right] * 3, data) for n, right in enumerate(rights)]
    tasks[0]["annotations"][2]["result"] = rights[1]
    for right, one in zip(rights, merged(tasks), strict=True):
        result = one["annotations"][0]["result"]
        assert result
        if shape.has_right_answer and one["id"] > 1:
            scored = [part for control in shape.controls for part in result if control.owns(part)]
            assert shape.agree(shape.clean(scored, names, data), right)
    assert metrics(write(json.dumps(tasks), "again.json"))["questions"]
