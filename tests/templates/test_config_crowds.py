"""Projects from Label Studio's own configs, driven through `Project`."""

import io
import json
import random
from types import SimpleNamespace

import pytest
from label_studio_sdk.label_interface import LabelInterface
from support.gallery import gallery
from support.servers import mirrored

from gated import Project, check_control, check_template, export
from gated.cli.demo import make_demo
from gated.conformance.templates import make_up_gold
from gated.services.questions import ItemView
from gated.simulation.crowds import Crowd
from gated.simulation.scoring import tally
from gated.simulation.working import Background, Shift
from gated.studio.mirror import mirror
from task_templates.config import parsing
from task_templates.config.composite import Composite
from task_templates.config.parsing import parse
from task_templates.config.placeholders import placeholder
from task_templates.config.task import ConfigTemplate, Settings
from task_templates.tags.rating import Rating

NUMBER = '<View><Text name="t" value="$text"/><Number name="n" toName="t" min="0" max="100"/></View>'


@pytest.fixture
def from_config(make_project, tmp_path):
    def make(xml, items, preset="adaptive", **settings):
        (file := tmp_path / "mine.xml").write_text(xml, "utf-8")
        records = [placeholder(parse(xml), number) for number in range(items)]
        return make_project(records, preset, "config", str(file), **settings)

    return make


def question(project, worker):
    while (step := project.next_step(worker)).kind == "page":
        project.answer(worker, step.id, None)
    return step


def labels(project):
    export(project, "labels", file := io.StringIO(), "jsonl")
    return [*map(json.loads, file.getvalue().splitlines())]


def test_every_community_config_conforms():
    assert len(gallery()) == 63
    for name, xml in gallery().items():
        template = ConfigTemplate(Settings(), ConfigTemplate.starter_files_for(xml, name))
        record, stage = template.parse(placeholder(template.shape.root, 1)), template.stages[0]
        check_control(stage.shape, template.view(record, stage), stage.options)
        theirs = LabelInterface(xml)
        assert {one.value_name for one in theirs.objects if one.value_is_variable} <= set(template.columns), name


@pytest.mark.parametrize("name", ["image-captioning", "serp-ranking"])
def test_a_config_goes_through_a_study_and_all_that_reads_it(name, tmp_path):
    (file := tmp_path / "mine.xml").write_text(gallery()[name], "utf-8")
    check_template("config", str(file))


@pytest.mark.parametrize(
    "name",
    [
        *("two-level-sentiment-analysis-of-x-twitter-posts", "taxonomy", "human-feedback-collection"),
        *("response-grading", "number", "pdf-classification", "visual-ranker", "automatic-speech-recognition"),
        *("sound-event-detection", "object-detection-with-bounding-boxes", "relation-extraction"),
    ],
)
def test_a_crowd_with_guessers_ends_with_right_labels(name, from_config, clock):
    project = from_config(gallery().get(name, NUMBER), 40)
    template = project.config.template
    make_up_gold(project, [template.parse(placeholder(template.shape.root, -number)) for number in range(1, 41)])
    shift = Shift(project, clock, Crowd(shares={"careful": 2, "spammer": 1}, at_once=6), 1 + len(name) % 3, [])
    shift.run(Background(project).after)
    counts = tally(shift)
    assert counts["settled"] >= 34 and counts["right"] >= 0.87 * counts["settled"], counts
    assert counts["stopped/careful"] <= 1 and counts["came/spammer"] >= 2, counts


def test_the_base_preset_runs_with_no_gold_and_keeps_every_rationale(make_project):
    item = {"id": "q1", "prompt": "2 + 2?", "first": "4", "second": "5"}
    project = make_project([item], "base", "config", "preference")
    choice = {"from_name": "better", "to_name": "better", "type": "pairwise", "value": {"selected": "left"}}
    reasons = {
        worker: {"from_name": "rationale", "to_name": "prompt", "type": "textarea", "value": {"text": [words]}}
        for worker, words in (("ann", "It is right."), ("bob", "Five is too many."))
    }
    for worker, reason in reasons.items():
        step = question(project, worker)
        assert step.data | {"id": "q1"} == item
        assert project.answer(worker, step.id, [choice]).explanation == "Say in a few words why it is better."
        assert project.answer(worker, step.id, [reason | {"id": "x", "origin": "manual"}, choice]).accepted
    (label,) = labels(project)
    assert label["result"] in ([choice, reason] for reason in reasons.values())
    export(project, "answers", file := io.StringIO(), "jsonl")
    assert "It is right." in file.getvalue() and "Five is too many." in file.getvalue()


def test_with_nothing_to_score_others_check_and_a_rejected_answer_is_written_again(from_config):
    project = from_config(gallery()["text-summarization"], 1, "base")

    def summary(words):
        return [{"from_name": "answer", "to_name": "text", "type": "textarea", "value": {"text": [words]}}]

    for writer, words, verdict in (("ann", "asdf", "off_topic"), ("bob", "A short account.", "fits")):
        assert project.answer(writer, question(project, writer).id, summary(words)).accepted
        assert question(project, writer).kind != "question"  # nobody checks their own
        for reviewer in (f"{writer}1", f"{writer}2"):
            step = question(project, reviewer)
            assert words in step.data["written"] and step.options == ["fits", "off_topic"]
            assert project.answer(reviewer, step.id, [verdict]).accepted
    assert [(one["source_id"], one["result"]) for one in labels(project)] == [("sample-0", summary("A short account."))]


@pytest.mark.parametrize("name", ["tabular-data", "optical-character-recognition", "text-summarization"])
def test_answers_reach_label_studio_under_the_projects_own_config(name, from_config, clock, studio):
    project = from_config(gallery()[name], 2, "base")
    Shift(project, clock, Crowd(shares={"careful": 1}, at_once=1), 1, []).run()
    mirror(project, studio)
    with project.read() as tx:
        given = [vote.value for task in tx.tasks.of_stage("result") for vote in tx.votes.of_task(task.id)]
    copied = [one["result"] for task in mirrored(studio, project) for one in task["annotations"]]
    assert given and all(answer in copied for answer in given)


def test_a_plugins_control_runs_its_own_tag(monkeypatch):
    class Thumbs(Rating):
        tags = ("Thumbs",)

    monkeypatch.setattr(parsing, "load_all", lambda kind: [SimpleNamespace(control=Thumbs)])
    parsing.installed_controls.cache_clear()
    try:
        shape = Composite('<View><Text name="t" value="$text"/><Thumbs name="up" toName="t"/></View>')
    finally:
        parsing.installed_controls.cache_clear()
    assert shape.guess(random.Random(0), [], {})[0]["type"] == "thumbs"
    check_control(shape, {"text": "A fine soup."})


def test_a_variable_named_html_is_text_in_the_console(from_config):
    template = from_config(gallery()["html-entity-recognition"], 0).config.template
    assert "<script" not in ItemView(template, {"html": "<script>alert(1)</script>"}).html


def test_the_boxes_demo_has_work_done_on_pictures_that_all_differ(tmp_path):
    make_demo(tmp_path, "config", None, "boxes")
    with Project.open(tmp_path) as project:
        done = labels(project)
    assert done and len({one["image"] for one in done}) == len(done)
    assert all(one["settled_by"] != "gold" for one in done)
