"""Every page works for every template, empty and full, and so do editing gold and adjudicating."""

import json

import pytest
from support.console import crawl
from support.crowd import table

from gated import create_project, installed, results
from gated.cli.demo import make_demo
from gated.services.questions import ItemView
from gated.store.gold_entries import GoldEntryQueries


def as_typed(question, answer):
    return json.dumps(question.result(answer))


def choosing(question, name):
    shape = question.stage.shape
    return shape.clean(shape.from_cell(name, question.options, question.data), question.stage.names, question.data)


@pytest.fixture(scope="module", params=installed("templates"))
def template(request):
    return request.param


@pytest.fixture(scope="module")
def demo(template, tmp_path_factory):
    make_demo(folder := tmp_path_factory.mktemp("demo"), template, None, None)
    return folder


@pytest.fixture
def manager(demo, manage):
    return manage(demo)


def test_every_page_of_an_empty_project(template, tmp_path, manage):
    create_project(tmp_path, template)
    assert len(crawl(manage(tmp_path))) >= 17


def test_every_page_of_the_demo(manager):
    assert len(crawl(manager)) >= 20
    assert "<b>simulated</b>" in manager.get("overview")
    for page in ("settings", "labels"):
        before = {path: path.read_text() for path in manager.project.path.glob("*.*")}
        manager.post(page, manager.form(page))
        assert {path: path.read_text() for path in before} == before


def test_the_example_file_can_be_uploaded(template, tmp_path, manage):
    create_project(tmp_path, template)
    manager = manage(tmp_path)
    assert "5 usable rows" in manager.upload("example.csv", manager.get("corpus/example"))


def test_gold_is_mended_and_written(manager):
    project, template = manager.project, manager.project.config.template
    with project.read() as tx:
        entry = next(one for one in GoldEntryQueries(tx).all()[::-1] if ItemView(template, one.record).known)
    question = ItemView(template, entry.record)
    labels = question.stage.shape.labels(question.known)
    others = [option.name for option in question.options if {option.name} != labels]
    changed = [] if question.stage.shape.allow_none else choosing(question, others[0])
    form = manager.form(f"gold/{entry.id}")
    manager.post(f"gold/{entry.id}", form, result=as_typed(question, changed))
    with project.read() as tx:
        assert ItemView(template, GoldEntryQueries(tx).get(entry.id).record).known == changed

    wording = {name: text for name, text in form.items() if name.startswith("field.")}
    text = "text" if "field.text" in wording else "prompt"
    shown = manager.post("gold/new", wording | {f"field.{text}": wording[f"field.{text}"] + " Indeed."})
    manager.post("gold/new", manager.fields(shown), result=as_typed(question, question.known))
    with project.read() as tx:
        written = GoldEntryQueries(tx).all()[0]
        assert written.record[text].endswith("Indeed.") and ItemView(template, written.record).known == question.known
        assert any(written.id in tx.gold.pool(stage) for stage in tx.config.stages)


def test_an_item_is_adjudicated(manager):
    project, template = manager.project, manager.project.config.template
    with project.read() as tx:
        result = [one for one in results(tx) if one.fields.get("votes")][-1]
    question = ItemView(template, result.record)
    name = question.options[0].name
    answer = [{"start": 0, "end": 1, "label": name}] if question.stage.shape.has_regions else choosing(question, name)
    manager.post(f"adjudication/{result.item}", result=as_typed(question, answer))
    (label,) = [one for one in table(project, "labels") if one["settled_by"] == "manager"]
    assert label["id"] == result.record["id"] and ItemView(template, label).known == answer
