"""What is measured of a project that was made from a config, and what can be done with its exports."""

import json

import pytest
from PIL import Image
from support.crowd import write_jsonl

from gated import Project

XML = """<View><Image name="im" value="$image"/><Rating name="stars" toName="im"/>
<RectangleLabels name="box" toName="im"><Label value="cat"/></RectangleLabels></View>"""


def result(number, off):
    """Give one careful worker's answer. The first image has no box."""
    place = {"x": 12 * number + off / 2, "y": 10, "width": 10, "height": 30, "rectanglelabels": ["cat"]}
    box = {"from_name": "box", "to_name": "im", "type": "rectanglelabels", "value": place}
    stars = {"from_name": "stars", "to_name": "im", "type": "rating", "value": {"rating": 1 + number % 2 * 3 + off}}
    return [box | {"original_width": 20, "original_height": 10}] * bool(number) + [stars]


@pytest.fixture
def folder(gated, tmp_path):
    for number in range(6):
        Image.new("L", (20, 10), number).save(tmp_path / f"{number}.png")
    (tmp_path / "items.csv").write_text("id,image,n\n" + "".join(f"{n},{n}.png,{n}\n" for n in range(6)))
    (tmp_path / "config.xml").write_text(XML.replace("<Rating", '<Header value="$n"/><Rating'))
    gated("init", tmp_path / "p", "--config", tmp_path / "config.xml", "--preset", "base")
    gated("import", tmp_path / "p", "items", tmp_path / "items.csv")
    with Project.open(tmp_path / "p", durable=False) as project:
        for off, name in enumerate(("ann", "bob")):
            while (step := project.next_step(name)).id:
                value = None if step.kind == "page" else result(int(step.data["n"]), off)
                assert project.answer(name, step.id, value).accepted
    return tmp_path / "p"


def test_each_control_is_measured_by_its_own_distance_in_the_project_and_in_its_answers(folder, gated, tmp_path):
    gated("export", folder, "answers", "-o", answers := tmp_path / "answers.csv")
    ours, exported = (
        {one["question"]: one["agreement"]["krippendorff_alpha"] for one in report["questions"]}
        for report in (json.loads(gated("metrics", source, "--json").stdout) for source in (folder, answers))
    )
    assert ours["box"]["value"] > 0.85 and ours["stars"]["value"] > 0.6  # though no two answers are equal
    assert [one["value"] for one in exported.values()] == pytest.approx([ours[name]["value"] for name in exported])
    gated("aggregate", answers, "-o", merged := tmp_path / "merged.jsonl")
    assert len(merged.read_text().splitlines()) == 12
    gated("report", folder, "-o", report := tmp_path / "report.html")
    assert "The whole answer" in report.read_text() and "0.00 [" not in report.read_text()


def test_coco_has_the_size_of_an_image_with_no_box(folder, gated):
    coco = json.loads(gated("export", folder, "labels", "--format", "coco").stdout)
    assert [(one["width"], one["height"]) for one in coco["images"]] == [(20, 10)] * 6
    assert len(coco["annotations"]) == 5


def test_labels_in_a_table_come_back_as_gold_without_the_original_files(folder, gated, tmp_path):
    gated("export", folder, "labels", "-o", table := tmp_path / "labels.csv")
    for picture in tmp_path.glob("*.png"):
        picture.unlink()
    assert "the project now has 6" in gated("import", folder, "gold", table).output


def test_labels_are_scored_against_an_experts_results_by_control(folder, gated, tmp_path):
    truth = write_jsonl(tmp_path / "truth.jsonl", ({"id": n, "result": result(n, 0)} for n in range(6)))
    scores = json.loads(gated("metrics", folder, "--truth", truth, "--json").stdout)["expert"]
    graded = {one["question"]: one for one in scores["graded"]}
    assert graded["box"]["items"] == 6 and graded["box"]["mean_nearness"] > 0.9
    assert graded["stars"]["mean_absolute_error"] <= 1
