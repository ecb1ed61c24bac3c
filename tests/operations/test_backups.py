import threading
import zipfile

import pytest
from support.crowd import Annotator, item, table, write_jsonl

from gated import Project, StateBlob, create_project, invite
from gated.config.folder import Folder
from gated.services.links import signer

TABLES = ("answers", "labels", "gold-answers", "workers", "payments")


def contents(project):
    return {name: table(project, name) for name in TABLES}


@pytest.fixture
def study(make_project, store):
    project = make_project(items=60, votes=1, **store)
    Annotator(project, "Zoë").work(25)
    with project.write() as tx:
        StateBlob("model").set(tx, bytes(range(256)))
    (project.path / "notes").mkdir()
    (project.path / "notes" / "plan.txt").write_text("Mine.")
    return project


def test_a_restored_project_goes_on_where_it_was(study, gated, tmp_path):
    gated("backup", study.path, "-o", tmp_path / "saved.zip")
    gated("restore", tmp_path / "saved.zip", tmp_path / "again")
    assert (tmp_path / "saved.zip").stat().st_mode & 0o077 == 0
    assert (tmp_path / "again" / "notes" / "plan.txt").read_text() == "Mine."
    assert "## " in (tmp_path / "again" / "project.toml").read_text()
    with Project.open(tmp_path / "again", study.clock) as again:
        assert contents(again) == contents(study)
        assert invite(again, "Zoë") == invite(study, "Zoë")
        assert again.next_step("Zoë") == study.next_step("Zoë")
        with again.read() as tx:
            assert StateBlob("model").get(tx) == bytes(range(256))
        Annotator(again, "Zoë").run()
        assert len(table(again, "labels")) == 60 > len(table(study, "labels"))


def test_a_backup_is_one_moment_of_a_busy_project(make_project, store, gated, tmp_path):
    project = make_project(items=400, preset="base", votes=1, **store)
    working = threading.Thread(target=Annotator(project, "w").run)
    working.start()
    before = len(table(project, "answers"))
    gated("backup", project.path, "-o", tmp_path / "saved.zip")
    working.join()
    gated("restore", tmp_path / "saved.zip", tmp_path / "again")
    with Project.open(tmp_path / "again") as again:
        assert before <= len(table(again, "answers")) == len(table(again, "labels"))


def test_a_link_made_after_the_backup_signs_in_as_nobody(study, gated, tmp_path):
    gated("backup", study.path, "-o", tmp_path / "saved.zip")
    later = signer(study, "invitation").loads(invite(study, "later")[0].rpartition("/")[2])
    gated("restore", tmp_path / "saved.zip", tmp_path / "again")
    with Project.open(tmp_path / "again") as again, again.write() as tx:
        assert tx.workers.enrol("newcomer").id != later
        assert tx.workers.get(later) is None


def test_replace_takes_an_open_project_back_and_keeps_what_it_had(study, gated, tmp_path):
    then = contents(study)
    gated("backup", study.path, "-o", tmp_path / "saved.zip")
    Annotator(study, "Zoë").work(10)
    file = study.path / "project.toml"
    file.write_text(f"lease_minutes = 3\n{file.read_text()}")
    study.reload()
    now = contents(study)
    (study.path / "notes" / "plan.txt").write_text("Mine, revised.")

    assert "--replace" in gated("restore", tmp_path / "saved.zip", study.path, fails=True).output
    assert contents(study) == now
    gated("restore", tmp_path / "saved.zip", study.path, "--replace")
    study.reload()
    then["workers"][0]["answers"] = 35  # the place in the batches stays, and so does the time that is to be paid for
    assert contents(study) == then | {"payments": now["payments"]}
    assert study.config.project.lease_minutes == 10
    assert (study.path / "notes" / "plan.txt").read_text() == "Mine, revised."
    assert Folder.read(study.path).deployment == study.deployment
    assert Annotator(study, "Zoë").run().kind == "finished"

    (kept,) = study.path.glob("store/before-restore-*.zip")
    gated("restore", kept, tmp_path / "undone")
    with Project.open(tmp_path / "undone") as undone:
        assert contents(undone) == now


def test_replace_never_overwrites_another_project_or_other_files(make_project, gated, tmp_path):
    one, other = make_project(), make_project(items=3)
    gated("backup", one.path, "-o", tmp_path / "saved.zip")
    for place in (other.path, tmp_path):
        names = sorted(place.iterdir())
        refusal = gated("restore", tmp_path / "saved.zip", place, "--replace", fails=True).output
        assert "does not hold the project" in refusal
        assert sorted(place.iterdir()) == names
    assert len(table(other, "unresolved")) == 3


def test_files_that_are_not_in_force_are_kept_aside(study, gated, tmp_path):
    (study.path / "project.toml").write_text("half an edit")
    gated("backup", study.path, "-o", tmp_path / "saved.zip")
    gated("restore", tmp_path / "saved.zip", tmp_path / "again")
    assert (tmp_path / "again" / "project.toml.not-in-force").read_text() == "half an edit"
    with Project.open(tmp_path / "again") as again:
        assert contents(again) == contents(study)


def test_a_lost_folder_comes_back_from_the_database(make_project, postgres, gated, tmp_path):
    url = postgres.new_database()
    project = make_project(deployment__database_url=url)
    create_project(project.path / "inner")
    gated("backup", url, "-o", tmp_path / "saved.zip")
    gated("restore", tmp_path / "saved.zip", tmp_path / "again")
    assert Folder.read(tmp_path / "again").digest == Folder.read(project.path).digest
    (inner,) = (tmp_path / "again").glob("*/project.toml")
    assert Folder.read(inner.parent).digest == Folder.read(project.path / "inner").digest


def test_backups_do_not_pile_up_inside_each_other(make_project, gated):
    folder = make_project().path
    for name in ("first.zip", "second.zip"):
        gated("backup", folder, "-o", folder / name)
    with zipfile.ZipFile(folder / "second.zip") as archive:
        assert "first.zip" not in archive.namelist()


@pytest.mark.parametrize("damage", [lambda data: data[:-500], lambda data: data[:900] + bytes(99) + data[999:]])
def test_a_damaged_backup_is_refused(make_project, gated, tmp_path, damage):
    gated("backup", make_project().path, "-o", (file := tmp_path / "saved.zip"))
    file.write_bytes(damage(file.read_bytes()))
    assert str(file) in gated("restore", file, tmp_path / "again", fails=True).output
    assert not list((tmp_path / "again").glob("*"))


def test_one_command_moves_a_site_to_postgresql(make_project, postgres, gated, tmp_path):
    project, url = make_project(items=60, votes=1, deployment__database_url=""), postgres.new_database()
    create_project(project.path / "inner")
    gated("import", project.path / "inner", "items", write_jsonl(tmp_path / "one.jsonl", [item(1)]))
    Annotator(project, "w").work(25)
    before, link, step = contents(project), invite(project, "w"), project.next_step("w")
    assert "is in use" in gated("move", project.path, url, fails=True).output
    project.close()

    assert "Moved 60 items" in gated("move", project.path, url).output
    with Project.open(project.path, project.clock) as moved, Project.open(project.path / "inner") as inner:
        assert moved.database.postgres and inner.database.postgres
        assert (contents(moved), moved.next_step("w"), invite(moved, "w")) == (before, step, link)
        Annotator(moved, "w").work(5)
        Annotator(moved, "newcomer").run()
        Annotator(moved, "w").run()
        assert (len(table(moved, "labels")), len(table(inner, "unresolved"))) == (60, 1)


@pytest.mark.parametrize("ending", ["", "\n[batches]\nsize = 20\n", "\n[deployment]\nproxies = 1\n"])
def test_a_move_writes_the_url_whatever_the_form_of_the_file(tmp_path, postgres, gated, ending):
    create_project(tmp_path, preset="liu2016")
    with (tmp_path / "project.toml").open("a") as file:
        file.write(ending)
    gated("move", tmp_path, url := postgres.new_database())
    assert Folder.read(tmp_path).deployment.database_url == url


def test_a_move_never_overwrites_a_project(make_project, postgres, gated):
    url = postgres.new_database()
    resident, mover = make_project(items=3, deployment__database_url=url), make_project(deployment__database_url="")
    mover.close()
    assert "holds a project already" in gated("move", mover.path, url, fails=True).output
    with Project.open(mover.path) as unmoved:
        assert (len(table(resident, "unresolved")), len(table(unmoved, "unresolved"))) == (3, 10)
