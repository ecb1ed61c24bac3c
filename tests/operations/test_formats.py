import json
import zipfile
from pathlib import Path

import pytest
from support.crowd import Annotator, Clock, table

from gated import Project, invite
from gated.store.versions import FORMATS

RELEASES = Path(__file__).with_name("releases")


@pytest.mark.parametrize("how", ["as a folder", "restored"])
@pytest.mark.parametrize("version", FORMATS)
def test_a_study_of_each_format_opens_and_goes_on(tmp_path, gated, version, how):
    expected, backup = json.loads((RELEASES / f"{version}.json").read_text()), RELEASES / f"{version}.zip"
    if how == "restored":
        gated("restore", backup, tmp_path)
    else:
        with zipfile.ZipFile(backup) as archive:
            archive.extractall(tmp_path)
    with Project.open(tmp_path, Clock()) as project:
        for name, rows in expected["tables"].items():
            for then, now in zip(rows, table(project, name), strict=True):
                assert then.items() <= now.items()
        assert invite(project, "careful") == [expected["link"]]
        assert project.next_step("careful").id == expected["step"]
        assert Annotator(project, "careful").run().kind == "finished"
        assert len(table(project, "labels")) == 30


def test_a_newer_store_is_refused(make_project, store, gated):
    project = make_project(**store)
    with project.write() as tx:
        tx.db.run("UPDATE alembic_version SET version_num = '9999'")
    assert "A newer release wrote it" in gated("status", project.path, fails=True).output


def test_a_damaged_store_is_named(make_project, gated):
    project = make_project(deployment__database_url="")
    project.close()
    (project.path / "store" / "gated.db").write_bytes(b"not a database" * 999)
    assert "restore a backup" in gated("status", project.path, fails=True).output
