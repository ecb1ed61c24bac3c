"""A manager invites an expert in Chromium, and both decide the same item."""

import re
from urllib.parse import urlsplit

from playwright.sync_api import expect
from support.browser import hosted
from support.console import choice
from support.crowd import table

from gated import invite


def test_an_experts_one_link_leads_to_the_editor_and_to_the_console(make_project, manage, editor, open_tab):
    project = make_project(items=3, preset="base", votes=2)
    for name, other in (("quill", "travel"), ("marrow", "lived_in")):
        while (step := project.next_step(name)).kind == "question":
            project.answer(name, step.id, ["nationality" if "Person0" in step.text else other])
    app = manage(project).app
    app.extensions["editor"] = editor
    with hosted(app) as address:
        ada = open_tab(address + urlsplit(invite(project, "Ada", role="manager")[0]).path).page
        ada.get_by_role("link", name="People").click()
        ada.get_by_label("Names, one on each line").fill("Eve")
        ada.get_by_role("button", name="Make links").click()
        tab = open_tab(address + urlsplit(ada.locator(".invitation").input_value()).path)
        assert tab.wait() == "question"
        eve = tab.page
        eve.get_by_role("link", name="Console").click()
        for page in (eve, ada):
            page.get_by_role("navigation", name="Console").get_by_role("link", name="Adjudication").click()
        choice(eve, "place_of_death").check()
        choice(ada, "travel").check()
        ada.get_by_role("button", name="Decide Enter").click()
        expect(ada.get_by_role("status")).to_contain_text("s1 is labelled")

        eve.get_by_role("button", name="Decide Enter").click()
        expect(eve.get_by_role("alert")).to_contain_text(re.compile("Ada, .*Travelled to"))
        expect(choice(eve, "place_of_death")).to_be_checked()
        eve.get_by_role("button", name="Decide Enter").click()
        expect(eve.get_by_role("status")).to_contain_text("s1 is labelled")
        assert [row["relations"] for row in table(project, "labels") if row["id"] == "s1"] == [["place_of_death"]]

        ada.get_by_role("link", name="People").click()
        ada.on("dialog", lambda dialog: dialog.accept())
        ada.get_by_role("row", name="Eve").get_by_role("button", name="Revoke").click()
        expect(ada.get_by_role("status")).to_contain_text("Eve is revoked")
        eve.reload()
        expect(eve.get_by_role("heading", name="Sign in")).to_be_visible()
