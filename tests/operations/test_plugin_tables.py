"""A plugin's own tables: migrated on both stores, written in the transaction, and carried by backups and moves."""

import datetime
import textwrap

import pytest
import sqlalchemy as sa

from gated import PluginError, Project, StoreError
from gated.store import versions

FIRST = """
    op.create_table("lists", sa.Column("id", sa.Text, primary_key=True))
    op.create_table(
        "entries",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("list", sa.Text, sa.ForeignKey("lists.id"), index=True),
        sa.Column("done", sa.Boolean),
        sa.Column("detail", sa.JSON),
        sa.Column("at", sa.DateTime),
        sa.Column("raw", sa.LargeBinary),
    )
"""
SECOND = """
    op.add_column("entries", sa.Column("weight", sa.Double, server_default="0.5"))
"""
LISTS = sa.Table("lists", sa.MetaData(), sa.Column("id", sa.Text, primary_key=True))
TYPES = {"list": sa.Text, "done": sa.Boolean, "detail": sa.JSON, "at": sa.DateTime, "raw": sa.LargeBinary}
ENTRIES = sa.Table("entries", sa.MetaData(), *(sa.Column(name, kind) for name, kind in TYPES.items()))
ENTRY = {"list": "100% ':a", "done": True, "detail": {"é": [1]}, "at": datetime.datetime(2020, 1, 2), "raw": b"\0\xff"}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a release of the plugin `to-do` that has these migrations. With none, uninstall it."""
    installed = versions._installed()

    def release(*bodies):
        folder = tmp_path / f"migrations{len(list(tmp_path.glob('migrations*')))}"
        folder.mkdir()
        for number, body in enumerate(bodies, 1):
            earlier = f"'{number - 1:04}'" if number > 1 else None
            head = (
                f"import sqlalchemy as sa\nfrom alembic import op\nrevision, down_revision = '{number:04}', {earlier}"
            )
            code = textwrap.indent(textwrap.dedent(body), "    ")
            (folder / f"{number:04}_step.py").write_text(f"{head}\ndef upgrade():{code}")
        own = [versions.Migrations("to-do", folder, "alembic_version_to_do")] if bodies else []
        monkeypatch.setattr(versions, "_installed", lambda: installed + own)

    release(FIRST)
    return release


def add_entry(project):
    with project.write() as tx:
        tx.tables.insert_new(LISTS, [{"id": ENTRY["list"]}] * 2)
        tx.tables.execute(ENTRIES.insert(), ENTRY)


def entries(folder):
    with Project.open(folder) as project, project.read() as tx:
        return [row._asdict() for row in tx.tables.execute(sa.select(ENTRIES).execution_options(yield_per=1))]


def test_rows_are_committed_and_rolled_back_with_the_transaction(install, make_project, store):
    project = make_project(items=0, **store)
    add_entry(project)
    with pytest.raises(KeyError), project.write() as tx:
        tx.tables.execute(ENTRIES.delete())
        raise KeyError
    assert entries(project.path) == [ENTRY]


def test_a_new_release_migrates_its_rows_and_an_old_one_is_then_refused(install, make_project, store):
    project = make_project(items=0, **store)
    add_entry(project)
    install(FIRST, SECOND)
    with Project.open(project.path) as again, again.read() as tx:
        assert tx.tables.execute(sa.select(sa.column("weight")).select_from(ENTRIES)).all() == [(0.5,)]
    install(FIRST)
    with pytest.raises(StoreError, match="upgrade to-do"):
        Project.open(project.path)


def test_a_failed_migration_names_its_plugin_and_changes_nothing(install, make_project, store):
    project = make_project(items=0, **store)
    add_entry(project)
    install(FIRST, "\nop.drop_table('entries')\nop.drop_table('no_such_table')")
    with pytest.raises(PluginError, match="to-do cannot be migrated"):
        Project.open(project.path)
    install(FIRST)
    assert entries(project.path) == [ENTRY]


@pytest.mark.parametrize("installed", [True, False])
def test_tables_travel_with_a_move_a_backup_and_a_restore(install, make_project, postgres, gated, tmp_path, installed):
    with make_project(items=0, deployment__database_url="") as project:
        add_entry(project)
    install(*[FIRST] * installed)
    gated("move", project.path, postgres.new_database())
    gated("backup", project.path, "-o", tmp_path / "saved.zip")
    with Project.open(project.path) as moved:
        add_entry(moved)
    assert entries(project.path) == [ENTRY] * 2
    gated("restore", tmp_path / "saved.zip", project.path, "--replace")
    gated("restore", tmp_path / "saved.zip", tmp_path / "restored")
    install(FIRST)
    assert entries(project.path) == entries(tmp_path / "restored") == [ENTRY]
