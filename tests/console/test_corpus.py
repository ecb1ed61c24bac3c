"""A preview says what Import will do to that very file, and one item can be mended or removed."""

import html
import json
import re
import time

import pytest
from support.crowd import Annotator, item, table

from gated.services import runs, uploads
from gated.services.actors import MANAGER
from gated.services.status import status

SHEET = "text\n<e1>Ada</e1> was born in <e2>London</e2>.\n<e1>Bo</e1> saw <e2>Oslo</e2>.\n"
WIDER = SHEET.replace("text\n", "text,source\n").replace(".\n", ".,news\n")


def imported(manager, page, **changes):
    """Press Import on a preview, and give the corpus page once the import has ended."""
    manager.post("corpus/import", manager.fields(page) | changes)
    assert not runs.wait(manager.project, runs.latest(manager.project, "import"), 120).error
    return manager.get("corpus")


def texts(project):
    return [row["text"] for row in table(project, "unresolved")]


@pytest.fixture
def manager(make_project, manage):
    return manage(make_project(0, "base", votes=1))


def test_the_same_sheet_with_one_more_column_adds_the_column_and_no_items(manager):
    imported(manager, manager.upload("a.csv", SHEET))
    page = manager.upload("a.csv", WIDER)
    assert "Import will add 0 items; 2 are there already; 2 of those will gain new fields." in page
    assert "Imported 0 items; 2 were there already; 2 of those gained new fields." in imported(manager, page)
    assert [row["source"] for row in table(manager.project, "unresolved")] == ["news", "news"]


def test_each_tab_imports_its_own_file_and_back_finds_a_page(manager):
    first, address = manager.upload("a.csv", SHEET), manager.at
    second = manager.upload("b.csv", SHEET.replace("Bo", "Cy"))
    imported(manager, first)
    assert "Bo saw Oslo." in texts(manager.project)
    assert "no longer waits" in manager.get(address)
    assert "Nothing was imported" in manager.post("corpus/import", manager.fields(first), 422)
    fresh = manager.post("corpus/import", manager.fields(second), 422)  # it promised two new items
    assert "Import will add 1 items; 1 are there already" in fresh
    assert len(texts(manager.project)) == 2


def test_ticking_replace_is_previewed_before_anything_is_removed(manager):
    imported(manager, manager.upload("a.csv", SHEET))
    form = manager.fields(manager.upload("b.csv", "text\n<e1>Cy</e1> left <e2>Rome</e2>.\n")) | {"replace": "true"}
    page = manager.post("corpus/import", form, 422)
    assert "2 earlier items will be removed" in page and len(texts(manager.project)) == 2
    imported(manager, page)
    assert texts(manager.project) == ["Cy left Rome."]


@pytest.mark.parametrize("quick_bytes", [10**6, 0])
def test_a_repeated_id_is_an_error_in_the_preview_however_late(manager, monkeypatch, quick_bytes):
    monkeypatch.setattr(uploads, "QUICK_BYTES", quick_bytes)
    rows = [*map(item, range(2_100)), item(5_000) | {"id": "s7"}]
    page, end = manager.upload("a.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows)), time.time() + 120
    while "being checked" in page and time.time() < end:
        time.sleep(0.2)
        page = manager.get(manager.at)
    assert "<li>a.jsonl, line 2101: an earlier row has the id" in page
    assert "disabled>Import" in page and 'name="column.text"' in page


def test_a_large_file_gets_the_same_plan_from_another_process(manager, monkeypatch):
    path = uploads.find(manager.project, manager.fields(manager.upload("a.csv", SHEET))["upload"])
    upload = uploads.Upload(manager.project, path, "items", {}, False)
    quick, end = upload.plan(actor=MANAGER), time.time() + 120
    monkeypatch.setattr(uploads, "QUICK_BYTES", 0)
    while not upload.plan(actor=MANAGER) and time.time() < end:
        time.sleep(0.2)
    assert upload.plan(actor=MANAGER) == quick


def test_column_names_are_typed_once(manager):
    page = manager.upload("a.csv", SHEET.replace("text", "Words"))
    page = manager.post("corpus/import", manager.fields(page) | {"column.text": "Words", "only": "preview"})
    assert "Import will add 2 items" in page
    assert "Import will add 2 items" in manager.upload("mended.csv", SHEET.replace("text", "Words"))
    assert "Import will add 2 items" in manager.upload("usual.csv", SHEET)


def test_gold_whose_answer_would_change_is_shown_before_and_counted_after(manager):
    sheet = "text,relations\n<e1>Ada</e1> saw <e2>Rome</e2>.,{}\n"
    imported(manager, manager.upload("a.csv", sheet.format("travel"), "gold"))
    before = (manager.project.path / "gold.jsonl").read_bytes()
    page = manager.upload("a.csv", sheet.format("lived_in"), "gold")
    assert "1 answer will change" in page and "Answers that will change" in page
    assert (manager.project.path / "gold.jsonl").read_bytes() == before
    assert "1 answer changed" in imported(manager, page)


def test_messages_name_no_option_and_no_path(make_project, manage):
    manager = manage(make_project(1))
    (error,) = re.findall(
        r"<li>(The project has another.*?)</li>", manager.upload("a.jsonl", json.dumps(item(5) | {"id": "s0"}))
    )
    assert "choose to replace" in html.unescape(error) and "--" not in error


@pytest.mark.parametrize("answered", [0, 1])
def test_a_mended_item_keeps_its_id_and_fields_and_is_labelled_afresh(make_project, manage, answered):
    manager = manage(project := make_project([item(0) | {"source": "news"}], "base", votes=1))
    if answered:
        Annotator(project, "a").run()
    form = manager.form("corpus/1")
    assert "Nothing was changed" in manager.post("corpus/1", form)
    assert "cannot be read" in manager.post("corpus/1", {"field.text": "Nothing is marked."}, 422)
    assert "is mended" in manager.post("corpus/1", {"field.text": "<e1>Cy</e1> was born in <e2>Rome</e2>."})
    (row,) = table(project, "unresolved")
    assert (row["id"], row["text"], row["source"], row["votes"]) == ("s0", "Cy was born in Rome.", "news", 0)
    assert not table(project, "labels") and len(table(project, "answers")) == answered
    assert project.next_step("b").text == "Cy was born in Rome."
    assert "mended or removed" in manager.post("corpus/1", form, 422)


def test_a_removed_item_is_neither_asked_nor_exported_and_its_pay_stays(make_project, manage):
    manager = manage(project := make_project(4, "base", votes=1, shuffle=False))
    worker = Annotator(project, "a")
    held = worker.work(1)
    earned = table(project, "payments")
    for number in (1, 2, 3):  # answered, on the worker's screen, and never shown
        assert "The item is removed" in manager.post(f"corpus/{number}/remove")
    assert table(project, "payments") == earned
    worker.do(held)
    worker.run()
    assert [row["id"] for row in table(project, "labels")] == ["s3"] and not texts(project)
    assert status(project)["items"] == {"total": 1, "settled": 1, "open": 0, "unresolved": 0}
    assert "1 item so far" in manager.get("corpus")
