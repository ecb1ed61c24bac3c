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
        page.get_by_role("textbox", name="Your labels").fill("positive\nnegative\nneutral")
        page.get_by_label("Your items").set_input_files(write_reviews(tmp_path / "reviews.csv", column="Review"))
        press(page, "Create project")
        press(page, "Import")
        page.get_by_label("The experts' names").fill("ann\ncy")
        press(page, "Invite the experts")
        project = manager.site.projects()[-1]

        # The editor takes a second for each question, so one expert gives the last answer in it, and no other.
        answers = {"ann": len(answer_all(project, "ann")), "cy": len(answer_all(project, "cy", most=59))}
        expert = enter(links()[1])
        kind = expert.wait()
        while kind == "question":
            expert.tick(opinion("cy", expert.text))
            kind, answers["cy"] = expert.advance(), answers["cy"] + 1
        screens += ["the editor", "its closing page"]

        talk = expert.page
        press(talk, "See where the experts differ", "link")
        assert talk.locator(".split").count()
        for card in talk.locator(".split").all():
            card.locator("label", has_text="ann").check()
            card.get_by_label("Reason for the decision").fill("Praise and blame cancel out.")
        talk.get_by_role("textbox", name="neutral").fill("No opinion, or a mixed one.")
        press(talk, "Save all changes")

        press(page, "Checklist", "link")
        press(page, "Make gold and the tutorial")
        page.get_by_label("The workers' names").fill("will")
        press(page, "Invite the workers")
        assert len(screens) == 11, screens
        assert max(answers.values()) < 150

        worker = enter(*links())
        assert worker.wait() == "page"
        while "manual" not in (step := project.next_step("will")).text:
            assert project.answer("will", step.id, opinion("ann", step.text) if step.options else None).accepted
        worker.page.reload()
        assert worker.wait() == "question"
        assert worker.progress.startswith("Tutorial")
        worker.tick(opinion("cy", worker.text))
        worker.submit()
        expect(worker.feedback).to_contain_text("Praise and blame cancel out.")
        assert project.config.template.stages[0].options[2].definition == "No opinion, or a mixed one."
        assert not [error for tab in (owner, worker, expert) for error in tab.errors]
