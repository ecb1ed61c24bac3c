"""Span tagging in Label Studio's own editor."""

import pytest
from playwright.sync_api import expect
from support.crowd import table
from support.scripted import Scripted
from support.servers import eventually, mirrored

from gated import invite

FAMILY = "👩‍👩‍👧"
PLACE = """([words, inside]) => {
    const walker = document.createTreeWalker(document.querySelector(".lsf-richtext__container"), NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && !walker.currentNode.data.includes(words));
    const range = new Range(), start = walker.currentNode.data.indexOf(words);
    range.setStart(walker.currentNode, start + inside);
    range.setEnd(walker.currentNode, start + words.length - inside);
    return range;
}"""


def box(tab, words, inside=0):
    return tab.page.evaluate(f"(given) => ({PLACE})(given).getBoundingClientRect().toJSON()", [words, inside])


def label(tab, title):
    return tab.page.locator(".lsf-label", has_text=title)


def drag(tab, title, words, inside=0):
    """Pick a label, and drag over the words, less `inside` letters at each end."""
    label(tab, title).click()
    place, mouse = box(tab, words, inside), tab.page.mouse
    mouse.move(place["left"] + 1, place["y"] + 8)
    mouse.down()
    mouse.move(place["right"] - 1, place["y"] + 8, steps=3)
    mouse.up()


def marks(tab):
    return tab.page.locator(".htx-highlight")


def test_practice_shows_the_right_spans_and_keeps_the_workers_own(make_project, serve, open_tab):
    project = make_project([{"text": "Ada met Bo"}], "adaptive", "entities")
    serve(project)
    tab = open_tab(invite(project, "w")[0])
    assert [tab.wait(), tab.advance(), tab.advance()] == ["page", "page", "question"]
    drag(tab, "Person", "Professor Noor Haddad")
    tab.submit()
    expect(tab.feedback).to_contain_text("“Noor Haddad” as Person")
    expect(tab.feedback.locator("mark")).to_have_text(["Noor HaddadPerson", "New ZealandPlace"])
    expect(marks(tab)).to_have_text(["Professor Noor Haddad"])

    tab.page.get_by_role("button", name="Remove mark").click()
    expect(marks(tab)).to_have_count(0)
    drag(tab, "Person", "Noor Haddad", inside=2)
    drag(tab, "Place", "New Zealand")
    assert tab.advance() == "question" and "Glasgow" in tab.text
    tab.page.get_by_label("Nothing to mark").check()
    assert tab.advance() == "page"
    assert tab.errors == []


@pytest.mark.parametrize("before", ["🎉", f"{FAMILY} <b>$x</b> &amp;\r\n𝒜"])
def test_offsets_hold_after_emoji(make_project, serve, open_tab, studio, before):
    text = f"{before} Ada met Bo's cat"
    project = make_project([{"id": "t", "text": text}], "base", "entities", votes=1, task__labels_per_stage=6)
    serve(project)
    tab = open_tab(invite(project, "w")[0])
    assert tab.wait() == "question"
    drag(tab, "Person", "Ada")
    label(tab, "Person").click()
    tab.page.mouse.click(box(tab, "Bo")["x"] + 9, box(tab, "Bo")["y"] + 8)
    expect(marks(tab)).to_have_text(["Ada", "Bo"])
    assert tab.advance() == "finished"

    spans = [(span["start"] - len(before), span["end"] - len(before)) for span in table(project, "labels")[0]["spans"]]
    assert spans == [(1, 4), (9, 11)]
    [annotation] = eventually(lambda: [one for task in mirrored(studio, project) for one in task["annotations"]])
    assert [part["value"]["text"] for part in annotation["result"]] == ["Ada", "Bo"]


def test_on_a_phone_overlapping_marks_are_refused_and_stay(make_project, serve, open_tab):
    text = "Ada Byron has left the Bank of England for a quiet life in New York."
    project = make_project([{"text": text}], "base", "entities", votes=1)
    serve(project)
    tab = open_tab(invite(project, "w")[0], phone=True)
    assert tab.wait() == "question"
    tab.page.evaluate(f"(given) => getSelection().addRange(({PLACE})(given))", ["Ada Byron", 0])  # as a long press does
    label(tab, "Person").tap()
    expect(marks(tab)).to_have_text(["Ada Byron"])
    tab.page.evaluate(f"(given) => getSelection().addRange(({PLACE})(given))", ["Byron", 0])
    label(tab, "Place").tap()
    tab.submit()
    expect(tab.feedback).to_contain_text("“Ada Byron” and “Byron” overlap")
    expect(marks(tab)).to_have_count(2)
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 390

    tab.page.get_by_role("button", name="Remove mark").tap()
    label(tab, "Place").tap()
    tab.page.touchscreen.tap(box(tab, "York")["x"] + 9, box(tab, "York")["y"] + 8)
    expect(marks(tab)).to_have_text(["Ada Byron", "York"])
    assert tab.advance() == "question"
    expect(label(tab, "Company")).to_be_visible()
    Scripted(project, "w", lambda step: []).run()
    assert [(text[s["start"] : s["end"]], s["label"]) for s in table(project, "labels")[0]["spans"]] == [
        ("Ada Byron", "person"),
        ("York", "location"),
    ]
