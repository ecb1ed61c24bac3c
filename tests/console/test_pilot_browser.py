"""From a CSV of reviews and three label names to a first taught worker, in a browser alone."""

import re
from urllib.parse import urlsplit

from playwright.sync_api import expect
from support.browser import hosted
from support.piloting import answer_all, opinion, write_reviews

from gated.web.console.access import sign_in_link


def test_from_a_csv_to_a_taught_worker(manager, open_tab, editor, tmp_path):
    manager.app.extensions["editor"] = editor
    screens = []

    def enter(link):
        tab = open_tab(address + urlsplit(link).path)
        tab.page.on("load", lambda page: screens.append(page.url) if "/console/" in page.url else None)
        return tab

    def press(page, name, role="button"):
        with page.expect_navigation():
            page.get_by_role(role, name=name, exact=True).click()

    def links():
        return [box.input_value() for box in page.locator(".invitation").all()]

    with hosted(manager.app) as address:
        owner = enter(sign_in_link(manager.project))
        page = owner.page
        page.goto(f"{address}/console/new")
        page.get_by_role("textbox", name=re.compile("^Name")).fill("Shop reviews")
        page.get_by_label("Your labels").fill("positive\nnegative\nneutral")
        press(page, "Create project")
        page.get_by_label("File").set_input_files(write_reviews(tmp_path / "reviews.csv"))
        press(page, "Upload and preview")
        press(page, "Import")
        page.get_by_label("The experts' names").fill("ann\ncy")
        press(page, "Invite the experts")
        project = manager.site.projects()[-1]

        # The editor takes a second for each question, so the experts give their first and last answers in it.
        answers, tabs = {}, dict(zip(("ann", "cy"), map(enter, links()), strict=True))
        for name, tab in tabs.items():
            assert tab.wait() == "question"
            tab.tick(opinion(name, tab.text))
            assert tab.advance() == "question"
            answers[name] = 1 + len(answer_all(project, name, most=58))
            tab.page.reload()
            kind = tab.wait()
            while kind == "question":
                tab.tick(opinion(name, tab.text))
                kind, answers[name] = tab.advance(), answers[name] + 1

        talk = tabs["cy"].page
        press(talk, "See where the experts differ", "link")
        assert talk.locator(".split").count()
        for card in talk.locator(".split").all():
            card.locator("label", has_text="ann").check()
            card.get_by_label("Reason for the decision").fill("Praise and blame cancel out.")
        press(talk, "Save decisions and comments")
        talk.get_by_role("textbox", name="neutral").fill("No opinion, or a mixed one.")
        press(talk, "Save definitions")

        press(page, "Checklist", "link")
        press(page, "Make gold and the tutorial")
        page.get_by_label("The workers' names").fill("will")
        press(page, "Invite the workers")
        assert len(screens) == 11, screens
        assert max(answers.values()) < 150

        worker, corrected = enter(*links()), False
        kind = worker.wait()
        while kind == "page" or worker.progress.startswith("Tutorial"):
            if kind == "question" and not corrected and "manual" in worker.text:
                worker.tick(opinion("cy", worker.text))
                worker.submit()
                expect(worker.feedback).to_contain_text("Praise and blame cancel out.")
                corrected = True
            if kind == "question":
                worker.tick(opinion("ann", worker.text))
            kind = worker.advance()
        assert corrected
        assert worker.progress == "Question 1 of 5"
        assert not [error for tab in (owner, worker, *tabs.values()) for error in tab.errors]
