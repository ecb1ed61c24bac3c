"""Decisions are made and undone as the page says, and a simulation's result says what it covers."""

import contextlib
import re

import pytest
from playwright.sync_api import expect
from support.browser import hosted
from support.console import drawn, mark
from support.crowd import item, table

from gated.plugins.state import StateMap
from gated.services import studio_answers
from gated.web.console.access import sign_in_link

LABELS = ["travel", "lived_in", "nationality"]


@pytest.fixture
def project(make_project):
    """Four ties, of which the last is the first over again."""
    project = make_project([item(0), item(1), item(2), item(0) | {"id": "twin"}], "base", votes=2)
    for name, answer in (("a", ["travel"]), ("b", ["travel", "lived_in"])):
        while (step := project.next_step(name)).kind == "question":
            project.answer(name, step.id, answer)
    return project


@pytest.fixture
def console(manage, open_tab, editor):
    """Open a page of a project's console in Chromium."""

    def open_page(project, name, phone=False):
        manager = manage(project)
        manager.app.extensions["editor"] = editor
        root = stack.enter_context(hosted(manager.app))
        tab = open_tab(re.sub(r"https?://[^/]+", root, sign_in_link(project)), phone)
        tab.page.goto(root + manager.path(name))
        return tab.page

    with contextlib.ExitStack() as stack:
        yield open_page


def labels(project):
    return {row["id"]: (row["relations"], row["settled_by"]) for row in table(project, "labels")}


def gold(project):
    with project.read() as tx:
        return sorted(tx._db.all("SELECT digest, data, origin FROM gold WHERE retired = 0"))


def label_in_studio(project, number, answer):
    with project.write() as tx:
        [task] = tx.tasks.of_item(number).values()
        studio_answers.settle(tx, number, {task.id: studio_answers.StudioAnswer("1", answer)})


def press(page, key):
    drawn(page)
    with page.expect_navigation():
        page.keyboard.press(key)


def test_u_undoes_the_last_decision_with_its_gold_and_keeps_the_queue(project, console):
    page, before = console(project, "adjudication?queue=ties"), gold(project)
    press(page, "Enter")
    press(page, "g")
    assert labels(project) == {"s0": (["travel"], "manager"), "s1": (["travel"], "gold")}
    press(page, "u")
    expect(page.get_by_role("status")).to_contain_text("s1 is undone, and so is its gold")
    assert (labels(project), gold(project)) == ({"s0": (["travel"], "manager")}, before)
    assert page.url.endswith("adjudication/2?queue=ties")
    press(page, "u")
    assert labels(project) == {}


def test_a_double_press_decides_one_item(project, console):
    page = console(project, "adjudication")
    page.clock.set_fixed_time(1_800_000_000)
    press(page, "Enter")
    drawn(page)
    page.evaluate('addEventListener("submit", (event) => (window.held = event.defaultPrevented))')
    page.keyboard.press("Enter")
    assert page.evaluate("window.held") and list(labels(project)) == ["s0"]
    page.keyboard.press("0")
    press(page, "Enter")
    assert labels(project)["s1"] == ([], "manager")


@pytest.mark.parametrize("also", ["", "gold"])
def test_a_label_from_label_studio_is_overruled_and_comes_back(project, manager, also):
    label_in_studio(project, 2, ["nationality"])
    manager.post("adjudication/2", answer="", also=also)
    studio_answers.settle_waiting(project)
    assert labels(project) == {"s1": ([], also or "manager")}
    manager.post("adjudication/2/undo")
    assert labels(project) == {"s1": (["nationality"], "label_studio")}
    assert "no decision of yours" in manager.post("adjudication/2/undo", status=422)


def test_undoing_goes_back_through_every_state_of_labels_and_gold(project, manager):
    label_in_studio(project, 2, ["nationality"])
    with project.write() as tx:
        tx.gold.promote(3, {"relations": ["lived_in"]})
    states = []
    for place, (number, also) in enumerate([(4, ""), (1, ""), (2, ""), (1, ""), (3, "gold"), (1, "gold"), (2, "gold")]):
        states.append((number, labels(project), gold(project)))
        manager.post(f"adjudication/{number}", answer=LABELS[place % 3], also=also)
    for number, *before in reversed(states):
        assert re.search(r"adjudication/(\d+)/undo", manager.get("adjudication"))[1] == str(number)
        manager.post(f"adjudication/{number}/undo")
        assert [labels(project), gold(project)] == before


def test_a_decision_that_an_older_release_stored_can_be_undone(project, manager):
    with project.write() as tx:
        tx.items.adjudicate(1, {"relations": []})
        StateMap("console", list).set(tx, "decided", [1])
    assert "adjudication/1/undo" in manager.get("adjudication")
    manager.post("adjudication/1/undo")
    assert labels(project) == {}


def test_a_labels_key_and_a_click_tag_a_word_and_enter_decides_from_inside_the_editor(make_project, console):
    project = make_project([{"id": "t", "text": "Ada flew on Apollo 11 from Nairobi."}], "base", "entities")
    page = console(project, "adjudication/1")
    mark(page, "1", "Ada")
    mark(page, "2", "Nairobi")
    press(page, "Enter")
    [label] = table(project, "labels")
    first, second, *_ = project.config.template.stages[0].names
    assert label["spans"] == [{"start": 0, "end": 3, "label": first}, {"start": 27, "end": 34, "label": second}]


def test_a_simulation_names_its_crowd_and_what_the_budget_leaves_undone(make_project, console):
    pay = {"pay__enabled": True, "pay__batch_cents": 100, "pay__bonus_cents": 0, "batches__size": 5}
    page = console(make_project(40, "base", votes=1, budget__cents=200, **pay), "rehearsal")
    page.get_by_label("Crowd").select_option("careful")
    page.get_by_role("button", name="Simulate").click()
    result = page.locator("#forecast")
    expect(result.get_by_role("heading", name="Careful crowd")).to_be_visible(timeout=180_000)
    expect(page.get_by_label("Crowd")).to_have_value("careful")
    expect(result).to_contain_text("75.0% of the items were still open when the budget of $2.00 ran out")
    expect(result.locator(".tile", has_text="Items labelled")).to_contain_text("25.0%")
    expect(result).not_to_contain_text("Cost of 40 items")


def test_a_removed_item_leaves_the_queues_and_the_latest_decisions(project, manager):
    manager.post("adjudication/2", answer="travel")
    with project.write() as tx:
        StateMap("metrics", list).set(tx, "unclear", [{"item": 1, "stage": "main", "clarity": 0.1}])
        tx.items.remove(1)
        tx.items.remove(2)
    page = manager.get("adjudication")
    assert "1 of 2 in the queue" in page and "/undo" not in page
