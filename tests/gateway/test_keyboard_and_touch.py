"""Our templates by keyboard alone and by touch, and what a screen reader and axe-core are given."""

import itertools
import re
import time

import pytest
from playwright.sync_api import expect
from support.access import OPTION, SUBMIT, Finger, Keyboard, marks, violations
from support.crowd import table

from gated import Row, add_items, installed

OURS = [name for name in installed("templates") if name != "config"]
SENTENCE = "🎉 Ada Byron left the Bank of England.\r\n\nBo stayed in Oslo."


@pytest.fixture
def clock():
    return time.time


def past_pages(project):
    while (step := project.next_step("w")).kind == "page":
        project.answer("w", step.id, None)
    return project


def some_answer(project, step):
    """Write something, mark the first and third word, or choose the second option."""
    shape = project.config.stages[step.stage].shape
    if not shape.has_right_answer:
        return "how would I go about this today"
    if not shape.has_regions:
        return [step.options[min(1, len(step.options) - 1)]]
    words = itertools.islice(re.finditer(r"[^\W_]+", step.data["text"]), 0, 3, 2)
    return [{"start": word.start(), "end": word.end(), "label": step.options[0]} for word in words]


@pytest.mark.parametrize(
    ("template", "hands"),
    [*((name, Keyboard) for name in OURS), ("entities-relations", Finger), ("elicitation", Finger)],
)
def test_a_template_is_done_from_consent_to_exit(make_project, visit, template, hands):
    settings = {"captcha__tries": 2, "task__variants": 1} if template == "elicitation" else {}
    project = make_project(0, "base", template, votes=1, consent__text="Do you agree?", **settings)
    sample = project.config.template.unanswered(next(iter(project.config.template.sample(None))))
    add_items(project, [Row(project.path, 1, sample)])
    tab, given = visit(project, phone=hands is Finger), []

    def answer(step):
        given.append(some_answer(project, step))
        return given[-1]

    assert hands(tab).work(project, "w", answer) in ("finished", "wait")
    assert given and [row["value"] for row in table(project, "answers")] == given
    assert tab.errors == []


def test_keys_work_on_an_option_and_each_question_and_refusal_is_read_out(make_project, visit):
    project = make_project(4, "base", votes=1)
    tab = visit(project)
    page, hand = tab.page, Keyboard(tab)
    expect(page.get_by_role("group", name=tab.text)).to_be_focused()
    hand.keys("Tab Space ArrowUp")
    expect(page.get_by_role("checkbox", name="None of these")).to_be_focused()
    expect(page.locator(".lsf-choice label").last).to_have_css("outline-style", "solid")
    expect(page.locator(".lsf-hint").first).to_have_css("font-size", "14px")
    hand.keys("0 3")
    assert tab.ticked() == ["nationality", "lived_in", "none"] and hand.is_on(OPTION.format("none"))

    first = tab.step
    hand.keys("Control+Enter")
    expect(page.get_by_role("alert").filter(has_text="cannot go with another")).to_be_focused()
    assert tab.step == first and not violations(page)
    hand.press("#gi-show-report")
    expect(page.get_by_role("dialog", name="Report this question")).to_be_visible()
    assert not violations(page)
    hand.keys("Escape")
    hand.switch(OPTION.format("none"))
    tab.advance(lambda: hand.keys("Control+Enter"))
    expect(page.get_by_role("group", name=tab.text)).to_be_focused()
    assert [row["value"] for row in table(project, "answers")] == [["nationality", "lived_in"]]


def test_radio_buttons_are_one_stop_and_arrows_choose_also_in_a_mirrored_page(make_project, visit):
    tab = visit(make_project([{"text": "نعم"}], "base", "choices", "classify-a-text", language="ar"))
    names = [radio.get_attribute("name") for radio in tab.page.get_by_role("radiogroup").get_by_role("radio").all()]
    hand = Keyboard(tab)
    for keys, chosen in [("Tab ArrowDown", 1), ("ArrowLeft", 2), ("ArrowUp ArrowUp ArrowUp", -1), ("ArrowDown", 0)]:
        hand.keys(keys)
        assert tab.ticked() == [names[chosen]] and hand.is_on(OPTION.format(names[chosen]))
    hand.keys("Tab")
    assert hand.is_on("[data-testid=bottombar-skip-button]")


def test_words_are_selected_marked_and_unmarked_by_keys_in_any_script(make_project, visit):
    right, left = "ArrowRight ", "ArrowLeft "
    cases = {
        SENTENCE: [
            (f"{right * 2} Shift+{right} 2", [("Ada Byron", "location")]),
            (f"{right} {left} 1", [("Ada Byron", "person")]),  # on one word, the whole mark changes
            ("ArrowDown Home ArrowDown 1", [("Ada Byron", "person"), ("Bo", "person")]),
            ("Home Shift+End Delete", []),
            (f"End {left} Shift+{left} Shift+{left} Shift+{right} Space", [("in Oslo", "person")]),
            (f"{right} {left} Shift+{right} Shift+Tab Enter", [("Oslo.", "product")]),  # on the last label
            ("Control+z", [("in Oslo", "person")]),
        ],
        "زار نجيب محفوظ ولندن": [
            (f"{left * 2} Shift+{left} 1", [("نجيب محفوظ", "person")]),
            (f"Alt+{left} Alt+{left} Shift+{left} 2", [("نجيب محفوظ", "person"), ("لندن", "location")]),
        ],
        "李明在北京。": [
            (f"{right} Shift+{right} 1 {right * 2} Shift+{right} 2", [("李明", "person"), ("北京", "location")])
        ],
    }
    project = make_project([{"text": text} for text in cases], "base", "entities", votes=1, task__labels_per_stage=6)
    tab, expected = visit(project), []
    page, hand = tab.page, Keyboard(tab)
    expect(page.get_by_role("application")).to_have_accessible_description(re.compile("Hold Shift to select several"))
    for _ in cases:
        for keys, wanted in cases[page.evaluate("Htx.task.dataObj.text")]:
            hand.keys(keys)
            assert marks(page) == wanted, keys
        if wanted[0][0] == "李明":
            expect(page.locator("#gi-marking [aria-live]")).to_have_text("“北京” is marked as Place.")
            assert not violations(page)
        expected += wanted
        tab.advance(lambda: hand.press(SUBMIT))
    stored = [
        (row["text"][one["start"] : one["end"]], one["label"])
        for row in table(project, "labels")
        for one in row["spans"]
    ]
    assert sorted(stored) == sorted(expected) and tab.errors == []


def test_taps_lengthen_a_mark_and_a_finger_drags(make_project, visit):
    tab = visit(make_project([{"text": SENTENCE}], "base", "entities"), phone=True)
    page, hand = tab.page, Finger(tab)

    def span(words):
        return {"start": SENTENCE.index(words), "end": SENTENCE.index(words) + len(words)}

    hand.drag(span("Ada Byron"))  # before any label is picked
    page.get_by_role("button", name="Person").tap()
    hand.mark(span("Bank of England"), 1)
    hand.drag(span("in Oslo"))
    hand.mark(span("stayed"), 1)  # the label was tapped again, so this is a mark of its own
    places = [(words, "location") for words in ("Bank of England", "in Oslo", "stayed")]
    assert marks(page) == [("Ada Byron", "person"), *places]
    page.locator(".htx-highlight", has_text="Bank").first.tap()
    page.get_by_role("button", name="Remove mark “Bank of England”").tap()
    assert marks(page) == [("Ada Byron", "person"), *places[1:]] and tab.errors == []


def test_a_phone_on_its_side_shows_feedback_options_and_submit_at_once(make_project, visit):
    tab = visit(past_pages(make_project(4)), phone=True)
    page, hand = tab.page, Finger(tab)
    for width, height in [(844, 390), (568, 280)]:
        page.set_viewport_size({"width": width, "height": height})
        hand.switch(OPTION.format("none")) if not tab.ticked() else None
        with page.expect_response("**/annotations?*"):
            hand.submit()
        for part in (tab.feedback, page.locator(".lsf-choice:has(:checked)"), page.locator(SUBMIT)):
            expect(part).to_be_in_viewport(ratio=0.95)
