"""Annotators in Chromium, in the editor of a real Label Studio."""

import time

import pytest
from playwright.sync_api import expect
from support.crowd import answer_key, item, made_up_truth, table
from support.servers import eventually, mirrored, serving

from gated import invite


@pytest.fixture
def clock():
    return time.time


def truth(tab, key):
    offered = [box.get_attribute("name") for box in tab.page.locator(".lsf-choice input").all()]
    return [name for name in (key[tab.text] if tab.text in key else made_up_truth(tab.text)) if name in offered]


def work(tab, key, until, careless=False):
    """Answer until `until(tab)` or an end. A careless worker is wrong at first, on each screening question."""
    kind = tab.wait()
    while kind in ("page", "question") and not until(tab):
        if kind == "question":
            right = truth(tab, key)
            if careless and tab.progress.startswith("Question"):
                tab.tick([] if right else ["travel"])
                tab.submit()
                expect(tab.feedback).to_contain_text("The right answer is")
            tab.tick(right)
        kind = tab.advance()
    return kind


def test_tutorial_screening_and_a_batch_then_a_second_worker_is_stopped(make_project, serve, studio, open_tab):
    project = make_project(30)
    server, key = serve(project), answer_key(project)
    careful, careless = invite(project, "careful", "careless")

    tab = open_tab(careful)
    expect(tab.page.locator("h1")).to_have_text("Welcome")
    work(tab, key, lambda tab: tab.page.locator(".gi-text").count())
    assert tab.page.locator(".gi-text mark").all_inner_texts() == ["Danish", "Mette Skovgaard"]
    expect(tab.page.locator("#gi-definitions h3:visible")).to_have_text(["Has nationality", "Lived in"])
    step = tab.step
    tab.page.keyboard.press("1")
    tab.submit()
    expect(tab.feedback).to_contain_text("holds a national office")
    assert (tab.ticked(), tab.step) == (["nationality"], step)
    tab.page.get_by_test_id("bottombar-skip-button").click()
    expect(tab.feedback).to_contain_text("cannot be skipped")
    tab.wait()
    tab.tick(["nationality"])
    tab.page.keyboard.press("2")
    assert tab.advance(lambda: tab.page.keyboard.press("Control+Enter")) == "question"

    assert work(tab, key, lambda tab: tab.page.locator("h1:visible", has_text="Batch 1 is done").count()) == "page"
    expect(tab.page.locator("main")).to_contain_text("5 of 5")
    expect(tab.page.locator("main")).to_contain_text("You have earned $0.50")
    assert all(url.startswith((server.url, "data:", "blob:")) for url in tab.requests)
    assert tab.errors == []

    second = open_tab(careless)
    assert work(second, key, lambda _: False, careless=True) == "stopped"
    expect(second.page.locator("main")).to_contain_text("You keep all that you have earned")

    answers = table(project, "answers")
    assert [row["worker"] for row in answers] == ["careful"] * 20
    eventually(lambda: sum(len(task["annotations"]) for task in mirrored(studio, project)) == 20)


def test_reload_second_tab_skip_report_and_the_ways_out(make_project, serve, open_tab):
    project = make_project(4, "base", votes=1)
    serve(project)
    tab = open_tab(invite(project, "a")[0])
    tab.wait()
    first = tab.step
    tab.page.reload()
    tab.wait()
    twin = tab.context.new_page()
    twin.goto(tab.page.url)
    expect(twin.locator("body")).to_have_attribute("data-step", first)
    assert tab.step == first

    tab.submit()
    expect(tab.feedback).to_contain_text("Choose an option")
    tab.tick(["travel", "none"])
    tab.submit()
    expect(tab.feedback).to_contain_text("cannot go with another option")
    tab.tick(["travel"])
    tab.advance()
    twin.locator('.lsf-choice label:has(input[name="lived_in"])').click()
    twin.get_by_test_id("bottombar-submit-button").click()
    expect(twin.locator("body")).to_have_attribute("data-step", tab.step)

    tab.submit()
    expect(tab.feedback).to_contain_text("Choose an option")
    tab.advance(tab.page.get_by_test_id("bottombar-skip-button").click)
    tab.page.get_by_role("button", name="Report", exact=True).click()
    expect(tab.page.get_by_text("another question in its place")).to_be_visible()
    tab.page.keyboard.type("1 word is <missing>")
    assert tab.ticked() == []
    tab.advance(tab.page.get_by_role("button", name="Send report").click)
    assert [row["report"] for row in table(project, "reports")] == ["1 word is <missing>"]
    assert [row["value"] for row in table(project, "answers")] == [["travel"]]

    for _ in range(2):
        project.answer("b", project.next_step("b").id, [])
    other = open_tab(invite(project, "c")[0])
    assert other.wait() == "wait"
    tab.tick([])
    assert tab.advance() == "finished"
    assert other.page.locator("h1").inner_text() != tab.page.locator("h1").inner_text()


def test_an_answer_given_while_the_server_is_down_arrives_when_it_is_back(make_project, studio, open_tab):
    project = make_project(3, "base")
    with serving(project.path, studio) as server:
        tab = open_tab(invite(project, "a")[0])
        tab.wait()
    step = tab.step
    tab.tick(["travel"])
    tab.submit()
    expect(tab.page.get_by_role("heading", name="The server is down")).to_be_visible()
    with serving(project.path, studio, port=server.url.rpartition(":")[2]):
        assert tab.wait(step) == "question"
    assert [row["value"] for row in table(project, "answers")] == [["travel"]]


def test_text_stays_text_and_highlights_hold_after_emoji_on_a_phone(make_project, serve, open_tab):
    texts = ["🎉 Ada met Bo", "👩‍👩‍👧 Ada <img src=x onerror=alert(1)> <b>paid</b> $5 & $text to Bo " + "w" * 90]
    spans = [{"subject": {"start": t.index("Ada"), "end": t.index("Ada") + 3}} for t in texts]
    items = [
        item(n) | span | {"text": text, "object": {"start": text.index("Bo"), "end": text.index("Bo") + 2}}
        for n, (text, span) in enumerate(zip(texts, spans, strict=True))
    ]
    project = make_project(items, "base", votes=1, shuffle=False)
    serve(project)
    tab = open_tab(invite(project, "a")[0], phone=True)
    tab.wait()
    tab.page.get_by_role("button", name="Definitions").tap()
    expect(tab.page.locator("#gi-definitions")).to_be_in_viewport()
    for text in texts:
        assert tab.text == text
        assert tab.page.locator(".gi-text mark").all_inner_texts() == ["Ada", "Bo"]
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 390
        expect(tab.page.get_by_test_id("bottombar-submit-button")).to_be_in_viewport(ratio=1)
        tab.tick(["travel"])
        tab.advance()
    labels = table(project, "labels")
    assert [row["text"][row["object"]["start"] : row["object"]["end"]] for row in labels] == ["Bo", "Bo"]
