"""Adopting a project from a real Label Studio, writing its labels back, and converting them."""

import io
import json
import wave
import zipfile

import httpx
import numpy as np
import pytest
from label_studio_sdk.converter.brush import mask2rle
from PIL import Image

from gated import Project

XML = """<View><Image name="image" value="$image"/>
<RectangleLabels name="box" toName="image"><Label value="car"/><Label value="bus"/></RectangleLabels>
<Choices name="scene" toName="image"><Choice value="day"/><Choice value="night"/></Choices></View>"""


def result(x, scene="day", label="car"):
    value = {"x": x, "y": 10, "width": 20, "height": 50, "rotation": 0, "rectanglelabels": [label]}
    return [
        {"id": "a", "from_name": "box", "to_name": "image", "type": "rectanglelabels", "value": value},
        {"from_name": "scene", "to_name": "image", "type": "choices", "value": {"choices": [scene]}},
    ]


def picture(shade):
    Image.new("RGB", (200, 100), (shade, 0, 0)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def rows(gated, folder, table):
    return [json.loads(line) for line in gated("export", folder, table).stdout.splitlines()]


@pytest.fixture
def api(studio, monkeypatch):
    for name, value in studio.environment().items():
        monkeypatch.setenv(name, value)
    headers = {"Authorization": f"Token {studio.token}"}
    with httpx.Client(base_url=f"{studio.url}/api/", headers=headers, timeout=60, trust_env=False) as client:
        yield lambda method, path, **more: client.request(method, path, **more).raise_for_status().json()


def test_a_project_is_adopted_unchanged_and_gets_its_labels_back(api, gated, tmp_path):
    made = {"title": "Streets", "label_config": XML, "expert_instruction": "<p>Box <b>every</b> car.</p>"}
    number, folder = api("POST", "projects/", json=made)["id"], tmp_path / "streets"
    for shade in range(3):
        api("POST", f"projects/{number}/import", files={"file": ("street.png", picture(shade))})

    def tasks():
        found = api("GET", "tasks/", params={"project": number, "fields": "all"})["tasks"]
        return sorted(found, key=lambda task: task["id"])

    voted, known, _ = (task["id"] for task in tasks())
    names = [f"{name}{number}@example.test" for name in ("ann", "bo")]
    ann, bo = (api("POST", "users/", json={"email": name, "username": name})["id"] for name in names)
    for task, by, given, more in [
        (voted, ann, result(10), {}),
        (voted, bo, result(11), {}),
        (known, ann, result(40, "night"), {"ground_truth": True}),
        (known, bo, [], {"was_cancelled": True}),
        (known, bo, result(40, label="tram"), {}),
    ]:
        api("POST", f"tasks/{task}/annotations/", json={"result": given, "completed_by": by} | more)
    api("POST", "predictions/", json={"task": known, "result": result(41), "score": 0.8, "model_version": "detector"})
    before = tasks()

    said = gated("init", folder, "--from-studio", number, "--preset", "base", "--set", "votes=2").output
    assert "1 annotations that do not fit the config" in said and "detector" in said
    assert tasks() == before
    with Project.open(folder) as project:
        assert project.config.template.stages[0].guidance == "Box **every** car."
    assert [gold["id"] for gold in rows(gated, folder, "gold")] == [known]
    assert sorted((one["item"], one["worker"]) for one in rows(gated, folder, "answers")) == [
        (str(voted), name) for name in names
    ]

    assert "Added 2 labels" in gated("write-back", folder).output
    assert "2 were there already" in gated("write-back", folder).output
    *theirs, ours = sorted(tasks()[0]["annotations"], key=lambda one: one["id"])
    assert [one["result"] for one in theirs] == [result(10), result(11)]
    assert ours["result"][0]["value"]["x"] == pytest.approx(10.5, abs=0.5)

    gated("export", folder, "labels", "--format", "label-studio", "-o", tmp_path / "labels.json")
    again = api("POST", "projects/", json=made)["id"]
    loaded = api("POST", f"projects/{again}/import", json=json.loads((tmp_path / "labels.json").read_text()))
    assert (loaded["task_count"], loaded["annotation_count"]) == (2, 2)


def test_a_project_that_cannot_be_adopted_leaves_nothing(api, gated, tmp_path):
    assert "has no project 9999" in gated("init", tmp_path / "new", "--from-studio", 9999, fails=True).output
    number = api("POST", "projects/", json={"title": "Lost", "label_config": XML})["id"]
    api("POST", f"projects/{number}/import", json=[{"image": f"/data/upload/{number}/gone.png"}])
    assert "gone.png" in gated("init", tmp_path / "new", "--from-studio", number, fails=True).output
    assert not (tmp_path / "new").exists()


@pytest.fixture
def labelled(gated, tmp_path):
    """A project with two images of one name, and the votes of an export on them."""
    tasks = []
    for number, name in enumerate(("north/a.png", "south/a.png"), 1):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(picture(number))
        votes = [{"id": number, "completed_by": 1, "result": result(10 * number)}]
        tasks.append({"id": 70 + number, "data": {"image": name}, "annotations": votes})
    (tmp_path / "config.xml").write_text(XML)
    (tmp_path / "items.csv").write_text("id,image\nn,north/a.png\ns,south/a.png\n")
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    gated("init", tmp_path / "p", "--config", tmp_path / "config.xml", "--preset", "base", "--set", "votes=1")
    gated("import", tmp_path / "p", "items", tmp_path / "items.csv")
    gated("import", tmp_path / "p", "answers", tmp_path / "export.json")
    return tmp_path / "p"


def test_labels_come_out_through_label_studios_converter(labelled, gated, tmp_path):
    coco = json.loads(gated("export", labelled, "labels", "--format", "coco").stdout)
    assert [(one["file_name"], one["width"]) for one in coco["images"]] == [("north/a.png", 200), ("south/a.png", 200)]
    assert [one["bbox"] for one in coco["annotations"]] == [[20, 10, 40, 50], [40, 10, 40, 50]]
    assert {one["name"] for one in coco["categories"]} == {"car", "bus"}

    def archive(name):
        gated("export", labelled, "labels", "--format", name, "-o", tmp_path / "out.zip")
        with zipfile.ZipFile(tmp_path / "out.zip") as made:
            return {name: made.read(name) for name in made.namelist()}

    yolo = archive("yolo")
    assert yolo["images/a-2.png"] == picture(2)
    assert [*map(float, yolo["labels/a-2.txt"].split())] == pytest.approx([1, 0.3, 0.35, 0.2, 0.5])
    assert b"<xmin>40</xmin>" in archive("voc")["Annotations/a-2.xml"]
    assert b"images/a-2.png" in archive("coco-with-images")["result.json"]
    assert "Give --format one of" in gated("export", labelled, "labels", "--format", "conll2003", fails=True).output


def recording():
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    return file.getvalue()


MASK = {"format": "rle", "rle": mask2rle(np.pad(np.full((50, 100), 255, np.uint8), ((25, 25), (50, 50))))}


@pytest.mark.parametrize(
    "medium, item, control, value, formats",
    [
        ("Text", "Ada left", "Labels", {"start": 0, "end": 3, "labels": ["X"]}, {"conll2003": b"Ada -X- _ B-X"}),
        ("Audio", "a.wav", "TextArea", {"text": ["hello"]}, {"asr-manifest": b'"duration": 1.0', "json-min": b"hello"}),
        (
            *("Image", "a.png", "BrushLabels", MASK | {"brushlabels": ["X"]}),
            {"brush-to-png": b"X-0.png", "brush-to-numpy": b"X-0.npy", "brush-to-coco": b'"images/a.png"'},
        ),
    ],
)
def test_each_other_format_holds_the_label(gated, tmp_path, medium, item, control, value, formats):
    inner = '<Label value="X"/>' * control.endswith("Labels")
    xml = f'<View><{medium} name="m" value="$m"/><{control} name="c" toName="m">{inner}</{control}></View>'
    given = {"from_name": "c", "to_name": "m", "type": control.lower(), "value": value}
    given |= {"original_width": 200, "original_height": 100} if medium == "Image" else {}
    tasks = [{"id": 1, "data": {"m": item}, "annotations": [{"id": 1, "completed_by": 1, "result": [given]}]}]
    files = {"c.xml": xml.encode(), "t.json": json.dumps(tasks).encode(), "a.png": picture(1), "a.wav": recording()}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    gated("init", tmp_path / "p", "--config", tmp_path / "c.xml", "--preset", "base", "--set", "votes=1")
    for kind in ("items", "answers"):
        gated("import", tmp_path / "p", kind, tmp_path / "t.json")
    for name, wanted in formats.items():
        gated("export", tmp_path / "p", "labels", "--format", name, "-o", out := tmp_path / "out")
        made = out.read_bytes()
        if zipfile.is_zipfile(out):
            with zipfile.ZipFile(out) as archive:
                made = b"".join(member.encode() + archive.read(member) for member in archive.namelist())
        assert wanted in made and str(tmp_path.parent.parent).encode() not in made
