import json
import zipfile
from contextlib import closing
from pathlib import Path

import alembic.command
import pytest
from support.crowd import Annotator, Clock, table

from gated import Project, invite
from gated.store import gold_files
from gated.store.copying import copy_tables
from gated.store.database import Database, sqlite_url
from gated.store.link import SQLITE_FILE, Link
from gated.store.versions import FORMATS, upgrade

RELEASES = Path(__file__).with_name("releases")


def goes_on(project, version):
    expected = json.loads((RELEASES / f"{version}.json").read_text())
    with project.read() as tx, zipfile.ZipFile(RELEASES / f"{version}.zip") as archive:
        (first,) = tx._db.one("SELECT gold FROM configs ORDER BY id LIMIT 1")
        assert gold_files.read(tx._db, first) == archive.read("gold.jsonl").decode()
    for name, rows in expected["tables"].items():
        for then, now in zip(rows, table(project, name), strict=True):
            assert then.items() <= now.items()
    assert invite(project, "careful") == [expected["link"]]
    assert project.next_step("careful").id == expected["step"]
    assert Annotator(project, "careful").run().kind == "finished"
    assert len(table(project, "labels")) == 30


@pytest.mark.parametrize("how", ["as a folder", "restored"])
@pytest.mark.parametrize("version", FORMATS)
def test_a_study_of_each_format_opens_and_goes_on(tmp_path, gated, version, how):
    backup = RELEASES / f"{version}.zip"
    if how == "restored":
        gated("restore", backup, tmp_path)
    else:
        with zipfile.ZipFile(backup) as archive:
            archive.extractall(tmp_path)
    with Project.open(tmp_path, Clock()) as project:
        goes_on(project, version)


def test_a_newer_store_is_refused(make_project, store, gated):
    project = make_project(**store)
    with project.write() as tx:
        tx._db.run("UPDATE alembic_version SET version_num = '9999'")
    assert "A newer release wrote it" in gated("status", project.path, fails=True).output


def test_a_damaged_store_is_named(make_project, gated):
    project = make_project(deployment__database_url="")
    project.close()
    (project.path / "store" / "gated.db").write_bytes(b"not a database" * 999)
    assert "restore a backup" in gated("status", project.path, fails=True).output


def test_a_postgresql_store_of_the_first_format_is_migrated_whole(tmp_path, postgres, monkeypatch):
    with zipfile.ZipFile(RELEASES / "0001.zip") as archive:
        archive.extractall(tmp_path)
    url, file, migrate = postgres.new_database(), tmp_path / SQLITE_FILE, alembic.command.upgrade
    with closing(Database(sqlite_url(file))) as source, closing(Database(url)) as target:
        with monkeypatch.context() as patch:
            patch.setattr(alembic.command, "upgrade", lambda config, _: migrate(config, "0001"))
            upgrade(target)
        with source.read() as old, target.write() as new:
            copy_tables(old, new)
            Link.to(new).save(tmp_path)
    file.unlink()
    monkeypatch.setenv("GATED_DATABASE_URL", url)
    with Project.open(tmp_path, Clock()) as project:
        assert project.database.postgres
        goes_on(project, "0001")
