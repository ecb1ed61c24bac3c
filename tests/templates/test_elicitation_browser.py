"""Writing and checking variants in Label Studio's own editor."""

import pytest
from playwright.sync_api import expect
from support.crowd import table
from support.servers import eventually, mirrored

from gated import invite

SCENARIO = "You want to know whether it will rain <tomorrow>."


@pytest.mark.parametrize("phone", [False, True])
def test_a_variant_is_written_and_checked(make_project, serve, open_tab, studio, phone):
    project = make_project([{"text": SCENARIO}], "base", "elicitation", votes=1, task__variants=1, captcha__tries=200)
    server = serve(project)
    writing, checking = invite(project, "writer", "checker")
    tab = open_tab(writing, phone=phone)
    assert tab.wait() == "page"
    with tab.page.expect_navigation():  # a bot that posts the form without the work
        tab.page.evaluate("const form = document.forms[0]; form.elements.key.remove(); form.submit()")
    expect(tab.page.get_by_role("alert")).to_contain_text("The check was not finished")
    expect(tab.page.locator("#gi-captcha")).to_have_text("Done. Thank you.")
    assert tab.advance() == "question" and tab.text == SCENARIO

    box, keyboard = tab.page.locator(".gi-writing textarea"), tab.page.keyboard
    box.fill(SCENARIO)
    tab.submit()
    expect(tab.feedback).to_contain_text("copies the scenario")
    expect(box).to_have_value(SCENARIO)

    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.page.evaluate('navigator.clipboard.writeText("Could you tell me the forecast?")')
    box.clear()
    keyboard.press("Control+v")
    tab.page.wait_for_timeout(250)  # the editor ignores a second submit within 200 ms
    tab.submit()
    expect(tab.feedback).to_contain_text("rather than paste")
    expect(box).to_have_value("Could you tell me the forecast?")

    box.clear()
    keyboard.type("any showers at 1 tomorow?", delay=15)
    assert tab.advance(lambda: keyboard.press("Control+Enter")) == "finished"
    assert tab.errors == [] and all(url.startswith(server.url) for url in tab.requests)

    tab = open_tab(checking, phone=phone)
    assert tab.wait() == "question" and tab.text == "any showers at 1 tomorow?"
    tab.tick(["fits"])
    assert tab.advance() == "question"
    expect(tab.page.locator(".gi-text mark")).to_have_text("tomorow")
    tab.tick(["misspelt"])
    assert tab.advance() == "finished"
    assert [(row["text"], row["status"]) for row in table(project, "variants")] == [
        ("any showers at 1 tomorow?", "misspelt")
    ]
    eventually(lambda: sum(len(task["annotations"]) for task in mirrored(studio, project)) == 3)
