import io
from pathlib import Path

import pytest
from support.crowd import Annotator, table

from gated import Project, UnknownWorkerError
from gated.models import WorkerKey
from gated.services.actors import MANAGER
from gated.services.erasure import erase
from gated.services.managing import numbers_of, stop_worker
from gated.services.payouts.recording import record_payout, write_payout

NAME, SESSION = "5e9088a8a4b6ed018b45ba7b", "671b8e95b17f88050648883e"


def stored(project):
    """Read the bytes of the store's files, free pages and all."""
    folder = project.path / "store"
    if project.database.postgres:
        with project.database.engine.connect() as connection:
            connection.exec_driver_sql("CHECKPOINT")
            where = "SELECT current_setting('data_directory'), oid FROM pg_database WHERE datname = current_database()"
            folder = Path("{}/base/{}".format(*connection.exec_driver_sql(where).one()))
    return b"".join(file.read_bytes() for file in folder.iterdir() if file.is_file())


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_nothing_in_the_store_names_an_erased_worker(recruiting, arrive, gated, tmp_path, request, store):
    url = {"deployment__database_url": request.getfixturevalue(store).new_database()} if store == "postgres" else {}
    project = recruiting(60, "base", entry__locales=["Liechtenstein-North"], recruiting__base_cents=20, **url)
    people = [NAME, "other", *(f"filler{n}" for n in range(300))]
    rows = "".join(f"{name},900,99,Liechtenstein-North\n" for name in people)
    (roster := tmp_path / "roster.csv").write_text(f"worker,tasks,approval,locale\n{rows}")
    gated("import", project.path, "roster", roster)
    number = arrive(project, NAME, SESSION_ID=SESSION)
    assert project.report(NAME, Annotator(project, NAME).work(30).id, "I am Jane Quillfeather.").accepted
    assert project.report("other", Annotator(project, "other").work(30).id, f"Ask {NAME}").accepted
    stop_worker(project, number, f"{NAME} asked to leave, in {SESSION}.", actor=MANAGER)
    payout = record_payout(project, "prolific", actor=MANAGER)
    if store == "postgres":  # as the server does by itself within a minute, copying names into its statistics
        with project.database.engine.connect() as connection:
            connection.exec_driver_sql("ANALYZE")
    before = {name: table(project, name) for name in ("labels", "payments")}
    with Project.open(project.path) as server:  # another process's connection keeps the write-ahead log alive
        assert NAME.encode() in stored(server)
        assert "erased-1" in gated("crowd", "erase", project.path, NAME, "--yes").output
        for secret in (NAME, SESSION, "Quillfeather"):
            assert secret.encode() not in stored(server)

    assert table(project, "labels") == before["labels"] != []
    assert table(project, "payments") == [before["payments"][0] | {"worker": "erased-1"}, before["payments"][1]]
    assert [row["report"] for row in table(project, "reports")] == ["(erased)", "Ask erased-1"]
    write_payout(project, payout.id, file := io.StringIO(), actor=MANAGER)
    assert file.getvalue() == "erased-1,0.55\n"
    with pytest.raises(UnknownWorkerError):
        project.next_step(WorkerKey(number))


def test_a_debt_is_never_erased_unnoticed(make_project, gated):
    project = make_project(10, "base")
    Annotator(project, "w").work(4)
    assert "w is owed $0.10" in gated("crowd", "erase", project.path, "w", "--yes", fails=True).output
    gated("crowd", "erase", project.path, "w", "--despite-debt", fails=True)  # not confirmed
    assert table(project, "workers")[0]["worker"] == "w"
    gated("crowd", "erase", project.path, "w", "--yes", "--despite-debt")
    assert "$0.10 was owed to workers who are erased" in gated("pay", "show", project.path).output
    assert '"leases": []' in gated("status", project.path, "--json").output
    Annotator(project, "next").work(2)
    assert record_payout(project, actor=MANAGER).cents == 5


def test_what_the_platform_paid_does_not_become_a_debt(recruiting, arrive):
    project = recruiting(4, "base", recruiting__base_cents=100)
    arrive(project, "w")
    Annotator(project, "w").run()
    erase(project, *numbers_of(project, "w"), actor=MANAGER)
    assert table(project, "payments")[0]["owed"] == "0.00"
