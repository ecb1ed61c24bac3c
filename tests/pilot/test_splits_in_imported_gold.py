"""No import makes gold of an answer on which the experts in a file differ, or does so without a word."""

import json

import pytest
from support.crowd import table, write_jsonl

from gated import Project

CONFIG = """<View><Text name="t" value="$text"/>
<Choices name="c" toName="t"><Choice value="good"/><Choice value="bad"/></Choices>
<Rating name="r" toName="t"/></View>"""


def chose(name=None, stars=None):
    values = [("c", "choices", name and [name]), ("r", "rating", stars)]
    return [{"from_name": n, "to_name": "t", "type": kind, "value": {kind: v}} for n, kind, v in values if v]


def export(path, **tasks):
    rows = [
        {"id": n, "data": {"text": text}, "annotations": [{"completed_by": k, "result": r} for k, r in enumerate(own)]}
        for n, (text, own) in enumerate(tasks.items(), 1)
    ]
    path.write_text(json.dumps(rows))
    return path


def gold(folder):
    with Project.open(folder) as project:
        return {row["text"] for row in table(project, "gold")}


@pytest.fixture(params=["choices", "config"])
def study(request, gated, tmp_path):
    (tmp_path / "c.xml").write_text(CONFIG)
    kind = {"choices": ("--labels", "good,bad"), "config": ("--config", tmp_path / "c.xml")}[request.param]
    gated("init", tmp_path / "study", *kind)
    return tmp_path / "study"


@pytest.mark.parametrize("third", [chose("bad"), chose(), chose("unheard of")])
def test_two_against_one_is_left_out_and_counted(study, gated, tmp_path, third):
    file = export(tmp_path / "e.json", Agreed=[chose("good")] * 3, Split=[chose("good"), chose("good"), third])
    assert "disagree" in gated("import", study, "gold", file).output
    assert gold(study) == {"Agreed"}


def test_a_split_that_was_aggregated_is_left_out_too(study, gated, tmp_path):
    file = export(tmp_path / "e.json", Agreed=[chose("bad")] * 3, Split=[chose("good"), chose("good"), chose("bad")])
    gated("aggregate", file, "--format", "label-studio", "-o", tmp_path / "merged.json")
    assert "1 rows have one answer that was merged" in gated("import", study, "gold", tmp_path / "merged.json").output
    assert gold(study) == {"Agreed"}
    assert "Imported 2 items" in gated("import", study, "items", tmp_path / "merged.json").output


def test_ratings_must_all_be_near_each_other_and_a_merge_is_told_of(gated, tmp_path):
    (tmp_path / "c.xml").write_text(CONFIG)
    gated("init", tmp_path / "study", "--config", tmp_path / "c.xml")
    ratings = {"Same": (4, 4, 4), "Near": (4, 4, 5), "Spread": (3, 4, 5)}
    file = export(tmp_path / "e.json", **{text: [chose("good", n) for n in own] for text, own in ratings.items()})
    said = gated("import", tmp_path / "study", "gold", file).output
    assert "1 tasks have annotations that differ by less" in said
    assert "1 tasks have annotations that disagree" in said
    assert gold(tmp_path / "study") == {"Same", "Near"}


def test_labels_that_votes_settled_are_said_to_be_so(gated, tmp_path):
    gated("init", tmp_path / "study", "--labels", "good,bad")
    rows = [{"text": by, "labels": ["good"], "settled_by": by} for by in ("votes", "expert")]
    said = gated("import", tmp_path / "study", "gold", write_jsonl(tmp_path / "labels.jsonl", rows)).output
    assert "1 rows got their answer by a vote" in said
