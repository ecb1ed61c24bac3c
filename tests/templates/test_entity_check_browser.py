"""Checking a tagger's entities in Label Studio's own editor."""

import pytest
from playwright.sync_api import expect
from support.crowd import table
from support.scripted import Scripted

from gated import invite

TEXT = "🎉 <b>Veridian</b> said that Clara Voss will lead its cloud unit.\nShe spent six years at a rival."


@pytest.mark.parametrize("phone", [False, True])
def test_a_worker_is_corrected_in_practice_and_then_judges_an_entity(make_project, serve, open_tab, phone):
    project = make_project([{"text": TEXT, "spans": [[28, 38, "ORG"]]}], "liu2016", "entity-check", votes=1)
    serve(project)
    worker = Scripted(project, "w")
    worker.run(lambda step: step.kind == "question")
    tab = open_tab(invite(project, "w")[0], phone=phone)
    assert tab.wait() == "question"
    tab.submit()
    expect(tab.feedback).to_have_text("Choose an option.")
    tab.tick(["dont_know"])
    tab.submit()
    expect(tab.feedback).to_contain_text("The right answer is “Person”")
    assert tab.ticked() == ["dont_know"]
    tab.page.keyboard.press("1")
    assert tab.advance() == "question"

    worker.until_work()
    tab.page.reload()
    assert tab.wait() == "question" and tab.text == TEXT
    expect(tab.page.locator(".gi-text mark")).to_have_text("Clara Voss")
    tab.page.keyboard.press("1")
    assert tab.advance() == "finished"
    assert table(project, "labels")[0]["verdict"] == ["person"] and tab.errors == []
