"""An import of items is all or none, knows the items that the project has, and says what it does."""

import json
import os
import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.crowd import Annotator, item, table, write_jsonl

from gated import ImportRequest, StoreError, import_files
from gated.engine.items import Items
from gated.files import exact_json
from gated.services.importing import items as item_import
from gated.services.importing import preview


def unnamed(numbers, **fields):
    return [{name: value for name, value in item(n).items() if name != "id"} | fields for n in numbers]


@pytest.fixture
def small_commits(monkeypatch):
    monkeypatch.setattr(item_import, "CHUNK", 5)
    monkeypatch.setattr(item_import, "BYTES_WHEN_QUIET", 1)


def during_commit(monkeypatch, number, event):
    add, calls = Items.add, []

    def adding(self, items):
        calls.append(items)
        if len(calls) == number:
            event()
        return add(self, items)

    monkeypatch.setattr(Items, "add", adding)


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    ("commit", "ids", "words"), [(1, range(3), "Nothing was imported"), (2, range(10, 30), "the import will finish")]
)
def test_an_interrupted_import_is_all_or_none(
    make_project, gated, tmp_path, monkeypatch, small_commits, sign, commit, ids, words
):
    project, file = make_project(3), write_jsonl(tmp_path / "a.jsonl", map(item, range(10, 30)))
    during_commit(monkeypatch, commit, lambda: os.kill(os.getpid(), sign))
    assert words in gated("import", project.path, "items", file, "--replace", fails=commit == 1).output
    assert [row["id"] for row in table(project, "unresolved")] == [f"s{n}" for n in ids]


def test_a_store_that_fails_midway_is_told_as_it_is(make_project, gated, tmp_path, monkeypatch, small_commits):
    def fail():
        raise StoreError("The disk is full.")

    project, file = make_project(0), write_jsonl(tmp_path / "a.jsonl", unnamed(range(20)))
    during_commit(monkeypatch, 3, fail)
    assert "10 of the 20 new items are stored" in gated("import", project.path, "items", file, fails=True).output
    assert "Imported 10 items; 10 were there already." in gated("import", project.path, "items", file).output


def test_a_sheet_that_gains_ids_gives_them_to_its_items(make_project, gated, tmp_path):
    project = make_project(unnamed(range(3)))
    said = gated("import", project.path, "items", write_jsonl(tmp_path / "a.jsonl", map(item, range(4)))).output
    assert said == "Imported 1 items; 3 were there already; 3 of those gained new fields.\n"
    assert [row["id"] for row in table(project, "unresolved")] == ["s0", "s1", "s2", "s3"]


def test_one_text_under_two_ids_or_two_sources_is_two_items(make_project, gated, tmp_path):
    project = make_project([item(0), *unnamed([1], source="a"), *unnamed([1], source="b")])
    rows = [item(0) | {"id": "other"}, *unnamed([1], source="a", n=1), *unnamed([1], source="b", n=2)]
    said = gated("import", project.path, "items", write_jsonl(tmp_path / "a.jsonl", rows)).output
    assert "Imported 1 items; 2 were there already; 2 of those gained new fields; 1 of the new ones ask" in said
    assert [(row.get("source"), row.get("n")) for row in table(project, "unresolved")][1:3] == [("a", 1), ("b", 2)]


def test_any_preview_is_what_the_import_then_does(make_project, tmp_path, small_commits):
    project = make_project(4, "base", votes=1)
    Annotator(project, "a").work(1)
    extras = st.dictionaries(st.sampled_from("xy"), st.integers(0, 1))
    rows = st.builds(
        lambda n, named, more: (item(n) if named else unnamed([n])[0]) | more, st.integers(0, 9), st.booleans(), extras
    )

    def count():
        with project.read() as tx:
            return len(list(tx.items.all()))

    @given(st.lists(rows, min_size=1, max_size=12), st.booleans())
    def both(records, replace):
        request, before = ImportRequest([write_jsonl(tmp_path / "a.jsonl", records)], replace), count()
        plan = preview(project, "items", request)
        assert count() == before
        assert import_files(project, "items", request) == plan.summary()
        assert count() == before + plan.added - plan.effects["removed"]
        assert preview(project, "items", ImportRequest(request.paths)).added == 0

    both()


@pytest.mark.parametrize("kind", ["items", "gold"])
def test_a_whole_number_of_any_size_comes_back_whole(make_project, gated, tmp_path, kind):
    project, fields = make_project(0), {"big": 2**70, "deep": [{"n": -(2**63) - 1}], "relations": []}
    (tmp_path / "a.jsonl").write_text(json.dumps(item(0) | fields))
    gated("import", project.path, kind, tmp_path / "a.jsonl", "--replace")
    for form in ("jsonl", "csv"):
        written = gated("export", project.path, "gold" if kind == "gold" else "unresolved", "--format", form).stdout
        assert str(2**70) in written and str(-(2**63) - 1) in written


@given(st.lists(st.integers(-(2**90), 2**90) | st.floats(allow_nan=False, allow_infinity=False) | st.text()))
def test_json_keeps_every_value_and_its_type(values):
    assert repr(exact_json.loads(exact_json.dumps({"a": values}).decode())) == repr({"a": values})
