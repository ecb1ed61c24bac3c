"""The main path in Firefox, behind a proxy that speaks HTTPS with a certificate that the test makes."""

import contextlib
import time

import pytest
import trustme
from support.access import MIDDLES, SUBMIT
from support.browser import hosted
from support.crowd import table
from support.firefox import firefox
from support.https import https_proxy

from gated import invite
from gated.services.actors import MANAGER
from gated.services.recruiting.opening import open_recruitment
from gated.services.site import Site
from gated.web.app import create_app

TICKED = '[...document.querySelectorAll(".lsf-choice input:checked")].map((one) => one.name)'
TUTORIAL = """[[pages]]
title = "Travel"
labels = ["travel"]
practice = [{text = "<e1>Bo</e1> flew to <e2>Oslo</e2>.", relations = ["travel"], explanation = "A flight is a trip."}]
"""


@pytest.fixture
def clock():
    return time.time


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def fox(authority, tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as launched:
        launched.trust(authority)
        yield launched


@pytest.fixture(scope="module")
def proxy(authority):
    with https_proxy(authority) as running:
        yield running


@pytest.fixture
def publish(make_project, proxy, editor):
    """Make a project as `make_project` does, and serve it behind the proxy."""
    with contextlib.ExitStack() as stack:

        def publish_one(*arguments, **settings):
            project = make_project(*arguments, public_url=proxy.url, votes=1, **settings)
            site = stack.enter_context(contextlib.closing(Site(project.path)))
            proxy.gateway = stack.enter_context(hosted(create_app(site, editor)))
            return project

        yield publish_one


def values(project):
    return [row["value"] for row in table(project, "answers")]


def test_from_the_open_link_through_feedback_a_slip_and_an_outage_to_the_code(publish, proxy, fox):
    codes = {f"completion__{name}": name.upper() for name in ("finished", "screened_out", "stopped", "declined")}
    settings = {"consent__text": "Agreed?", "recruiting__contact": "a@example.org", "tutorial__enabled": True}
    project = publish(3, "base", completion__no_work="C0DE", **settings, **codes)
    (project.path / "tutorial.toml").write_text(TUTORIAL)
    project.reload()
    link = open_recruitment(project, confirmed=True, actor=MANAGER).replace("{{%PROLIFIC_PID%}}", "5f" * 12)

    fox.driver.navigate(link)
    fox.settled(" #gi-continue")
    fox.keys("ENTER")
    fox.settled(" #gi-yes")
    fox.keys("TAB SPACE ENTER")
    fox.until('document.querySelector("h1")?.textContent === "Travel"')
    fox.settled(" #gi-continue")
    fox.keys("ENTER")
    fox.settled("[data-step]")
    fox.keys("0 CONTROL+ENTER")
    fox.until('document.activeElement.textContent.startsWith("A flight is a trip.")')
    fox.keys("0 1")
    fox.settled("[data-step]")
    fox.click(SUBMIT)
    for number in (3, 4):  # the other labels' definitions
        fox.until(f'document.getElementById("gi-progress")?.textContent.includes("step {number} of")')
        fox.settled(" #gi-continue")
        fox.click("#gi-continue")

    fox.question(1)
    fox.keys("TAB SPACE ARROW_DOWN SPACE CONTROL+ENTER")
    fox.question(2)
    fox.keys("CONTROL+z")
    fox.question(1)
    assert fox.read(TICKED) == ["nationality", "place_of_birth"]
    fox.keys("2 CONTROL+ENTER")
    fox.question(2)
    fox.driver.execute_async_script("giLine.confirm().then(arguments[0])", sandbox=None)

    gateway, proxy.gateway = proxy.gateway, None
    fox.keys("5 CONTROL+ENTER")
    fox.question(3)  # which the page had ahead
    fox.until('document.getElementById("gi-down").open')
    fox.replace_tab()
    assert values(project)[-1] == ["nationality"]
    proxy.gateway = gateway
    fox.driver.navigate(link)
    fox.question(3)
    fox.keys("0 CONTROL+ENTER")
    fox.settled(":is(.gi-waiting, .gi-finished)")
    fox.keys("ENTER")
    fox.settled(".gi-finished")
    assert "Your completion code is C0DE" in fox.read("document.body.innerText")
    assert values(project)[-3:] == [["nationality"], ["travel"], []]
    assert [cookie["secure"] for cookie in fox.driver.get_cookies()] == [True]


def test_spans_are_marked_by_mouse_and_by_keys(publish, fox):
    text = "🎉 زار نجيب محفوظ مدينة لندن"
    project = publish([{"text": text}], "base", "entities", task__labels_per_stage=6, language="ar")
    fox.driver.navigate(invite(project, "w")[0])
    fox.settled("[data-step]")
    fox.keys("1")
    fox.drag(*fox.read(f"({MIDDLES})({{start: 6, end: 16}})"))
    fox.keys("ARROW_LEFT END ARROW_RIGHT SHIFT+ARROW_LEFT 2 CONTROL+ENTER")
    fox.settled(".gi-finished")
    (spans,) = values(project)
    assert [(text[one["start"] : one["end"]], one["label"]) for one in spans] == [
        ("نجيب محفوظ", "person"),
        ("مدينة لندن", "location"),
    ]


def test_the_captcha_is_solved_over_https(publish, fox):
    project = publish([{"text": "You want a taxi."}], "base", "elicitation", task__variants=1, captcha__tries=100)
    fox.driver.navigate(invite(project, "w")[0])
    fox.settled(" #gi-continue:enabled:focus")
    fox.keys("ENTER")
    fox.settled("[data-step] textarea:focus")
    fox.keys("c a b SPACE t o SPACE t o w n SPACE p l e a s e ENTER")
    fox.settled(":is(.gi-finished, .gi-wait)")
    assert values(project) == ["cab to town please"]
