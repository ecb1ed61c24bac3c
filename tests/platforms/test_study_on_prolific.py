"""A whole study against the stand-in: the draft, arrivals, every exit, approval and bonuses."""

import io
import re

import pytest
from click.testing import CliRunner
from support.crowd import Annotator, table
from support.prolific import TOKEN, with_fees

from gated import InputError, PlatformError, change_settings, export
from gated.cli import main
from gated.engine.study import study as our_study
from gated.services.actors import MANAGER
from gated.services.exporting import exporters
from gated.services.managing import numbers_of, stop_worker
from gated.services.platform_api import bonuses, studies, syncing
from gated.services.recruiting import following, study
from gated.services.recruiting.opening import open_recruitment
from gated.services.report.page import write_report
from gated.services.status import status


def answering(answer, *arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], input=f"{answer}\n").output


def test_a_whole_study_from_the_command_line(make_run, prolific, gated):
    run = make_run("adaptive", tutorial__enabled=False, screening__questions=2, screening__tries=1, votes=6,
                   prolific__countries=["united states"], prolific__description="Is 1 < 2?")  # fmt: skip
    project, folder = run.project, run.project.path
    gated("platform", "draft", folder, "--places", 5, "--minutes", 3)
    gated("platform", "draft", folder, "--places", 9, "--minutes", 3)
    [(run.study, draft)] = prolific.studies.items()
    assert draft["external_study_url"].endswith(
        "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    assert (draft["total_available_places"], draft["reward"], draft["description"]) == (9, 60, "<p>Is 1 &lt; 2?</p>")
    assert {"filter_id": "current-country-of-residence", "selected_values": ["1"]} in draft["filters"]
    assert "$6.66, or $8.88 with fees" in answering("n", "platform", "publish", folder, "--confirm")
    assert draft["status"] == "UNPUBLISHED"
    assert "Published" in answering("y", "platform", "publish", folder, "--confirm")

    finished, failed, stopped, declined, returned, cut_off, idle = (run.join() for _ in range(7))
    kinds = [prolific.complete(finished, Annotator(project, finished).run().text)]
    kinds += [prolific.complete(failed, Annotator(project, failed, lambda step: True).run().text)]
    for name in (stopped, returned, cut_off):
        Annotator(project, name).work(3)
    stop_worker(project, *numbers_of(project, stopped), actor=MANAGER)
    kinds += [prolific.complete(stopped, project.next_step(stopped).text)]
    project.answer(declined, project.next_step(declined).id, {"consent": "no"})
    kinds += [prolific.complete(declined, project.next_step(declined).text)]
    prolific.latest(returned)["status"] = "RETURNED"
    prolific.complete(idle, project.next_step(finished).text)  # a code that someone passed on
    passer_by, _ = prolific.start(run.study)  # they never come, and make a second page of submissions

    for order, state in [("pause", "PAUSED"), ("resume", "ACTIVE"), ("close", "COMPLETED")]:
        gated("study", order, folder)
        assert draft["status"] == state
    kinds += [prolific.complete(cut_off, project.next_step(cut_off).text)]
    assert kinds == ["COMPLETED", "FIXED_SCREENOUT", "OTHER", "NO_CONSENT", "OTHER"]

    assert f"with no work behind it: {idle}" in gated("platform", "sync", folder).output
    assert [prolific.latest(name)["status"] for name in (finished, stopped)] == ["APPROVED", "AWAITING REVIEW"]
    assert "Approved 2." in gated("platform", "approve", folder, "--yes").output
    owed = sum(account.owed for account in run.accounts().values())
    assert f"costs ${with_fees(owed) / 100:.2f} with" in answering("n", "pay", "send", folder)
    assert not prolific.pay_calls
    assert "has taken payout 1" in answering("y", "pay", "send", folder)
    assert "on its way" in gated("pay", "list", folder).output
    assert "no file" in gated("pay", "file", folder, 1, "-o", folder.parent / "again.txt", fails=True).output
    prolific.settle()
    assert "No bonus is due" in gated("pay", "send", folder, fails=True).output
    assert gated("pay", "list", folder).output.endswith("paid\n")
    for name in (finished, failed, stopped, returned, cut_off):
        assert prolific.received(name) == run.accounts()[name].earned > 0
    assert [prolific.received(name) for name in (declined, idle, passer_by)] == [0, 0, 0]


def test_the_console_drafts_publishes_approves_and_pays(make_run, prolific):
    run = make_run()
    console = run.console()
    assert "the simulator" in console("platform/plan", {})
    assert "under Prolific&#39;s floor" in console("platform/draft", {"places": 4, "minutes": 30})
    console("platform/draft", {"places": 4, "minutes": 2})
    [run.study] = prolific.studies
    assert "Publish for $3.95" in console("platform/cost", {})
    assert "the cost has changed" in console("platform/publish", {"total": 300, "confirmed": "true"})
    assert "is published" in console("platform/publish", {"total": 395, "confirmed": "true"})
    done, stopped = run.finisher(), run.join()
    Annotator(run.project, stopped).work(3)
    stop_worker(run.project, 2, actor=MANAGER)
    prolific.complete(stopped, run.project.next_step(stopped).text)
    assert 'name="worker" value="2"' in console("platform/sync", {})
    assert "Approved 1." in console("platform/approve", {"worker": 2})
    total = re.search(r'name="total" value="(\d+)"', console("pay/quote", {}))[1]
    assert int(total) == with_fees(40 + 15) and not prolific.pay_calls
    assert "on its way" in console("pay/send", {"total": total})
    assert "Nothing was sent" in console("pay/send", {"total": total})
    prolific.settle()
    assert (prolific.received(done), prolific.received(stopped)) == (100, 75)


def test_only_a_real_submission_gets_in_and_it_does_in_any_browser(make_run, prolific):
    run = make_run().publish()
    owner, link = prolific.start(run.study)
    other, other_link = prolific.start(run.study)
    session = prolific.latest(owner)["id"]
    for wrong in (other_link.replace(other, owner), link.replace(session, "f" * 24), link.partition("&")[0]):
        assert run.follow(wrong).status_code == 403
    prolific.latest(other)["status"] = "RETURNED"
    assert run.follow(other_link).status_code == 403 and not run.accounts()
    assert run.follow(link).status_code == 302
    study.shut(run.project, actor=MANAGER)
    assert run.follow(link).status_code == 302
    assert list(run.accounts()) == [owner] and run.accounts()[owner].held is None


def test_a_signed_link_needs_no_lookup_and_a_forged_one_is_refused(make_run, prolific):
    prolific.signs = True
    run = make_run(prolific__signed_url=True).publish()
    name, link = prolific.start(run.study)
    assert run.follow(link.replace(name, "b" * 24)).status_code == 403
    assert run.follow(prolific.start(run.study, signer="someone else")[1]).status_code == 403
    assert run.follow(link).status_code == 302 and prolific.calls["submission"] == 0
    run.join(age=600)  # they read the welcome page for longer than a signature lasts
    assert prolific.calls["submission"] == 1


@pytest.mark.parametrize("fault", [500, 429, "hang"])
def test_an_arrival_waits_while_prolific_is_down(make_run, prolific, monkeypatch, fault):
    monkeypatch.setattr("gi_plugins.platforms._prolific_http.ARRIVAL_SECONDS", 0.2 if fault == "hang" else 30)
    run = make_run().publish()
    _, link = prolific.start(run.study)
    prolific.faults["submission"] = ("before", fault)
    reply = run.follow(link)
    assert reply.status_code == 503 and "You lose nothing" in reply.text and ">Start<" in reply.text
    monkeypatch.undo()
    prolific.faults.clear()
    assert run.follow(link).status_code == 302


def test_a_duplicated_study_pays_its_own_workers_and_takes_nobody_twice(make_run, prolific):
    run = make_run().publish()
    first, copy = run.finisher(), prolific.duplicate(run.study)
    second = run.finisher(copy)
    reply = run.follow(prolific.start(copy, first)[1])
    assert reply.status_code == 409 and "only once" in reply.text
    prolific.complete(first, run.project.next_step(first).text)  # they kept the code
    elsewhere = prolific.duplicate(run.study)
    _, link = prolific.start(elsewhere)
    prolific.studies[elsewhere]["external_study_url"] = "https://survey.example.org/"
    assert run.follow(link).status_code == 403
    syncing.sync(run.project, actor=MANAGER)
    assert prolific.latest(first)["status"] == "AWAITING REVIEW"
    syncing.approve(run.project, [1, 2], actor=MANAGER)
    assert bonuses.send(run.project, bonuses.propose(run.project, actor=MANAGER).total, actor=MANAGER) == [1, 2]
    prolific.settle()
    assert prolific.received(first) == prolific.received(second) == 100
    later = prolific.studies[studies.draft(run.project, 3, 2, actor=MANAGER).id]
    assert set(later["filters"][-1]["selected_values"]) == {run.study, copy}


@pytest.mark.parametrize("token", [TOKEN, ""])
def test_a_finisher_who_comes_by_a_second_study_in_the_same_browser_gets_no_code(make_run, prolific, token):
    run = make_run(token=token)
    link, browser = open_recruitment(run.project, True, actor=MANAGER), run.app.test_client()
    prolific.studies["a" * 24] = {"id": "a" * 24, "status": "ACTIVE", "external_study_url": link}
    name, first = prolific.start("a" * 24)
    assert run.follow(first, browser).status_code == 302
    Annotator(run.project, name).run()
    assert run.follow(first, browser).status_code == 303
    assert run.follow(prolific.start(prolific.duplicate("a" * 24), name)[1], browser).status_code == 409


def test_a_returned_submission_frees_its_lease_and_its_place_in_the_trial(make_run, prolific):
    run = make_run().publish()
    study.trial(run.project, 1, actor=MANAGER)
    Annotator(run.project, name := run.join()).work(1)
    following.follow(run.project)
    assert prolific.studies[run.study]["status"] == "PAUSED" and status(run.project)["leases"]
    prolific.latest(name)["status"] = "RETURNED"
    syncing.sync(run.project, actor=MANAGER)
    assert prolific.studies[run.study]["status"] == "ACTIVE" and not status(run.project)["leases"]
    with run.project.read() as tx:
        assert our_study(tx).taken == 0


def test_a_pause_that_fails_is_told_and_tried_again_and_prolifics_own_pause_stands(make_run, prolific, gated):
    run = make_run().publish()
    prolific.faults["transition"] = ("after", 502)
    assert "has not followed" in gated("study", "pause", run.project.path).output
    prolific.faults.clear()
    assert "has not followed" not in gated("study", "resume", run.project.path).output
    assert prolific.studies[run.study]["status"] == "ACTIVE"
    prolific.studies[run.study]["status"] = "PAUSED"
    assert "sends nobody new" in gated("platform", "sync", run.project.path).output
    assert prolific.studies[run.study]["status"] == "PAUSED"


def test_the_budget_counts_fees(make_run, prolific):
    run = make_run(budget__cents=400, pay__bonus_cents=0)
    with pytest.raises(InputError, match=r"\$4.94 with fees, and \$4.00 of the budget"):
        run.publish(5)
    run.publish(4)
    for _ in range(4):
        run.finisher()
    assert sum(account.earned for account in run.accounts().values()) <= 300
    assert max(account.earned for account in run.accounts().values()) == 100


def test_another_currency_is_not_published(make_run, prolific):
    prolific.currency = "GBP"
    with pytest.raises(InputError, match="pays in GBP"):
        make_run().publish()


def test_a_draft_needs_a_screen_out_reward_under_the_base_and_known_countries(make_run, prolific):
    run = make_run(recruiting__screened_out_cents=60)
    with pytest.raises(InputError, match="under the study's reward"):
        run.publish()
    change_settings(run.project, {"recruiting.screened_out_cents": 20, "prolific.countries": ["Atlantis"]})
    with pytest.raises(InputError, match="no country 'Atlantis'"):
        run.publish()
    assert not prolific.studies


def test_the_token_is_never_stored_logged_exported_or_shown(make_run, prolific, caplog):
    caplog.set_level("DEBUG")
    run = make_run().publish()
    run.finisher()
    bonuses.send(run.project, bonuses.propose(run.project, actor=MANAGER).total, actor=MANAGER)
    console, file = run.console(), io.StringIO()
    for name in exporters(run.project):
        export(run.project, name, file)
    write_report(run.project, file, actor=MANAGER)
    shown = [file.getvalue(), caplog.text, *map(console, ("platform", "pay", "recruiting", "settings"))]
    assert table(run.project, "payments") and not any(TOKEN in text for text in shown)
    assert not any(TOKEN.encode() in path.read_bytes() for path in run.project.path.glob("store/*.db*"))
    with pytest.raises(PlatformError, match="does not accept the token") as refusal:
        make_run(token="mistyped-Zq81").publish()
    assert "Zq81" not in str(refusal.value)
