"""axe-core finds nothing serious on any page. Pages are found from the url map, so a new one is covered unlisted."""

import re
import time
from unittest import mock
from urllib.parse import urlsplit

import flask
import pytest
from playwright.sync_api import expect
from support.access import Keyboard, marks, violations
from support.browser import hosted, path_of
from support.console import drawn
from support.crowd import Annotator, in_batch, item, table
from support.piloting import LABELS, answer_all, write_reviews
from support.scripted import Scripted

from gated import GatedError, ImportRequest, Project, create_project, import_files, invite
from gated.plugins import catalogue
from gated.services.actors import MANAGER
from gated.services.recruiting import opening
from gated.web.console.access import sign_in_link


@pytest.fixture
def manager(make_project, manage, clock, editor, monkeypatch):
    """A paid study with undecided items and a report, and beside it a pilot in which two experts disagree."""
    clock.now = time.time()
    monkeypatch.setitem(catalogue._modules("plugins"), "own", "support.panels_plugin")
    codes = {f"completion__{name}": name for name in ("finished", "screened_out", "stopped", "no_work", "declined")}
    settings = {"consent__text": "Agreed?", "recruiting__contact": "a@example.org", "pay__enabled": True}
    project = make_project([item(n) for n in range(4)], votes=2, own__enabled=True, **settings, **codes)
    for name in ("ann", "bo"):
        worker = Annotator(project, name, lambda step, name=name: name == "bo" and step.text.startswith("Person"))
        if name == "ann":
            project.report(name, worker.run(in_batch).id, "It is unclear.")
        worker.run()
    opening.open_recruitment(project, confirmed=True, actor=MANAGER)
    create_project(project.path / "shop", "choices", settings={"pilot.size": 40}, labels=LABELS)
    with Project.open(project.path / "shop", seed=1, durable=False) as pilot:
        import_files(pilot, "items", ImportRequest([write_reviews(project.path / "reviews.csv", 120)]))
        for expert in ("ann", "cy"):
            invite(pilot, expert, role="expert")
            answer_all(pilot, expert)
    manager = manage(project)
    manager.app.extensions["editor"] = editor
    return manager


def console_pages(manager):
    """Give an address for each route that shows a page. The pilot's are in the project that has one."""
    pilot = next(one for one in manager.site.projects() if one is not manager.project)
    links = manager.get(f"/console/{pilot.id}/pilot/disagreements")
    for rule in manager.app.url_map.iter_rules():
        if rule.endpoint.startswith("console.") and "GET" in rule.methods and "token" not in rule.arguments:
            path = re.sub(
                r"<[^>]*:project>", str((pilot if ".pilot." in rule.endpoint else manager.project).id), rule.rule
            )
            linked = re.search(f'href="({re.sub("<[^>]*>", "[0-9]+", path)})"', links)
            path = linked[1] if linked else re.sub(r"<[^>]*>", "1", path.replace("<name>", "own"))
            if re.search("/editor$|/handover/", path):  # a frame, which pages hold, and files to save
                continue
            reply = manager.web.get(path)
            if (reply.status_code, reply.mimetype) == (200, "text/html"):
                yield path


def test_every_page_of_the_console_and_the_gateway(manager, open_tab, gated, tmp_path):
    project, found, shown = manager.project, [], set()
    manager.upload("more.csv", "id,text\nn1,<e1>Ada</e1> was born in <e2>London</e2>.\nn2,No pair.")
    pages = [*console_pages(manager), manager.path("workers/999")]

    def audit(path=None):
        if path:
            page.goto(root + path)
        if page.locator("iframe.editor").count():
            drawn(page)
        found.extend(f"{page.url}: {fault}" for fault in violations(page))

    def note(app, template, **_):
        shown.add(template.name)

    with hosted(manager.app) as root, flask.template_rendered.connected_to(note):
        tab = open_tab(root + urlsplit(sign_in_link(project)).path)
        page = tab.page
        for path in pages:
            audit(path)
        gated("report", project.path, "-o", tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        audit()
        page.emulate_media(color_scheme="dark")
        audit(manager.path("overview"))
        page.goto(root + urlsplit(invite(project, "Vi", role="viewer")[0]).path)
        audit(manager.path("labels"))

        audit("/gi/1/")
        audit(opening.path(project))
        audit(path_of(invite(project, "new")[0]))
        page.check("#gi-yes")
        tab.advance()
        audit()
        while tab.advance() == "page":
            pass
        audit()
        for one in manager.site.projects():
            page.goto(root + path_of(invite(one, "bo")[0]))
        audit("/")
        audit(f"/gi/{project.id}/")
        with mock.patch.object(project, "next_step", side_effect=GatedError("The store is away.")):
            audit(f"/gi/{project.id}/")

    assert not found, "\n".join(found)
    every = {name for name in manager.app.jinja_env.list_templates() if not re.search(r"(^|/)(_|layout)", name)}
    assert every - shown == {"console/page.html"}  # which others extend


def test_a_disagreement_on_spans_is_decided_by_keyboard(make_project, manage, editor, open_tab):
    project = make_project([{"text": "Ada Byron met Bo"}], "base", "entities", votes=2, task__labels_per_stage=6)
    for name, end in (("ann", 3), ("bo", 13)):
        Scripted(project, name, lambda step, end=end: [{"start": 0, "end": end, "label": "person"}]).run()
    manager = manage(project)
    manager.app.extensions["editor"] = editor
    with hosted(manager.app) as root:
        tab = open_tab(root + urlsplit(sign_in_link(project)).path)
        tab.page.goto(root + manager.path("adjudication"))
        frame, hand = drawn(tab.page), Keyboard(tab)
        hand.reach("iframe.editor")
        hand.keys("ArrowRight Shift+End Delete Home Shift+ArrowRight 1 End 2")
        assert marks(frame) == [("Ada Byron", "person"), ("Bo", "location")] and not violations(tab.page)
        hand.keys("Enter")
        expect(tab.page.locator("main > [role=status]")).to_contain_text("is labelled")
    assert [(one["start"], one["end"]) for one in table(project, "labels")[0]["spans"]] == [(0, 9), (14, 16)]
