"""The page runs ahead of the server, keeps what is unsent and takes back a slip, in Chromium."""

import io
import time

import pytest
from PIL import Image
from playwright.sync_api import expect
from support.browser import path_of
from support.crowd import table, write_jsonl

from gated import ImportRequest, PilotRecords, import_files, invite

ANSWERS = "**/annotations?*"
LOADED = "performance.getEntriesByType('resource')"
BOXES = """<View><Image name="shown" value="$file"/>
    <RectangleLabels name="box" toName="shown"><Label value="Cat"/></RectangleLabels></View>"""


@pytest.fixture
def clock():
    return time.time


def submit(tab):
    """Submit and wait for another question, but not for the server."""
    before = tab.step
    tab.submit()
    tab.page.wait_for_function("(before) => ![undefined, before].includes(document.body.dataset.step)", arg=before)
    return before


def shows(tab, step):
    expect(tab.page.locator("body")).to_have_attribute("data-step", step)


def values(project):
    return [row["value"] for row in table(project, "answers")]


def test_questions_come_without_the_network_and_unsent_answers_wait_for_their_own_worker(make_project, visit):
    project = make_project(6, "base", votes=1, consent__text="Read this.")
    tab = visit(project)
    page = tab.page
    page.wait_for_function(f"() => {LOADED}.some((one) => one.name.includes('studio.js'))")
    page.wait_for_load_state("networkidle")
    page.check("#gi-yes")
    tab.advance()
    fetched = page.evaluate(f"{LOADED}.filter((one) => one.transferSize).map((one) => one.name)")
    assert {path.removeprefix(tab.root) for path in fetched} <= {"/api/line", "/sw.js"}

    stalled = []
    page.route(ANSWERS, lambda route: route.abort() if stalled else stalled.append(route))  # no reply ever comes
    tab.tick(["travel"])
    submit(tab)
    assert "question 2 of" in tab.progress
    tab.tick(["lived_in"])
    tab.submit()
    page.wait_for_function("() => giOutbox.unsent().length === 2")
    stalled[0].abort()  # or closing the tab may let it go
    page.close()

    tab.page = tab.context.new_page()
    tab.page.goto(tab.root + path_of(invite(project, "another")[0]))
    tab.page.check("#gi-yes")
    assert tab.advance() == "question" and values(project) == []
    for _ in range(2):
        tab.page.goto(tab.root + path_of(invite(project, "w")[0]))
        assert tab.wait() == "question" and "question 3 of" in tab.progress
        assert [(row["worker"], row["value"]) for row in table(project, "answers")] == [
            ("w", ["travel"]),
            ("w", ["lived_in"]),
        ]
    assert tab.page.evaluate("giOutbox.unsent()") == []


def test_a_slip_is_taken_back_by_key_and_by_button_and_before_a_summary(make_project, visit):
    project = make_project(6, "base", votes=1, batches__size=3)
    tab = visit(project)
    page, undo = tab.page, tab.page.get_by_role("button", name="Undo last answer")
    expect(undo).to_have_count(0)
    tab.tick(["travel"])
    first = submit(tab)
    second = tab.step
    page.keyboard.press("Control+z")
    shows(tab, first)
    assert tab.ticked() == ["travel"] and "question 1 of" in tab.progress
    expect(undo).to_have_count(0)

    tab.tick(["travel", "none"])  # refused, after the next question has been shown
    tab.submit()
    expect(tab.feedback).to_contain_text("cannot go with another option")
    assert (tab.step, sorted(tab.ticked())) == (first, ["none", "travel"])

    tab.tick(["lived_in"])
    submit(tab)
    tab.tick(["nationality"])
    undo.click()
    shows(tab, first)
    tab.tick([])
    submit(tab)
    assert (tab.step, tab.ticked()) == (second, ["nationality"])
    tab.advance()
    expect(undo).to_have_count(0)

    third = tab.step
    tab.tick(["travel"])
    tab.submit()
    expect(page.get_by_role("heading", name="We have your answer")).to_be_visible()
    undo.click()
    shows(tab, third)
    assert tab.ticked() == ["travel"]
    tab.tick(["lived_in"])
    tab.submit()
    expect(page.get_by_role("heading", name="Batch 1 is done")).to_be_visible()  # by itself
    assert values(project) == [[], ["nationality"], ["lived_in"]] and tab.errors == []


def test_a_written_answer_comes_back_with_what_was_pasted_into_it(make_project, visit):
    scenarios = [{"text": f"You want to know the time of train {number}."} for number in range(3)]
    project = make_project(scenarios, "base", "elicitation", votes=1, captcha__enabled=False)
    tab = visit(project)
    first, box = tab.step, tab.page.locator(".gi-writing textarea")
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.page.evaluate('navigator.clipboard.writeText("When does it leave?")')
    box.press("Control+v")
    for _ in range(2):
        with tab.page.expect_response(ANSWERS):
            tab.submit()
        expect(tab.feedback).to_contain_text("rather than paste")
        expect(box).to_have_value("When does it leave?")
        assert tab.step == first
    box.clear()
    box.press_sequentially("what time is it due")
    submit(tab)
    tab.page.keyboard.press("Control+z")
    expect(box).to_have_value("what time is it due")
    box.press("End")
    box.press_sequentially(" in")
    tab.advance()
    assert values(project) == ["what time is it due in"] and tab.errors == []


def test_the_next_image_is_fetched_ahead_and_boxes_come_back(make_project, visit, tmp_path):
    (config := tmp_path / "config.xml").write_text(BOXES)
    project = make_project(0, "base", "config", str(config), votes=1)
    for number in range(3):
        Image.new("RGB", (400, 300), (80 * number, 90, 90)).save(file := io.BytesIO(), "PNG")
        (tmp_path / f"{number}.png").write_bytes(file.getvalue())
    rows = write_jsonl(tmp_path / "rows.jsonl", [{"file": f"{number}.png"} for number in range(3)])
    import_files(project, "items", ImportRequest([rows]))
    tab = visit(project)
    page = tab.page
    page.wait_for_function(f"() => {LOADED}.some((one) => /media.(?!{tab.step})/.test(one.name))")
    page.locator(".lsf-label").first.click()
    canvas = page.locator(".app-wrapper canvas").first.bounding_box()
    page.mouse.move(canvas["x"] + 30, canvas["y"] + 40)
    page.mouse.down()
    page.mouse.move(canvas["x"] + 120, canvas["y"] + 130, steps=3)
    page.mouse.up()
    page.wait_for_function("() => giStudio.result().length")
    [drawn] = page.evaluate("giStudio.result()")

    tab.context.set_offline(True)
    first = submit(tab)
    page.wait_for_function("() => document.querySelector('.lsf-image img')?.naturalWidth === 400")
    assert not page.evaluate("giStudio.lacksMedia()")
    page.evaluate("giLine.takeBack()")  # the notice of the outage covers the button
    tab.context.set_offline(False)
    shows(tab, first)
    page.wait_for_function("() => giStudio.result().length")
    assert [box["value"]["x"] for box in page.evaluate("giStudio.result()")] == [pytest.approx(drawn["value"]["x"])]
    tab.advance()
    assert len(values(project)) == 1 and tab.errors == []


def test_an_expert_takes_back_a_slip(make_project, visit):
    project = make_project(3, "base", votes=1, pilot__enabled=True)
    invite(project, "w", "another", role="expert")
    tab = visit(project, role="expert")
    tab.tick(["travel"])
    first = submit(tab)
    assert "question 2" in tab.progress
    tab.page.get_by_role("button", name="Undo last answer").click()
    shows(tab, first)
    assert tab.ticked() == ["travel"]
    tab.tick(["lived_in"])
    tab.advance()
    with project.read() as tx:
        assert [list(case.answers.values()) for case in PilotRecords(tx).cases()] == [[["lived_in"]], []]
    assert tab.errors == []
