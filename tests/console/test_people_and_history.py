"""Accounts and their revocation, the history of who did what, and edits that collide."""

import copy
import html
import json
import random
import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support.crowd import table

from gated import Actor, InputError, export, invite, revoke
from gated.engine.history import CollisionError, Seen, having_seen
from gated.services import adjudication, blinding, decisions, erasure, history, managing, people
from gated.services.actors import NotAllowedError
from gated.services.authoring import gold, settings
from gated.services.backups.restoring import restore
from gated.services.backups.saving import back_up
from gated.store.gold_entries import GoldEntryQueries

ADA = Actor("Ada", "manager")


def signed_in(manager, name, role="manager"):
    """Give a second browser on the same server."""
    other = copy.copy(manager)
    other.web = manager.app.test_client()
    other.web.get(urlsplit(invite(manager.project, name, role=role)[0]).path)
    other.token = other.hidden("/console/")["token"]
    return other


def done(project, kind=None):
    return [(one.actor, one.text) for one in history.every(project) if kind in (None, one.kind)]


def alert(page):
    return html.unescape(re.search(r'role="alert">(.*?)</p>', page, re.DOTALL)[1])


@pytest.fixture
def split(make_project):
    """The votes settle item 1, and leave items 2 and 3 undecided."""
    project = make_project(items=3, preset="base", votes=2)
    for name, other in (("quill", "travel"), ("marrow", "lived_in")):
        while (step := project.next_step(name)).kind == "question":
            project.answer(name, step.id, ["nationality" if "Person0" in step.text else other])
    return project


@pytest.mark.parametrize("role", ["worker", "expert", "manager", "viewer"])
def test_revoking_ends_one_persons_link_session_and_token_for_good(split, manage, role):
    app, page = manage(split).app, f"/{'gi' if role in ('worker', 'expert') else 'console'}/{split.id}/"
    links = [urlsplit(link).path for link in invite(split, "ada", "bo", role=role)]
    assert [urlsplit(invite(split, "ada", role=role)[0]).path] == links[:1]
    webs = [app.test_client() for _ in links]
    for web, link in zip(webs, links, strict=True):
        web.get(link)
    with split.read() as tx:
        token = people.credential(split, people.find(tx, "ada"), "test")
    assert people.holder(split, "test", token).actor == Actor("ada", role)
    assert people.holder(split, "another purpose", token) is None

    revoke(split, "ada")
    (fresh,) = invite(split, "ada", role=role)
    assert (webs[0].get(page).status_code, webs[0].get(links[0]).status_code) == (401, 401)
    assert people.holder(split, "test", token) is None
    assert webs[1].get(page).status_code < 400
    webs[0].get(urlsplit(fresh).path)
    assert webs[0].get(page).status_code < 400


def test_a_name_has_one_role_until_it_is_revoked(split):
    invite(split, "ada", role="viewer")
    for name, role in (("ada", "manager"), ("ada", "expert"), ("quill", "manager"), ("x", "owner"), (" ", "viewer")):
        with pytest.raises(InputError):
            invite(split, "new", name, role=role)
    revoke(split, "ada")
    invite(split, "ada", role="manager")
    with split.read() as tx:
        assert [(one.name, one.role) for one in people.everyone(tx)] == [
            *[("ada", "manager"), ("quill", "worker"), ("marrow", "worker")]
        ]


def test_the_commands_name_who_ran_them(split, gated, monkeypatch):
    monkeypatch.setenv("LOGNAME", "mo")
    assert "/console/" in gated("invite", split.path, "Vi", "--role", "viewer").output
    monkeypatch.setenv("GATED_ACTOR", "Mo Li")
    gated("revoke", split.path, "Vi")
    assert "Nobody in this project" in gated("revoke", split.path, "quill", "Vo", fails=True).output
    listed = json.loads(gated("people", split.path, "--json").output)
    assert [one["revoked"] for one in listed] == [True, False, False]
    gated("crowd", "stop", split.path, "quill")
    gated("export", split.path, "labels")
    assert done(split)[-4:] == [
        ("mo", "Invited Vi as viewer."),
        ("Mo Li", "Revoked the viewer Vi."),
        ("Mo Li", "Stopped quill."),
        ("Mo Li", "Exported 1 rows of labels as jsonl."),
    ]
    assert table(split, "history")[-1]["actor"] == "Mo Li"


def test_no_command_acts_under_the_name_of_nobody():
    commands = (Path(people.__file__).parents[1] / "cli").rglob("*.py")
    assert not [file.name for file in commands if "MANAGER" in file.read_text()]


def test_the_people_page_invites_and_revokes(split, manage):
    manager = manage(split)
    link = re.search(r'invitation" value="([^"]*)"', manager.post("people/invite", names="Bo", role="manager"))[1]
    web = manager.app.test_client()
    assert "Overview" in web.get(urlsplit(link).path, follow_redirects=True).text
    assert "Revoked" in manager.post("people/revoke", name="Bo")
    assert web.get(f"/console/{split.id}/overview").status_code == 401


def test_a_restore_revives_nobody_and_keeps_the_history(split, tmp_path):
    roles = {"Bo": "manager", "Eve": "expert", "quill": "worker"}
    old = [invite(split, name, role=role)[0].rpartition("/")[2] for name, role in roles.items()]
    back_up(split.path, tmp_path / "b.zip", actor=ADA)
    revoke(split, *roles)
    new = [invite(split, name, role=roles.get(name, "viewer"))[0].rpartition("/")[2] for name in ("Eve", "Vi")]
    before = done(split)
    restore(tmp_path / "b.zip", split.path, replace=True, actor=ADA)
    assert not any(people.holder(split, people.INVITATION, token) for token in old)
    assert all(people.holder(split, people.INVITATION, token) for token in new)
    assert done(split)[:-1] == before and done(split)[-1][1].startswith("Restored")


def test_an_expert_adjudicates_under_their_name_and_sees_nothing_that_an_audit_may_ask(split, manage):
    manager = manage(split)
    eve = signed_in(manager, "Eve", "expert")
    assert eve.web.get(f"/console/{split.id}/", follow_redirects=True).status_code == 200
    for page in ("adjudication/1", "gold/new?item=1"):
        assert "Person0" not in eve.get(page, 403)
    eve.post("adjudication/1", answer="travel", status=403)
    eve.post("adjudication/2", answer="travel")
    assert done(split, "adjudication") == [("Eve", "Decided “s1”: “Travelled to”.")]
    assert "decided by Eve" in manager.get("adjudication/2")
    manager.post("adjudication/3", answer="travel")
    assert "no decision of yours" in eve.post("adjudication/3/undo", status=422)
    eve.post("adjudication/2/undo")


def test_a_plugin_keeps_an_expert_from_an_item_its_gold_and_its_history(split, monkeypatch):
    invite(split, "Eve", role="expert")
    eve = Actor("Eve", "expert")
    with split.read() as tx:
        record = tx.items.record(2)
    decisions.decide(split, 2, record | {"relations": ["travel"]}, as_gold=True, actor=ADA)
    with split.read() as tx:
        made = GoldEntryQueries(tx).of_item(2)
        assert made in blinding.visible_gold(tx, eve) and len(adjudication.votes_on(tx, 2, actor=eve)) == 2
        monkeypatch.setattr(tx.hook, "blind_items", lambda tx, expert: [[2]])
        assert made not in blinding.visible_gold(tx, eve) and not blinding.gold(tx, made.id, eve)
        assert {one.text for one in history.Listing(tx, actor=eve).read(0, 9)} == {history.BLIND}
        with pytest.raises(NotAllowedError):
            adjudication.votes_on(tx, 2, actor=eve)


def test_the_services_refuse_a_role_whatever_the_page(split):
    for role in ("expert", "viewer", "worker"):
        who = Actor("x", role)
        calls = [
            lambda who: invite(split, "y", role="manager", actor=who),
            lambda who: revoke(split, "quill", actor=who),
            lambda who: settings.change_settings(split, {"votes": 3}, actor=who),
            lambda who: managing.stop_worker(split, 1, actor=who),
        ]
        if role != "expert":
            calls += [lambda who: decisions.undo(split, 2, actor=who), lambda who: gold.keep(split, 1, actor=who)]
        if role != "viewer":
            calls += [lambda who: export(split, "history", None, actor=who)]
        for call in calls:
            with pytest.raises(NotAllowedError):
                call(who)


def test_the_second_to_decide_is_told_and_keeps_their_answer(split, manage):
    ada, eve = (signed_in(manage(split), *who) for who in (("Ada", "manager"), ("Eve", "expert")))
    hers, theirs, other = ada.hidden("adjudication/2"), eve.hidden("adjudication/2"), eve.hidden("adjudication/3")
    ada.post("adjudication/2", hers, answer="travel")
    page = eve.post("adjudication/2", theirs, 422, answer="place_of_death", also="gold")
    assert re.search("Ada, .*: Decided “s1”: “Travelled to”", alert(page))
    kept = eve.fields(page)
    assert "place_of_death" in kept["result"] and not done(split, "gold")
    eve.post("adjudication/3", other, answer="travel")

    stale = ada.hidden("adjudication/2")
    eve.post("adjudication/2", kept)
    assert "Eve" in alert(ada.post("adjudication/2/undo", stale, 422))
    assert [row["relations"] for row in table(split, "labels") if row["id"] == "s1"] == [["place_of_death"]]


def test_settings_collide_only_where_both_changed_one(manager, project):
    bo = signed_in(manager, "Bo")
    first, second = manager.form("settings"), bo.form("settings")
    bo.post("settings", second | {"votes": "5", "title": "Bo's"})
    manager.post("settings", first | {"lease_minutes": "11"})
    page = manager.post("settings", first | {"votes": "4", "lease_minutes": "12"}, 422)
    assert re.search(r"Bo, .*votes from \d to 5", alert(page)) and manager.fields(page)["votes"] == "4"
    manager.post("settings", manager.fields(page))
    now = project.config.project
    assert (now.votes, now.lease_minutes, now.title) == (4, 12, "Bo's")


def test_an_edit_by_hand_is_recorded_as_one_and_collides_too(manager, project):
    form, file = manager.form("tutorial/1"), project.path / "tutorial.toml"
    file.write_text(file.read_text().replace(f'"{form["title"]}"', '"By hand"', 1))
    page = manager.post("tutorial/1", form | {"text": "Mine."}, 422)
    assert re.search(r"\(hand edit\), .*added “By hand”", alert(page)) and manager.fields(page)["text"] == "Mine."
    assert [actor for actor, _ in done(project, "tutorial")] == ["(hand edit)"]


def test_a_page_that_was_moved_meanwhile_is_still_the_one_that_is_saved(manager, project):
    form, first = manager.form("tutorial/1"), manager.form("tutorial/0")
    signed_in(manager, "Eve", "expert").post("tutorial/0/remove")
    page = manager.post("tutorial/1", form | {"text": "Mine."}, 422)
    assert f"removed “{first['title']}”" in alert(page)
    manager.post("tutorial/1", manager.fields(page))
    assert [manager.form("tutorial/0")[name] for name in ("title", "text")] == [form["title"], "Mine."]
    assert manager.form("tutorial/1")["text"] != "Mine."


def test_gold_that_was_changed_or_removed_meanwhile_loses_nothing_typed(manager):
    eve, form = signed_in(manager, "Eve", "expert"), manager.form("gold/1")
    eve.post("gold/1", eve.form("gold/1") | {"explanation": "Hers."})
    page = manager.post("gold/1", form | {"explanation": "Mine."}, 422)
    assert "set explanation to “Hers.”" in alert(page)
    eve.post("gold/1/remove")
    page = manager.post("gold/1", manager.fields(page), 422)
    assert "Removed gold 1" in alert(page) and "gold/new" in page
    manager.post("gold/new", manager.fields(page))
    assert "Mine." in [row.get("explanation") for row in table(manager.project, "gold")]


def test_an_item_that_was_mended_meanwhile_loses_nothing_typed(manager):
    bo, form = signed_in(manager, "Bo"), manager.form("corpus/1")
    bo.post("corpus/1", bo.form("corpus/1") | {"field.text": "Person0 left Place0."})
    page = manager.post("corpus/1", form | {"field.text": "Person0 saw Place0."}, 422)
    assert "Bo: Reworded" in alert(page) and "Person0 saw Place0." in page


def test_no_order_of_opening_and_sending_overwrites_unawares(split):
    rng, forms, known, writes = random.Random(1), {}, {}, {"a": [], "b": []}
    for turn in range(200):
        name, subject = rng.choice("xyz"), rng.choice("ab")
        if name not in forms:
            with split.read() as tx:
                forms[name], known[name] = str(Seen(tx.history.last())), copy.deepcopy(writes)
            continue
        seen, is_aware = Seen.parse(forms.pop(name)), known[name][subject] == writes[subject]
        try:
            with having_seen(seen), split.write() as tx:
                tx.history.record(Actor(name, "manager"), "test", "Wrote.", subject)
        except CollisionError:
            assert not is_aware
            forms[name], known[name][subject] = str(seen), list(writes[subject])
        else:
            assert is_aware
            writes[subject].append(turn)
    assert len(done(split, "test")) == len(writes["a"] + writes["b"]) > 40


def test_erasing_someone_erases_them_from_the_history(split):
    invite(split, "quill")
    invite(split, "Evelyn", role="expert")
    managing.stop_worker(split, 2, "Copied from Quill.", actor=ADA)
    with split.read() as tx:
        record = tx.items.record(2) | {"relations": []}
    decisions.decide(split, 2, record, actor=Actor("Evelyn", "expert"))
    erasure.erase(split, 1, 3, despite_debt=True, actor=ADA)
    assert {("Ada", "Stopped marrow: “Copied from erased-1.”"), ("erased-3", "Decided “s1”: “None”.")} < {*done(split)}
    stored = b"".join(file.read_bytes() for file in (split.path / "store").glob("*.db*")).lower()
    assert b"quill" not in stored and b"evelyn" not in stored


def test_the_history_is_paged_and_filtered(split, manage):
    with split.write() as tx:
        for number in range(60):
            tx.history.record(
                Actor("<b>Bo", "manager") if number else ADA, "pay" if number % 2 else "gold", f"#{number}."
            )
    manager = manage(split)

    def shown(query):
        return re.findall(r"#(\d+)\.", manager.get(f"history?{query}"))

    assert shown("") + shown("page=2") == [str(number) for number in reversed(range(60))]
    assert (len(shown("kind=pay")), shown("by=Ada"), shown("by=Ada&kind=pay"), shown("by=%00")) == (30, ["0"], [], [])
    assert "<b>Bo" not in manager.get("history")
