"""The worker's page does what it says: stray presses, changed definitions, outages and reports, in Chromium."""

import time

import pytest
from playwright.sync_api import expect
from support.browser import path_of
from support.crowd import table

from gated import hookimpl, invite

TEXTS = [{"text": f"Ada met Bo on day {number}"} for number in range(6)]
WORD = """(word) => {
    const walker = document.createTreeWalker(document.querySelector(".lsf-richtext__container"), NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && !walker.currentNode.data.includes(word));
    const range = new Range(), start = walker.currentNode.data.indexOf(word);
    range.setStart(walker.currentNode, start);
    range.setEnd(walker.currentNode, start + word.length);
    return range;
}"""


@pytest.fixture
def clock():
    return time.time


class Suggester:
    """Fills an answer in, so that a stray Submit would be accepted."""

    @hookimpl
    def suggest_answer(self):
        return ["travel"]


def centre(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def word(tab, text):
    return centre(tab.page.evaluate(f"(word) => ({WORD})(word).getBoundingClientRect().toJSON()", text))


def settled(tab):
    expect(tab.page.locator("body.gi-settling")).to_have_count(0)


def test_no_press_answers_a_question_that_was_not_yet_shown(make_project, visit):
    project = make_project(6, "base", votes=1, consent__text="Read this.")
    tab = visit(project)
    tab.site.main.config.manager.register(Suggester())
    tab.page.check("#gi-yes")
    tab.advance()
    tab.advance()
    page, submit = tab.page, tab.page.get_by_test_id("bottombar-submit-button")

    def answers():
        settled(tab)
        tab.wait()
        assert tab.ticked() == ["travel"] and tab.errors == []
        return len(table(project, "answers"))

    # The second click of a double click, at its worst: just after the next question is drawn.
    page.evaluate(
        """() => document.addEventListener("gi:task", () => setTimeout(() => {
            document.querySelector("[data-testid=bottombar-submit-button]").click();
        }), { once: true })"""
    )
    tab.advance()
    assert answers() == 2

    before = tab.step
    page.keyboard.down("Control")
    while tab.step == before:
        page.keyboard.down("Enter")
    settled(tab)
    for _ in range(5):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.keyboard.up("Control")
    assert answers() == 3

    # A button that goes down before a question is shown, and up long after.
    place = centre(submit.bounding_box())
    page.mouse.move(*place)
    page.evaluate("() => { [window.frame, window.late] = [requestAnimationFrame, []]; }")
    page.evaluate("() => { requestAnimationFrame = (act) => late.push(act); }")
    before = tab.step
    page.keyboard.press("Control+Enter")  # without frames, the next question is not drawn
    page.wait_for_selector("body.gi-settling")
    page.mouse.down()
    page.evaluate("() => { requestAnimationFrame = frame; late.forEach((act) => frame(act)); }")
    tab.wait(before)
    settled(tab)
    page.mouse.up()
    assert answers() == 4

    tab.advance()
    assert answers() == 5


def test_an_empty_answer_must_be_meant_and_fast_keys_break_nothing(make_project, visit):
    project = make_project(TEXTS, "base", "entities", votes=1, task__labels_per_stage=6)
    tab = visit(project)
    tab.submit()
    expect(tab.feedback).to_contain_text("tick “Nothing to mark”")
    assert table(project, "answers") == []

    before = tab.step
    tab.page.keyboard.press("0")
    while tab.step == before:
        for key in ("Control+Enter", "1", "Backspace"):
            tab.page.keyboard.press(key)
    tab.wait()
    settled(tab)
    expect(tab.page.get_by_label("Nothing to mark")).not_to_be_checked()
    assert [row["value"] for row in table(project, "answers")] == [[]]

    place = centre(tab.page.get_by_test_id("bottombar-submit-button").bounding_box())
    for gap in (250, 600):
        before = tab.step
        tab.page.get_by_label("Nothing to mark").check()
        tab.page.mouse.click(*place)
        tab.page.wait_for_timeout(gap)
        tab.page.mouse.click(*place)
        tab.wait(before)
        settled(tab)
    assert len(table(project, "answers")) == 3
    assert tab.errors == []


def test_on_a_phone_the_tapped_mark_is_removed_and_the_label_stays_on(make_project, visit):
    project = make_project(TEXTS, "base", "entities", votes=1, task__labels_per_stage=6)
    tab = visit(project, phone=True)
    page, marks = tab.page, tab.page.locator(".htx-highlight")
    for text in ("Ada", "Bo"):
        page.evaluate(f"(word) => getSelection().addRange(({WORD})(word))", text)  # as a long press does
        page.locator(".lsf-label", has_text="Person").tap()
    expect(marks).to_have_text(["Ada", "Bo"])
    marks.first.tap()
    page.get_by_role("button", name="Remove mark “Ada”").tap()
    expect(marks).to_have_text(["Bo"])

    expect(page.locator("#gi-marking")).to_contain_text("mark them as Person")
    for text in ("met", "day"):
        page.touchscreen.tap(*word(tab, text))
        expect(page.get_by_role("button", name=f"Remove mark “{text}”")).to_be_visible()
    marks.last.tap()
    page.locator(".lsf-label", has_text="Place").tap()
    tab.advance()
    [spans] = [row["value"] for row in table(project, "answers")]
    assert [(span["start"], span["label"]) for span in spans] == [(4, "person"), (8, "person"), (14, "location")]
    assert tab.errors == []


def test_a_changed_definition_is_shown_with_the_next_question(make_project, visit):
    project = make_project(4, "base", votes=1)
    tab = visit(project)
    tab.tick([])
    tab.advance()
    assert sum("/data?labeling=1" in url for url in tab.requests) == 1

    labels = project.path / "labels.toml"
    labels.write_text(labels.read_text().replace('definition = """', 'definition = """Mind the gap. ', 1))
    project.reload()
    tab.tick([])
    tab.advance()
    expect(tab.page.locator("#gi-definitions")).to_contain_text("Mind the gap.")


def test_pages_outlast_an_outage_and_a_report_in_practice_is_kept(make_project, visit):
    project = make_project(4)
    tab = visit(project)
    page, first = tab.page, tab.step
    tab.context.set_offline(True)
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("heading", name="The server is down")).to_be_visible()
    tab.context.set_offline(False)
    assert tab.wait(first) == "page"

    second = tab.step
    page.add_init_script(
        'addEventListener("pageshow", () => setTimeout(() => document.getElementById("gi-continue")?.click()))'
    )
    page.reload()
    settled(tab)
    assert tab.step == second
    while tab.advance() == "page":
        pass

    practice = tab.step
    for words in ("The answer is wrong.", "And a word is missing."):
        page.get_by_role("button", name="Report", exact=True).click()
        expect(page.get_by_text("you still need to answer this one")).to_be_visible()
        expect(page.get_by_text("another question in its place")).to_be_hidden()
        page.locator("#gi-reason").fill(words)
        with page.expect_response("**/annotations?*"):
            page.get_by_role("button", name="Send report").click()
        expect(tab.feedback).to_contain_text("we have your report")
    [report] = table(project, "reports")
    assert (report["report"], report["text"]) == ("The answer is wrong.\nAnd a word is missing.", tab.text)
    assert tab.step == practice == str(project.next_step("w").id)


def test_a_report_past_the_cap_is_refused_before_it_is_written(make_project, visit):
    project = make_project(4, "base", skips__reports_per_batch=1)
    tab = visit(project)
    for _ in range(2):  # opening the form uses up no report
        tab.page.get_by_role("button", name="Report", exact=True).click()
        tab.page.get_by_role("button", name="Cancel").click()
    assert project.report("w", int(tab.step), "Garbled.").accepted
    tab.advance(tab.page.reload)
    tab.page.get_by_role("button", name="Report", exact=True).click()
    expect(tab.feedback).to_contain_text("You cannot report any more")
    expect(tab.page.locator("#gi-report")).to_be_hidden()


def test_a_waiting_page_outlasts_an_outage(make_project, visit):
    project = make_project(1, "base", votes=1)
    held = project.next_step("other")
    tab = visit(project)
    tab.page.clock.install()
    tab.page.reload()
    assert tab.wait() == "wait"
    tab.context.set_offline(True)
    tab.page.clock.fast_forward(16_000)
    expect(tab.page.get_by_role("heading", name="The server is down")).to_be_visible()
    project.answer("other", held.id, [])
    tab.context.set_offline(False)
    expect(tab.page.get_by_role("heading", name="You have finished")).to_be_visible()


def test_the_front_page_offers_a_worker_each_of_their_projects(make_project, visit):
    project = make_project(3, title="News")
    tab = visit(project)
    tab.context.add_cookies([{"name": "gated_1", "value": "of a project that is gone", "url": tab.root}])
    tab.page.goto(tab.root)
    expect(tab.page.locator("h1")).to_have_text("Welcome")

    other = make_project(3, title="<b>Sport</b>")
    tab.site.scratch[other.id] = other
    tab.page.goto(tab.root + path_of(invite(other, "w")[0]))
    tab.page.goto(tab.root)
    assert sorted(tab.page.get_by_role("link").all_inner_texts()) == ["<b>Sport</b>", "News"]
    tab.page.get_by_role("link", name="News").click()
    expect(tab.page.locator(".gi-title")).to_have_text("News")
