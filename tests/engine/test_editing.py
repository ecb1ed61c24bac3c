"""Editing a project's files in the middle of a study applies safely, or is refused with the reason."""

import json

import pytest
from support.crowd import Annotator, in_batch, item, table, write_jsonl

from gated import ImportRequest, InputError, Project, import_files


def edit(project, name, old, new):
    file = project.path / name
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new), "utf-8")


def test_more_votes_reopen_items_for_every_process(make_project, clock):
    project = make_project(4, "base", votes=1)
    Annotator(project, "a").run()
    edit(project, "project.toml", "\nvotes = 1", "\nvotes = 2")
    Project.open(project.path, clock).close()
    assert table(project, "labels") == []
    Annotator(project, "b").run()
    assert [row["votes"] for row in table(project, "labels")] == [2] * 4


def test_fewer_votes_settle_items(make_project):
    project = make_project(4, "base", votes=3)
    Annotator(project, "a").work(2)
    edit(project, "project.toml", "\nvotes = 3", "\nvotes = 1")
    project.reload()
    assert len(table(project, "labels")) == 2
    Annotator(project, "a").run()
    assert len(table(project, "labels")) == 4


@pytest.mark.parametrize(
    ("name", "old", "new", "reason"),
    [
        ("project.toml", "# batches.size = 20", "batches.size = 10", "batches.size cannot change"),
        ("project.toml", '# pay.currency = "USD"', 'pay.currency = "GBP"', "Set it back to 'USD'"),
        ("project.toml", 'preset = "liu2016"', 'preset = "zhang2012"', "preset cannot change"),
        ("project.toml", "# gating.window = 10", "gating.windw = 5", "Did you mean window"),
        ("project.toml", "# gating.threshold = 0.8", "gating.threshold = 80", "gating.threshold"),
        ("project.toml", "# gold_injection.per_batch = 5", "gold_injection.per_batch = 20", "no room for work"),
        ("project.toml", "# shuffle = true", "shuffle = ", "not valid TOML"),
        ("labels.toml", '[[relations]]\nname = "travel"', '[[relations]]\nname = "wed"', "These are new: wed"),
        ("tutorial.toml", "<e1>Stefan Novak</e1>", "Stefan Novak", "page 'Birth and death', practice 2"),
        ("gold.jsonl", '["travel"]', '["trip"]', r"gold.jsonl, line \d+: 'trip' is not one of the labels"),
    ],
)
def test_an_unsafe_edit_is_refused_and_work_goes_on(make_project, name, old, new, reason):
    project = make_project(30)
    worker = Annotator(project, "w")
    step = worker.work(1)
    edit(project, name, old, new)
    with pytest.raises(InputError, match=reason):
        project.reload()
    assert worker.next() == step


def test_the_preset_can_change_before_anyone_works(make_project):
    project = make_project(3)
    edit(project, "project.toml", 'preset = "liu2016"', 'preset = "angeli2014"')
    project.reload()
    assert "gating" not in project.config.plugins
    assert project.config.project.votes == 5


def test_mending_a_gold_rescores_everyone(make_project):
    project = make_project(3)
    worker = Annotator(project, "w", lambda step: step.progress == "Question 1 of 5")
    worker.run(in_batch)
    mark = table(project, "gold-answers")[0]
    assert not mark["right"]
    file = project.path / "gold.jsonl"
    gold = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    write_jsonl(file, (row | {"relations": mark["value"]} if row["id"] == mark["gold"] else row for row in gold))
    project.reload()
    assert table(project, "workers")[0]["gold_right"] == 5


def test_an_item_that_is_also_gold_takes_its_answer_and_is_not_work(make_project, tmp_path):
    project = make_project(2, "base", votes=1)
    gold = write_jsonl(tmp_path / "gold.jsonl", [item(0) | {"relations": ["travel"]}])
    import_files(project, "gold", ImportRequest([gold]))
    worker = Annotator(project, "w")
    worker.run()
    assert [step.text for step in worker.steps] == [item(1)["text"]]
    assert [(row["relations"], row["settled_by"]) for row in table(project, "labels")] == [
        (["travel"], "gold"),
        (["place_of_birth"], "votes"),
    ]
    (project.path / "gold.jsonl").write_text("")
    project.reload()
    assert worker.next().text == item(0)["text"]
