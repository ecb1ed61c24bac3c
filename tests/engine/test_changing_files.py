"""Changes to a project's files take turns, are checked before they replace anything, and are stored compactly."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.crowd import Annotator, item, table, write_jsonl

from gated import ImportRequest, InputError, Project, import_files, limits
from gated.services.authoring.settings import change_settings
from gated.services.editing import editing
from gated.services.importing import save_gold
from gated.store import gold_files
from gated.store.database import Database, sqlite_url
from gated.store.versions import upgrade


def gold(numbers, **fields):
    return [item(n) | {"relations": ["travel"]} | fields for n in numbers]


def import_gold(project, file, records, replace=False):
    return import_files(project, "gold", ImportRequest([write_jsonl(file, records)], replace))


def files_of(project):
    return {path.name: path.read_bytes() for path in project.path.iterdir() if path.is_file()}


def test_gold_imports_from_threads_and_processes_are_all_kept(make_project, tmp_path):
    project = make_project(0)
    before = len(table(project, "gold"))
    files = [write_jsonl(tmp_path / f"{n}.jsonl", gold(range(300 * n, 300 * n + 300))) for n in range(5)]
    line = [sys.executable, "-m", "gated", "import", project.path, "gold"]
    others = [subprocess.Popen([*line, file], stdout=subprocess.PIPE, text=True) for file in files[:2]]
    with ThreadPoolExecutor(3) as threads:
        said = list(threads.map(lambda file: import_files(project, "gold", ImportRequest([file])), files[2:]))
    said += [other.communicate()[0] for other in others]
    assert all(words.startswith("Imported 300 gold") for words in said)
    assert len(table(project, "gold")) == len(files_of(project)["gold.jsonl"].splitlines()) == before + 1_500


def test_an_oversized_gold_import_changes_nothing(make_project, tmp_path, monkeypatch):
    project = make_project(0)
    before = files_of(project)
    monkeypatch.setattr(limits, "WHOLE_FILE_CHARACTERS", max(map(len, before.values())) + 100)
    with pytest.raises(InputError, match=r"gold\.jsonl would be longer than .* Nothing was imported"):
        import_gold(project, tmp_path / "a.jsonl", gold(range(500)))
    assert files_of(project) == before
    Project.open(project.path).close()


def test_a_refused_edit_touches_no_file(make_project):
    project = make_project(3)
    Annotator(project, "a").work(1)
    inodes = {path: path.stat().st_ino for path in project.path.iterdir()}
    with pytest.raises(InputError, match=r"batches\.size cannot change"), editing(project) as files:
        files["project.toml"] = f"batches.size = 10\n{files['project.toml']}"
        files.set_gold([*files.gold().values(), *gold([900])])
    assert {path: path.stat().st_ino for path in project.path.iterdir()} == inodes


@pytest.mark.parametrize("kept", [0, 2])
def test_a_study_under_way_keeps_its_gold_when_the_file_is_cut_short(make_project, kept):
    project = make_project(30)
    Annotator(project, "early").work(1)
    file = project.path / "gold.jsonl"
    file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:kept]))
    with pytest.raises(InputError, match=f"to {kept} once workers have begun"):
        project.reload()
    assert Annotator(project, "late").work(3).kind == "question"


def test_a_gold_import_counts_what_it_changes_and_keeps_explanations(make_project, tmp_path, gated):
    project, file = make_project(0, "base"), tmp_path / "a.jsonl"
    save_gold(project, gold(range(4), explanation="Mine."))
    write_jsonl(file, [*gold([0]), *gold([1], relations=["lived_in"]), *gold([2], explanation="New."), *gold([9])])
    before = files_of(project)
    assert gated("import", project.path, "gold", file, "--replace", "--dry-run").output.startswith(
        "Import will add 1 gold; 1 are there already; 1 answer will change; 1 will keep their answer and change "
        "other fields; 1 earlier gold will be removed; the project will have 4."
    )
    assert files_of(project) == before and len(table(project, "gold")) == 4
    assert 's1: from ["travel"] to ["lived_in"]' in gated("import", project.path, "gold", file, "--replace").output
    assert [row.get("explanation") or None for row in table(project, "gold")] == ["Mine.", None, "New.", None]


def test_edits_do_not_store_the_gold_again(make_project):
    project = make_project(0)
    save_gold(project, records := gold(range(500)))

    def stored():
        with project.read() as tx:
            return tx._db.value(
                "SELECT (SELECT SUM(LENGTH(gold)) FROM configs) + (SELECT SUM(LENGTH(line)) FROM gold_lines)"
            )

    before = stored()
    for cents in range(3):
        change_settings(project, {"budget.cents": 900 + cents})
    save_gold(project, [*records[:7], *gold([7], relations=[]), *records[8:]])
    assert stored() - before < 500


def test_every_version_of_the_gold_reads_back(tmp_path):
    upgrade(database := Database(sqlite_url(tmp_path / "a.db"), durable=False))
    versions = {}

    @given(st.text("ab\n é"))
    def save(text):
        with database.write() as db:
            version = gold_files.save(db, text)
        assert versions.setdefault(text, version) == version

    save()
    with database.read() as db:
        assert all(gold_files.read(db, version) == text for text, version in versions.items())
    database.close()
