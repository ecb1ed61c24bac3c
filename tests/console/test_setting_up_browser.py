"""Setting a project up in Chromium, with labels of one's own."""

import re
import threading
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from support.console import choice, drawn
from support.crowd import table
from werkzeug.serving import make_server

from gated.web.console.access import sign_in_link


class Console:
    """The console in a browser. Every question that it asks is kept in `asked`, and answered with `agree`."""

    def __init__(self, page):
        self.page, self.asked, self.agree = page, [], True
        page.on("dialog", self._answer)

    def _answer(self, dialog):
        self.asked.append(dialog.type)
        dialog.accept() if self.agree else dialog.dismiss()

    def go(self, *links):
        for name in links:
            self.page.get_by_role("link", name=name, exact=True).first.click()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def fill(self, **boxes):
        for title, text in boxes.items():
            self.page.get_by_role("textbox", name=re.compile("^" + title.replace("_", " "))).first.fill(text)

    def label(self, summary):
        """Open a label's row, and give it."""
        row = self.page.locator("#labels details", has=self.page.locator("summary", has_text=summary)).first
        row.locator("summary").click()
        return row

    def shows(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def start(self, kind, names=""):
        self.go("Projects", "New project")
        self.fill(Name="Own", Your_labels=names)
        self.page.get_by_label(kind).check()
        self.page.get_by_role("button", name="Create project").dblclick()
        self.shows("The project is made")


@pytest.fixture
def console(manager, open_tab, editor):
    manager.app.extensions["editor"] = editor
    server = make_server("127.0.0.1", 0, manager.app, threaded=True)
    threading.Thread(target=server.serve_forever).start()
    try:
        tab = open_tab(f"http://127.0.0.1:{server.port}{urlsplit(sign_in_link(manager.project)).path}")
        yield Console(tab.page)
        assert not tab.errors
    finally:
        server.shutdown()
        server.server_close()


def test_companies_that_acquire_companies(console, manager):
    page = console.page
    console.start(re.compile(r"^\s*Relations · Person location"), "aquired\nsued")
    (_, project) = manager.site.projects()
    console.go("Labels")
    console.fill(The_first_entity="buyer", The_second_entity="company")
    console.press("Save labels")

    console.go("Teaching", "Tutorial", "Add a page")
    console.fill(Title="Takeovers", Text="First draft.")
    page.get_by_label("aquired").check()
    console.press("Save page")
    console.shows("The page is saved")
    console.fill(Text="A stake is not enough.")
    console.press("Add a question")
    console.shows("Practice question")
    console.fill(Text="Zeta bought Omni, said Zeta.", Subject="Zeta", Object="Omni")
    console.press("Show the question")
    expect(page.get_by_role("alert")).to_contain_text("<e1>")
    expect(page.get_by_role("alert")).not_to_contain_text("offsets")
    console.fill(Text="<e1>Zeta</e1> bought <e2>Omni</e2>, said Zeta.")
    console.press("Show the question")
    expect(drawn(page).get_by_text("the buyer Zeta and the company Omni")).to_be_visible()
    choice(page, "aquired").check()
    console.press("Save")

    console.go("Labels")
    console.label("aquired").get_by_label("Name").first.fill("acquired")
    console.press("Save labels")
    console.shows("use the new names")
    console.go("Teaching", "Tutorial", "Takeovers")
    expect(page.locator("textarea[name=text]")).to_have_value("A stake is not enough.")
    expect(page.get_by_label("acquired")).to_be_checked()
    expect(page.locator(".tag", has_text="acquired")).to_be_visible()

    console.go("Labels")
    console.label("acquired").get_by_label("Name").first.fill("")
    console.press("Save labels")
    console.shows("Practice question: Zeta bought Omni")
    with page.expect_navigation():
        page.get_by_label("The first entity").press("Enter")
    assert project.config.template.stages[0].names == ["acquired", "sued"]
    console.press("Remove 1 and save")
    console.shows("as you agreed")
    assert project.config.template.stages[0].names == ["sued"]
    assert not console.asked


def test_classifying_reviews(console, manager):
    page = console.page
    console.start("Choices · Classify a text")
    console.go("Labels")
    console.fill(Question="What is the review about?", Texts_that="product: Product\ntext: Review")
    page.get_by_label("Workers may tick several").check()
    page.get_by_label("Offer “None of these”").check()
    new = console.label("Add a label")
    new.get_by_label("Definition").fill("It speaks of the price.")
    console.press("Save labels")
    expect(page.get_by_role("alert")).to_contain_text("has no name")
    new.get_by_label("Name").fill("price")
    console.press("Save labels")
    console.shows("The labels are saved")

    console.go("Teaching", "Write gold")
    console.fill(Product="Kettle", Text="Cheap, and it leaks.")
    console.press("Show the question")
    for words in ("What is the review about?", "None of these"):
        expect(drawn(page).get_by_text(words)).to_be_visible()
    for name in ("negative", "price"):
        choice(page, name).check()
    console.press("Save")
    console.shows("The gold is added")
    assert [one["labels"] for one in table(manager.site.projects()[-1], "gold")] == [["negative", "price"]]


def test_the_example_file_and_the_search(console):
    page = console.page
    console.start("Choices · Passages")
    with page.expect_download() as saved:
        console.go("An example of a CSV file")
    content = saved.value.path().read_bytes() + "mine,What is it?,An Éclair.\r\n".encode()
    page.get_by_label("File").set_input_files({"name": "mine.csv", "mimeType": "text/csv", "buffer": content})
    console.press("Upload and preview")
    console.press("Import")
    console.shows("Imported 6 items")
    for words, shown in (("éclair", "An Éclair."), ("question", "No item has those words")):
        page.get_by_role("searchbox").fill(words)
        with page.expect_navigation():
            console.press("Search")
        console.shows(shown)


def test_leaving_unsaved_text_asks_first(console):
    console.go("Teaching", "Tutorial", "Add a page")
    console.fill(Text="Not saved yet.")
    console.agree = False
    console.page.get_by_role("link", name="All pages").click(no_wait_after=True)
    expect(console.page.locator("textarea[name=text]")).to_have_value("Not saved yet.")
    assert console.asked == ["beforeunload"]


def test_archiving_and_titles(console):
    console.go("Settings")
    expect(console.page.get_by_label("Budget in cents")).to_be_visible()
    console.fill(Title="")
    console.press("Save settings")
    console.shows("Give the project a title")
    console.go("Projects")
    console.press("Archive")
    console.page.locator("summary", has_text="Archived").click()
    console.press("Restore")
    console.shows("back in the list")
