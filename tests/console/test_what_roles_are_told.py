"""What experts and viewers are told in downloads, refusals and labels, and while a project has faults."""

import re
from urllib.parse import urlsplit

import pytest
from support.crowd import Annotator, item, table

from gated import Actor, InputError, change_settings, invite
from gated.services import decisions, exporting, tokens
from gated.services.actors import MANAGER
from gated.services.authoring import gold
from gated.services.payouts import recording
from gated.services.recruiting import opening
from gated.store.gold_entries import GoldEntryQueries

EVE = Actor("Eve", "expert")
CODE = "SECRETCODE7"


@pytest.fixture
def tied(make_project):
    settings = {"votes": 2, "pay__enabled": True, "completion__finished": CODE}
    project = make_project(items=[item(n) for n in range(2)], preset="base", **settings)
    for name, answer in (("quillfeather", ["travel"]), ("marrowgate", ["lived_in"])):
        while (step := project.next_step(name)).kind in ("question", "page"):
            project.answer(name, step.id, answer)
    return project


def signed_in(manager, name, role):
    web = manager.app.test_client()
    web.get(urlsplit(invite(manager.project, name, role=role)[0]).path)
    return web


def test_no_table_that_a_viewer_downloads_holds_a_link_a_token_or_a_code(tied, manage):
    recording.record_payout(tied, actor=MANAGER)
    secrets = [link.rpartition("/")[2] for role in ("manager", "worker") for link in invite(tied, role, role=role)]
    secrets += [CODE, tied.secret, opening.path(tied), tokens.issue(tied, "pipeline")]
    web = signed_in(manager := manage(tied), "Vi", "viewer")
    for name in exporting.exporters(tied):
        reply = web.get(manager.path(f"handover/export/{name}"))
        assert reply.status_code == 200 and not [secret for secret in secrets if secret in reply.text], name


@pytest.mark.parametrize("role", ["expert", "viewer"])
def test_the_labels_can_be_read_by_all_and_changed_by_managers(tied, manage, role):
    manager = manage(tied)
    page = signed_in(manager, "Jo", role).get(manager.path("labels")).text
    assert all(option.name in page for option in tied.config.stages["relations"].options)
    assert "<textarea" not in page and "No definition yet" not in page


def test_an_expert_s_decision_is_an_expert_s_and_can_be_undone_and_made_gold(tied, manage):
    with tied.read() as tx:
        answered = tx.items.record(1) | {"relations": ["travel"]}
    web = signed_in(manager := manage(tied), "Eve", "expert")
    decisions.decide(tied, 1, answered, actor=EVE)
    assert [row["settled_by"] for row in table(tied, "labels")] == ["expert"]
    assert "decided by Eve" in web.get(manager.path("adjudication/1")).text
    decisions.undo(tied, 1, actor=EVE)
    assert table(tied, "labels") == []
    decisions.decide(tied, 1, answered, actor=EVE)
    gold.save(tied, answered | {"relations": ["lived_in"]}, actor=EVE)
    assert [(row["settled_by"], row["relations"]) for row in table(tied, "labels")] == [("gold", ["lived_in"])]


def test_only_a_manager_hears_which_setting_needs_more_gold(make_project):
    project = make_project(30)
    Annotator(project, "w").work(1)
    with project.read() as tx:
        most = GoldEntryQueries(tx).all()[1:]
    messages = []
    for actor in (MANAGER, EVE):
        with pytest.raises(InputError, match="too little to check them") as refusal:
            gold.remove(project, *most, actor=actor)
        messages.append(str(refusal.value))
    assert len(messages[0]) > len(messages[1]) and messages[1].endswith("until you have enough new.")


def test_an_expert_is_not_told_of_a_budget_that_is_too_small(make_project, manage):
    project = make_project(30)
    with project.read() as tx:
        gold.save(project, GoldEntryQueries(tx).all()[0].record | {"starter": False}, actor=MANAGER)
    change_settings(project, {"budget.cents": 1})
    web = signed_in(manager := manage(project), "Eve", "expert")
    assert "The budget of" in manager.get("pilot")
    for page in ("pilot", "gold", "tutorial", "labels", "adjudication", "history", f"/gi/{project.id}/", "/console/"):
        assert not re.search(r"budget|\$\d", web.get(manager.path(page)).text, re.IGNORECASE), page
