"""No command that reads, and no page of the console, changes the store."""

import re
import time

import pytest
import sqlalchemy
from support.crowd import table, write_jsonl
from support.gate import Scripted, adaptive, belief, ordinary, turning

from gated import add_sample
from gated.plugins.state import StateMap
from gated.services.exporting import exporters
from gi_plugins.checking import doubted_votes


def dump(project):
    """Read every value but the token by which caches expire, which a download's passing job renews.

    The history's note of each export is left out too.
    """
    schema, found = sqlalchemy.inspect(project.database.engine), {}
    with project.read() as tx:
        for name in schema.get_table_names():
            columns = [f'"{c["name"]}"' for c in schema.get_columns(name) if (name, c["name"]) != ("project", "stamp")]
            where = " WHERE kind != 'export'" if name == "actions" else ""
            found[name] = sorted(map(repr, tx._db.all(f'SELECT {", ".join(columns)} FROM "{name}"{where}')))
    return found


@pytest.fixture
def study(make_project, clock):
    """A study in mid-course on which no job has run, with one worker stopped and one at work under doubt."""
    clock.now = time.time() - 3600
    project = adaptive(make_project, 150, votes="adaptive")
    for name in "abc":
        Scripted(project, name, ordinary(0.1), seconds=3).work(30)
    Scripted(project, "stopped", turning(0), seconds=3).run()
    doubted = Scripted(project, "doubted", turning(30), seconds=3)
    doubted.work(30)
    while belief(project, "doubted")["suspect_from"] is None:
        doubted.work(1)
    assert doubted.next().kind != "stopped"
    return project


def test_no_command_that_reads_changes_the_store(study, gated, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where `simulate` draws its plot
    before, labels, folder = dump(study), table(study, "labels"), study.folder
    expert = write_jsonl(tmp_path / "expert.jsonl", [{"id": row["id"], "label": "travel"} for row in labels])
    for command in [
        *(("export", folder, name) for name in exporters(study)),
        ("metrics", folder),
        ("metrics", folder, "--expert", expert),
        ("status", folder),
        ("check", folder),
        ("report", folder, "-o", tmp_path / "report.html"),
        ("simulate", folder, "--items", 10, "--runs", 1),
        ("pay", "show", folder),
        ("pay", "list", folder),
        ("study", "show", folder),
        ("backup", folder, "-o", tmp_path / "backup.zip"),
    ]:
        gated(*command)
        assert dump(study) == before, command
    assert table(study, "labels") == labels


def test_no_page_of_the_console_changes_the_store(study, manage):
    manager = manage(study)
    before, seen, waiting = dump(study), set(), ["/console/", manager.path("overview")]
    while waiting:
        page = waiting.pop()
        kind = re.sub(r"/export/.*", "/export", re.sub(r"\d+|=[^&]*", "", page))  # one page of each kind
        if kind not in seen:
            seen.add(kind)
            reply = manager.web.get(page, follow_redirects=True)
            assert reply.status_code == 200, page
            assert dump(study) == before, page
            waiting += re.findall(r'<a [^>]*href="(/console/[^"#&]*)', reply.get_data(as_text=True))
    assert len(seen) > 15


@pytest.mark.parametrize(
    ("template", "command"),
    [("entity-check", "entity-report"), ("relations-clustered", "changes"), ("elicitation", "status")],
)
def test_nor_do_a_templates_own_tables_when_a_plugin_writes(make_project, gated, monkeypatch, template, command):
    project = make_project(0, "adaptive", template)
    add_sample(project)
    calls = []

    def scribble(project, away):
        with project.write() as tx:
            StateMap("scribbles", int).set(tx, "count", len(calls))
        calls.append(away)

    monkeypatch.setattr(doubted_votes, "_sweep", scribble)
    before = dump(project)
    gated(command, project.folder)
    for name in exporters(project):
        table(project, name)
    assert calls and dump(project) == before
