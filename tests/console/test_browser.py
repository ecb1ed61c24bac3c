"""The console in Chromium, beside annotators in Label Studio's own editor."""

import csv
import json
import re

from playwright.sync_api import expect
from support.console import choice, drawn, mark
from support.crowd import Annotator, made_up_truth, table
from support.servers import Server

from gated import Project

SPANS = "giStudio.result().map(({ value }) => [value.start, value.end, ...value.labels]).sort((a, b) => a[0] - b[0])"
ROWS = [
    "<e1>Ada</e1> was born in <e2>London</e2>.",
    "<e1>Bo</e1> visited <e2>Oslo</e2>.",
    "=<e1>Cy</e1> died in <e2>Rome</e2>.",
]


def download(page, name):
    with page.expect_download() as saved:
        page.get_by_role("link", name=name, exact=True).click()
    return list(csv.DictReader(saved.value.path().read_text().splitlines()))


def test_from_an_uploaded_csv_to_a_payout_and_an_export(make_project, serve, open_tab):
    server = serve(site := make_project(items=0))
    manager = open_tab(re.search(r"Console: (\S+)", server.output)[1])
    page = manager.page
    page.on("dialog", lambda dialog: dialog.accept())

    def go(name):
        page.get_by_role("navigation", name="Console").get_by_role("link", name=name).click()

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    go("Projects")
    page.get_by_role("link", name="New project").click()
    page.get_by_label("Name").first.fill("News")
    page.get_by_label("Protocol").select_option("liu2016")
    press("Create project")

    content = "\n".join(["id,text", *(f"n{number},{row}" for number, row in enumerate(ROWS))]).encode()
    page.get_by_label("File").set_input_files({"name": "news.csv", "mimeType": "text/csv", "buffer": content})
    press("Upload and preview")
    expect(page.get_by_text("3 usable rows")).to_be_visible()
    press("Import")
    expect(page.get_by_text("Imported 3 items")).to_be_visible()

    go("Settings")
    page.get_by_label("Batch cents").fill("200")
    page.get_by_label("Part batches").check()
    for plugin in ("Tutorial", "Screening"):
        part = page.locator("details", has=page.locator("summary", has_text=re.compile(rf"^{plugin} ")))
        part.locator("summary").click()
        part.get_by_label("Switched on").uncheck()
    press("Save settings")
    expect(page.get_by_role("status")).to_contain_text("saved")

    go("Try it out")
    with page.context.expect_page() as walk:
        press("Straight to the work")
    walk.value.locator('.lsf-choice label:has(input[name="travel"])').click()
    walk.value.get_by_test_id("bottombar-submit-button").click()
    expect(walk.value.locator("#gi-progress")).to_contain_text("question 2")
    walk.value.close()

    go("Recruiting")
    page.get_by_label("Names or ids").fill("ann")
    press("Make links")
    invitation = page.locator(".invitation").input_value()
    go("Overview")
    worker = open_tab(invitation)
    kind = worker.wait()
    while kind == "question":
        worker.tick(made_up_truth(worker.text))
        kind = worker.advance()
    with Project.open(site.path / "news") as project:
        Annotator(project, "bo", errs=lambda step: "Oslo" in step.text).run()
        assert [one["worker"] for one in table(project, "workers")] == ["ann", "bo"]
    expect(page.get_by_text("2 of 3 items")).to_be_visible()  # without a reload

    go("Adjudication")
    expect(choice(page, "travel")).to_be_checked()
    page.keyboard.press("0")
    expect(choice(page, "travel")).not_to_be_checked()
    page.keyboard.press("5")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()

    go("Pay")
    press("Record payout")
    assert [(row["worker"], row["amount"]) for row in download(page, "payout-1.csv")] == [
        ("ann", "0.30"),
        ("bo", "0.30"),
    ]
    expect(page.get_by_role("button", name="Record payout")).to_be_disabled()

    go("Hand-over")
    labels = download(page, "labels as csv")
    assert [row["relations"] for row in labels] == ["place_of_birth", "travel", "place_of_death"]
    assert labels[2]["text"] == "'=Cy died in Rome."
    assert not manager.errors and all(address.startswith(server.url) for address in manager.requests)


def test_the_demo_opens_onto_a_console_in_which_spans_can_be_tagged(tmp_path, studio, open_tab):
    server = Server(["demo", "--port", 0, "--template", "entities"], tmp_path / "demo.log", studio)
    try:
        worker, console = re.findall(r"(?:annotator|Console): (\S+)", server.output)
        assert re.search(r"http\S+", server.output)[0] == worker
        tab = open_tab(worker)
        assert tab.wait() == "page" and tab.progress.startswith("Tutorial")

        manager = open_tab(console, phone=True)
        page = manager.page
        expect(page.get_by_text("The workers so far are a simulated crowd")).to_be_visible()
        root = page.url.removesuffix("overview")
        for name in ("corpus", "gold", "settings", "recruiting", "workers", "workers/1", "adjudication", "pay"):
            page.goto(root + name)
            assert page.evaluate("document.documentElement.scrollWidth") <= 390, name

        page.goto(root + "gold/new")
        page.get_by_label("Text").fill("🙂 Ada met Ada in Oslo.")
        page.get_by_role("button", name="Show the question").click()
        mark(page, "1", "Ada", 1)
        mark(page, "2", "Oslo")
        page.get_by_role("button", name="Save").click()
        page.get_by_role("link", name="Edit").first.click()
        assert [span[:2] for span in drawn(page).evaluate(SPANS)] == [[10, 13], [17, 21]]

        page.goto(root + "adjudication")
        frame, votes = drawn(page), page.locator("div[data-result]").all()
        assert votes
        for vote in votes:
            vote.get_by_role("button", name="Start from this").click()
            unasked, given = (json.loads(vote.get_attribute(f"data-{name}")) for name in ("unasked", "result"))
            spans = [[one["value"]["start"], one["value"]["end"], *one["value"]["labels"]] for one in given]
            assert [span for span in frame.evaluate(SPANS) if span[2] not in unasked] == spans
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text("is labelled")
        assert not manager.errors
    finally:
        server.stop()
