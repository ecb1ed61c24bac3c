"""What Chromium shows: no English in a pseudo-language, users' words untouched, and right-to-left pages."""

import re

import pytest
from playwright.sync_api import expect
from support.browser import Tab
from support.crowd import table
from support.gallery import gallery
from support.pseudo import disguised, english
from support.walking import walking

from gated import Project, Row, add_items, create_project, invite

READ = """() => {
    const attributes = ["aria-label", "title", "placeholder", "alt"];
    const unread = "[aria-hidden=true], .lsf-annotation-history__section-head span"; // the second is a random id
    const read = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const node = walker.currentNode, element = node.data === undefined ? node : node.parentElement;
        if (!element.checkVisibility() || element.closest(unread)) continue;
        read.push(...(node === element ? attributes.map((name) => node.getAttribute(name)) : [node.data]));
    }
    return [document.title, ...read.filter(Boolean)];
}"""
BOX = """(words) => {
    const walker = document.createTreeWalker(document.querySelector(".lsf-richtext__container"), NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && !walker.currentNode.data.includes(words));
    const range = new Range(), start = walker.currentNode.data.indexOf(words);
    range.setStart(walker.currentNode, start);
    range.setEnd(walker.currentNode, start + words.length);
    return range.getBoundingClientRect().toJSON();
}"""
SUBMIT = "[data-testid=bottombar-submit-button]"


@pytest.fixture(scope="module")
def walker(tmp_path_factory, studio, browser, pseudo):
    with walking(tmp_path_factory.mktemp("languages") / "site", studio, browser) as started:
        yield started


@pytest.fixture
def start(walker, browser):
    """Make a project from the text of its labels, with one item and any tutorial, and open it in a tab."""
    tabs = []

    def open_one(name, template, labels, item, tutorial="", **settings):
        create_project(walker.folder / name, template, "base", None, {"public_url": walker.url, **settings})
        for file, text in (("labels.toml", labels), ("tutorial.toml", tutorial), ("gold.jsonl", "")):
            (walker.folder / name / file).write_text(text, "utf-8")
        with Project.open(walker.folder / name) as project:
            add_items(project, [Row(project.path, 1, item)])
            tabs.append(Tab(browser, invite(project, "w")[0]))
        return tabs[-1]

    yield open_one
    for tab in tabs:
        tab.context.close()


def left_out(page, own=""):
    return {text for text in page.evaluate(READ) if any(word not in own for word in english(text))}


def test_pages_feedback_and_the_editor_have_no_english_but_the_users_own(start, pseudo):
    labels = '[[labels]]\nname = "1"\ntitle = "Submit"\ndefinition = "Skip"\n'
    tutorial = '[[pages]]\ntitle = "Да"\nlabels = ["1"]\npractice = [{text = "Undo", labels = ["1"]}]\n'
    settings = {"language": pseudo, "title": "Да", "tutorial.enabled": True, "consent.text": "Да?"}
    tab = start("pages", "choices", labels, {"text": "Submit"}, tutorial, **settings)
    page, own = tab.page, "Submit Skip Undo"
    assert tab.wait() == "page" and not left_out(page)
    page.locator("#gi-yes").check()
    while tab.advance() == "page":
        assert not left_out(page, own)
    tab.tick([])
    tab.submit()
    expect(tab.feedback).to_contain_text("Submit")
    page.locator("#gi-show-report").click()
    expect(page.locator("#gi-report")).to_be_visible()
    assert not left_out(page, own)
    page.keyboard.press("Escape")
    tab.tick(["1"])
    assert tab.advance() == "question" and tab.text == "Submit"
    expect(page.locator(".lsf-choice").first).to_contain_text("Submit")
    expect(page.locator(SUBMIT)).to_have_text(disguised("Submit"))
    assert "Skip" not in page.locator(".lsf-bottombar").inner_text()
    tab.tick(["1"])
    assert tab.advance() == "finished" and not left_out(page) and not tab.errors
    assert not english(page.evaluate('document.getElementById("gi-down-words").content.textContent'))


def test_a_writers_check_and_box_have_no_english(start, pseudo):
    tab = start("writing", "elicitation", "", {"text": "Да"}, language=pseudo, title="Да", **{"captcha.tries": 2})
    expect(tab.page.locator("#gi-captcha")).to_have_text(disguised("Done. Thank you."))
    assert not left_out(tab.page)
    assert tab.advance() == "question" and not left_out(tab.page)


def test_label_studios_tools_panels_and_dialogs_have_no_english(walker, pseudo):
    walker.settings = {"language": pseudo, "title": "Да"}
    xml = gallery()["object-detection-with-bounding-boxes"].replace('"Car"', '"Undo" hint="Redo" maxUsages="1"')
    page, (right, _) = walker.page, walker.open("boxes", xml)
    own, found = "Airplane Undo", set()
    walker.put(right)
    page.evaluate("() => Htx.annotationStore.selected.selectArea(Htx.annotationStore.selected.regions[0])")
    for control in page.locator(".lsf-panel-tabs__tab, .lsf-view-controls__sort button").all()[::-1]:
        if control.is_visible():
            control.click()
            found |= left_out(page, own)
    page.locator(".lsf-label", has_text="Undo").hover()
    expect(page.get_by_test_id("tooltip-body")).to_have_text("Redo")  # the config's hint
    page.get_by_label(disguised("Reset")).hover()
    expect(page.get_by_test_id("tooltip-body")).to_have_text([disguised("Reset")])
    page.get_by_label(disguised("Settings")).click()
    expect(page.locator(".ant-modal-title")).to_be_visible()
    assert not found | left_out(page, own)


def test_label_studios_refusal_is_translated_round_the_controls_name(walker):
    walker.settings = {"language": "de"}
    choices = '<Choices name="Skip" toName="t" required="true"><Choice value="OK"/><Choice value="Add"/></Choices>'
    walker.open("required", f'<View><Header value="Submit"/><Text name="t" value="$t"/>{choices}</View>', {"t": "Undo"})
    walker.page.locator(SUBMIT).click()
    expect(walker.page.locator(".ant-modal-confirm-content")).to_have_text("„Skip“ braucht eine Antwort.")
    expect(walker.page.locator(".lsf-main-view__annotation")).to_have_text(re.compile(r"Submit\s*Undo\s*OK.*Add"))


@pytest.mark.parametrize("code", ["ar", "en"])
def test_arabic_runs_from_the_right_and_is_marked_at_the_right_offsets(start, walker, code):
    text = "زار (Ada) الدكتور نجيب محفوظ مدينة 6 أكتوبر."
    labels = '[[labels]]\nname = "person"\ntitle = "شخص"\ndefinition = "اسم إنسان (دون لقب)."\n'
    tab = start(f"spans-{code}", "entities", labels, {"text": text}, language=code, votes=1)
    tab.wait()
    page, mouse = tab.page, tab.page.mouse
    assert page.locator("#gi-definitions section p").evaluate("(one) => getComputedStyle(one).direction") == "rtl"
    assert page.evaluate(BOX, "زار")["left"] > page.evaluate(BOX, "Ada")["left"] > page.evaluate(BOX, "أكتوبر")["left"]
    aside, editor = (page.locator(name).bounding_box()["x"] for name in ("#gi-definitions", ".app-wrapper"))
    assert (aside < editor) == (code == "ar")

    page.locator(".lsf-label").click()
    box = page.evaluate(BOX, "نجيب محفوظ")
    mouse.move(box["right"] - 4, box["y"] + 10)
    mouse.down()
    mouse.move(box["left"] + 4, box["y"] + 10, steps=3)
    mouse.up()
    assert tab.advance() == "finished"
    with Project.open(walker.folder / f"spans-{code}") as project:
        ((span,),) = (row["spans"] for row in table(project, "labels"))
    assert text[span["start"] : span["end"]] == "نجيب محفوظ"
