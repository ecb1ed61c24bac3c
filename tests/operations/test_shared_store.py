import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from support.crowd import Annotator, item, table, write_jsonl
from support.services import Postgres, free_port

from gated import InputError, Project, StateMap, StoreError, create_project
from gated.services.site import Site


@pytest.fixture
def url(postgres):
    return postgres.new_database()


def retitle(folder, title):
    file = folder / "project.toml"
    lines = [f'title = "{title}"' if line.startswith("title") else line for line in file.read_text().splitlines()]
    file.write_text("\n".join(lines))


def title(where):
    with Project.open(where) as project:
        return project.config.project.title


def test_a_machine_needs_only_the_url(make_project, url):
    project = make_project(items=6, votes=1, deployment__database_url=url)
    with Project.open(url, project.clock) as far:
        assert Annotator(far, "w").run().kind == "finished"
    assert len(table(project, "labels")) == 6


def test_gateways_side_by_side_assign_each_item_exactly(make_project, url):
    project = make_project(items=50, preset="base", votes=3, deployment__database_url=url)

    def work(number):
        with Project.open(url, project.clock, durable=False) as own:
            while (step := own.next_step(f"w{number}")).kind in ("question", "page"):
                assert own.answer(f"w{number}", step.id, [] if step.kind == "question" else None).accepted

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    votes = [(row["item"], row["worker"]) for row in table(project, "answers") if row["counted"]]
    assert len(votes) == len(set(votes)) == 150


@pytest.mark.parametrize("name", ["study", "other"])
def test_a_second_project_cannot_be_made_in_the_same_database(tmp_path, url, name):
    create_project(tmp_path / "a" / "study", settings={"deployment.database_url": url})
    with pytest.raises(StoreError, match="holds a project already"):
        create_project(tmp_path / "b" / name, settings={"deployment.database_url": url})
    assert title(url) == "study"


def test_a_second_folder_cannot_take_the_database_over(tmp_path, url, monkeypatch, gated):
    for name in ("first", "second"):
        create_project(tmp_path / name)
    monkeypatch.setenv("GATED_DATABASE_URL", url)
    assert title(tmp_path / "first") == "first"
    refusal = gated("status", tmp_path / "second", fails=True).output
    assert "holds a project already" in refusal and "secret" not in refusal
    assert title(url) == "first"


@pytest.mark.parametrize("by_environment", [True, False])
def test_projects_inside_a_site_share_its_database_and_nothing_else(tmp_path, url, monkeypatch, gated, by_environment):
    if by_environment:
        monkeypatch.setenv("GATED_DATABASE_URL", url)
    create_project(tmp_path / "site", settings={} if by_environment else {"deployment.database_url": url})
    create_project(tmp_path / "site" / "inner")
    gated("import", tmp_path / "site" / "inner", "items", write_jsonl(tmp_path / "items.jsonl", [item(1)]))
    (tmp_path / "site" / "inner").rename(tmp_path / "site" / "renamed")
    for where in (tmp_path / "site", url):
        with closing(Site(where)) as site:
            found = {project.config.project.title: len(table(project, "unresolved")) for project in site.projects()}
        assert found == {"site": 0, "inner": 1}


@pytest.mark.parametrize("left_out", ["nothing", "store"])
def test_a_stale_copy_does_not_roll_the_settings_back(make_project, url, tmp_path, left_out):
    folder = make_project(items=0, deployment__database_url=url).path
    copy = shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns(left_out))
    retitle(folder, "New")
    assert [title(folder), title(copy), title(copy), title(url)] == ["New"] * 4

    retitle(copy, "From the stale copy")
    with pytest.raises(InputError, match="newer ones from another copy"):
        Project.open(copy)
    shutil.copy(folder / "project.toml", copy)
    assert title(copy) == "New"
    retitle(copy, "Newer")
    assert [title(copy), title(folder)] == ["Newer"] * 2


def test_an_edit_can_be_undone(make_project, url):
    folder = make_project(items=0, deployment__database_url=url).path
    for name in ("One", "Two", "One"):
        retitle(folder, name)
        assert title(folder) == name


def test_a_missing_or_wrong_url_does_not_start_an_empty_project(tmp_path, url, postgres, monkeypatch, gated):
    monkeypatch.setenv("GATED_DATABASE_URL", url)
    create_project(tmp_path / "study")
    monkeypatch.setenv("GATED_DATABASE_URL", postgres.new_database())
    assert "does not hold it" in gated("status", tmp_path / "study", fails=True).output
    monkeypatch.delenv("GATED_DATABASE_URL")
    assert "Set GATED_DATABASE_URL" in gated("status", tmp_path / "study", fails=True).output


def test_setting_a_url_does_not_leave_answers_behind(make_project, url, monkeypatch, gated):
    project = make_project(deployment__database_url="")
    monkeypatch.setenv("GATED_DATABASE_URL", url)
    assert "gated move" in gated("status", project.path, fails=True).output


@pytest.mark.parametrize("damage", ["votes = = 2", "no_such_setting = 1"])
def test_a_server_restarts_on_the_stored_version_while_the_files_are_wrong(make_project, store, damage):
    project = make_project(**store)
    file = project.path / "project.toml"
    file.write_text(f"{damage}\n{file.read_text()}")
    with closing(Site(project.path)) as site:
        assert site.main.id == project.id
        assert site.main.next_step("w").kind == "page"


def test_an_unreachable_store_is_named_without_its_password(tmp_path, gated):
    setting = f"deployment.database_url=postgresql://gated:hunter2@127.0.0.1:{free_port()}/study"
    refusal = gated("init", tmp_path / "study", "--template", "relations", "--set", setting, fails=True).output
    assert "cannot be opened" in refusal and "hunter2" not in refusal


def test_a_restart_of_postgresql_ends_claims_and_fails_no_later_call(make_project):
    with Postgres() as server:
        project = make_project(deployment__database_url=server.new_database())
        step = project.next_step("w")
        with project.database.claim("mirror") as held:
            assert held
            server.stop()
            server.start()
            with pytest.raises(StoreError), project.write():
                pass
        assert project.answer("w", step.id, None).accepted
        with project.database.claim("mirror") as held:
            assert held


def test_a_write_that_postgresql_undid_is_not_acknowledged(make_project, url):
    project = make_project(items=0, deployment__database_url=url)
    with pytest.raises(StoreError, match="Nothing was stored"), project.write() as tx:
        StateMap("plugin", int).set(tx, "key", 1)
        with suppress(Exception):
            tx._db.run("SELECT 1 / 0")


def test_both_stores_give_and_take_the_same_values(make_project, store):
    with make_project(items=3, votes=2, **store).write() as tx:
        tx._db.run("UPDATE gold SET retired = :flag", flag=True)
        row = tx._db.one("SELECT SUM(wanted), AVG(wanted), MAX(:now + 0.5) FROM tasks", now=(now := time.time()))
    assert [(type(value), value) for value in row] == [(int, 6), (float, 2.0), (float, now + 0.5)]
