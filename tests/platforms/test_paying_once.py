"""Whatever fails, hangs or is killed while bonuses are paid, nobody is paid twice or not at all."""

import contextlib
import json
import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest
from support.prolific import with_fees
from support.servers import serving

from gated import InputError, PlatformError, Project
from gated.services.actors import MANAGER
from gated.services.backups.restoring import restore
from gated.services.backups.saving import back_up
from gated.services.payouts.adjusting import adjust_reward
from gated.services.payouts.confirming import confirm_payouts
from gated.services.payouts.recording import payouts, record_payout
from gated.services.platform_api import bonuses, syncing
from gated.services.platforms import reconciling
from gated.services.status import status
from gated.studio.address import Studio
from gated.web.console.access import sign_in_link

PATHS = {
    "page": r"/submissions/$",
    "submission": r"/submissions/\w+/$",
    "approve": r"/submissions/\w+/transition/$",
    "quote": r"/submissions/bonus-payments/$",
    "pay": r"/pay/$",
}


@pytest.fixture
def run(make_run, monkeypatch):
    """Three finishers, who are each owed 40 cents on top of the reward, in two quotes."""
    monkeypatch.setattr("gi_plugins.platforms._prolific_client.ProlificClient.most_bonuses", 2)
    found = make_run().publish()
    found.names = [found.finisher() for _ in range(3)]
    return found


def pay(project):
    return bonuses.send(project, bonuses.propose(project, actor=MANAGER).total, actor=MANAGER)


def recover(run, project=None):
    """Do as a manager would once all is well: pay at once, and again an hour later after following the notices."""
    project = project or run.project
    run.prolific.faults.clear()
    for _ in range(2):
        with contextlib.suppress(InputError):  # nothing is due
            pay(project)
        run.prolific.settle()
        project.clock.now += 4000
        syncing.sync(project, actor=MANAGER)
        with project.read() as tx:
            late = [one.id for one in payouts(tx) if one.transfer and one.transfer.waiting]
        for number in late:
            assert any(f"gated pay release DIR {number}" in notice for notice in status(project)["notices"])
            reconciling.release(project, number, actor=MANAGER)
    assert [run.prolific.received(name) for name in run.names] == [100, 100, 100]
    assert set(run.prolific.pay_calls.values()) == {1}


@pytest.mark.parametrize(
    ("call", "when", "what"),
    [
        *((call, "before", what) for call in ("page", "submission") for what in (500, "hang")),
        *(
            (call, when, what)
            for call in ("approve", "quote", "pay")
            for when in ("before", "after")
            for what in (500, "hang")
        ),
        ("quote", "before", 429),
        ("pay", "before", 429),
        ("pay", "before", 400),
    ],
)
def test_prolific_fails_or_hangs_at_each_step(run, prolific, monkeypatch, call, when, what):
    prolific.faults[call] = (when, what)
    send = httpx.request

    def impatient(method, url, **options):  # only with the call that hangs, so that a slow machine fails no other
        return send(
            method, url, **options | {"timeout": 0.2} if what == "hang" and re.search(PATHS[call], url) else options
        )

    with monkeypatch.context() as patch, pytest.raises(PlatformError):
        patch.setattr(httpx, "request", impatient)
        syncing.sync(run.project, actor=MANAGER)
        pay(run.project)
    assert what != "hang" or prolific.hanging.wait(60)
    assert prolific.calls["pay"] == (call == "pay")
    recover(run)
    assert all((one.paid, one.owed) == (40, 0) for one in run.accounts().values())


class Killed(BaseException):
    """Ends a payment as the death of its process would: no handler of ours catches it."""


@pytest.mark.parametrize("call", ["submission", "quote", "pay"])
@pytest.mark.parametrize("when", ["before", "after"])
def test_paying_is_cut_short_at_each_step(run, monkeypatch, call, when):
    send = httpx.request

    def dying(method, url, **options):
        if not re.search(PATHS[call], url):
            return send(method, url, **options)
        if when == "after":
            send(method, url, **options)
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(httpx, "request", dying)
        pay(run.project)
    recover(run)


def test_gated_serve_is_killed_while_it_pays(run, prolific):
    """Its Label Studio is down, so that it starts quickly, with an editor from an earlier time."""
    (editor := run.site.state / "editor").mkdir()
    (editor / "page.json").write_text(json.dumps({"scripts": [], "styles": [], "flags": {}, "version": "1"}))
    total = bonuses.propose(run.project, actor=MANAGER).total
    prolific.faults["pay"] = ("after", "hang")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        studio = Studio(f"http://127.0.0.1:{deaf.getsockname()[1]}", "unused")
        with serving(run.project.path, studio) as server, httpx.Client(base_url=server.url, timeout=120) as browser:
            browser.get(urlsplit(sign_in_link(run.site.main)).path)
            page = f"/console/{run.project.id}/pay"
            token = re.search(r'name="token" value="([^"]*)"', browser.get(page).text)[1]
            assert browser.post(f"{page}/send", data={"token": token, "total": total}).status_code == 303
            assert prolific.hanging.wait(120)
            assert "Working on it" in browser.get(page).text
            server.stop(signal.SIGKILL)
    assert prolific.calls["pay"] == 1
    recover(run)


def test_an_unknown_outcome_counts_as_paid_and_is_not_released_early(run, prolific):
    prolific.faults["pay"] = ("after", 502)
    with pytest.raises(PlatformError, match="not known whether payout 1 was paid"):
        pay(run.project)
    with pytest.raises(InputError, match="may still be on its way"):
        reconciling.release(run.project, 1, actor=MANAGER)
    assert [one.owed for one in run.accounts().values()] == [0, 0, 40]
    prolific.settle()
    run.project.clock.now += 4000
    with pytest.raises(InputError, match="no bonus that is still to arrive"):
        reconciling.release(run.project, 1, actor=MANAGER)


def test_a_bonus_that_lands_after_its_release_is_not_sent_again(run, prolific):
    prolific.faults["pay"] = ("after", 502)
    with pytest.raises(PlatformError):
        pay(run.project)
    run.project.clock.now += 4000
    assert "$0.80 of payout 1 is owed again" in reconciling.release(run.project, 1, actor=MANAGER)
    prolific.settle()
    recover(run)


def test_managers_who_send_at_once_pay_once(run):
    total = bonuses.propose(run.project, actor=MANAGER).total
    assert total == with_fees(80) + with_fees(40)

    def send(_):
        with Project.open(run.project.path) as own, contextlib.suppress(InputError):
            return bonuses.send(own, total, actor=MANAGER)

    with ThreadPoolExecutor(4) as pool:
        assert [sent for sent in pool.map(send, range(4)) if sent] == [[1, 2]]
    recover(run)


def test_a_quote_is_not_paid_once_a_file_holds_its_money(run, prolific):
    total = bonuses.propose(run.project, actor=MANAGER).total
    record_payout(run.project, "prolific", actor=MANAGER)
    with pytest.raises(InputError, match="accounts have changed"):
        bonuses.send(run.project, total, actor=MANAGER)
    assert not prolific.pay_calls


def test_bonuses_paid_on_prolifics_site_are_counted(run, prolific):
    prolific.latest(run.names[0])["bonus_payments"].append(25.0)
    recover(run)
    assert run.accounts()[run.names[0]].outside == 25
    adjust_reward(run.project, 85, actor=MANAGER)  # that bonus was this adjustment
    assert run.accounts()[run.names[0]].base == 85


@pytest.mark.parametrize("in_place", [True, False])
def test_a_restore_does_not_pay_again(run, prolific, tmp_path, in_place):
    total = bonuses.propose(run.project, actor=MANAGER).total
    back_up(run.project.path, tmp_path / "saved.zip", actor=MANAGER)
    bonuses.send(run.project, total, actor=MANAGER)
    folder = run.project.path if in_place else tmp_path / "copy"
    restore(tmp_path / "saved.zip", folder, replace=in_place, actor=MANAGER)
    with Project.open(folder, run.project.clock) as restored:
        if not in_place:
            prolific.settle()
            confirm_payouts(restored, [], actor=MANAGER)
        with pytest.raises(InputError):
            bonuses.send(restored, total, actor=MANAGER)
        recover(run, restored)
