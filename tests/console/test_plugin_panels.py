"""A plugin adds panels, a page, a column, a queue and a card of settings with no HTML, and its strings stay text."""

import re

import pytest
from support.crowd import Annotator
from support.panels_plugin import TEXT

from gated.plugins import catalogue

ESCAPED = "&lt;img src=x onerror=alert(1)&gt;{{7*7}}"


@pytest.fixture
def installed(monkeypatch):
    monkeypatch.setitem(catalogue._modules("plugins"), "own", "support.panels_plugin")


@pytest.fixture
def project(installed, make_project):
    project = make_project(items=4, own__enabled=True, votes=1)
    for name in ("ann", "bo", "cy"):
        Annotator(project, name).run()
    return project


@pytest.mark.parametrize(
    ("address", "place"),
    [("overview", "the overview"), ("workers/1", "ann"), ("adjudication/2", "item 2"), ("plugins/own", "a page")],
)
def test_a_panel_is_laid_out_and_its_strings_stay_text(manager, address, place):
    page = manager.get(address)
    assert "<img" not in page
    panel = page.partition(f"<h2>Panel of {place}</h2>")[2]
    for shown in (ESCAPED, "<b>1,234</b>", "<b>$2.50</b>", "(0.25 to 0.75)", "ends at 40%", ">25%<", ">2031<"):
        assert shown in panel
    assert "Nothing so far." in panel


def fails_at_once(place):
    raise RuntimeError("A secret.")


def fails_when_read(place):
    yield fails_at_once(place)


@pytest.mark.parametrize("failing", [fails_at_once, fails_when_read])
def test_a_panel_that_fails_leaves_the_rest_of_its_page(manager, monkeypatch, caplog, failing):
    addresses = ("overview", "workers/1", "adjudication/2", "plugins/own")
    titles = {
        address: set(re.findall("<h2>(?!Panel of|&lt;img).*?</h2>", manager.get(address))) for address in addresses
    }
    monkeypatch.setattr("support.panels_plugin.everything", failing)
    for address in addresses:
        page = manager.get(address)
        assert page.count("its plugin failed") == 1 and "A secret." not in page
        assert all(title in page for title in titles[address])
    assert "A secret." in caplog.text


def test_a_page_has_a_place_in_the_menu(manager):
    assert re.search(rf'(?s)/plugins/own"[^>]*>\s*<svg.*?</svg>Own {re.escape(ESCAPED)}</a>', manager.get("pay"))
    manager.get("plugins/other", 404)


def test_workers_are_sorted_by_a_score_and_have_it_on_their_record(manager):
    assert re.findall(r'workers/\d">(\w+)', manager.get(f"workers?sort={TEXT}")) == ["bo", "ann", "cy"]
    page = manager.get("workers/2")
    assert f"<dt>{ESCAPED}</dt><dd><b>90%</b>" in page and "Own estimate ends at 75%" in page


def test_a_queue_holds_the_items_that_are_not_decided_yet(manager):
    assert "1 of 2 in the queue" in manager.get("adjudication?queue=odd")
    manager.post("adjudication/1", answer="travel")
    assert "1 of 1 in the queue" in manager.get("adjudication?queue=odd")


def test_a_card_offers_its_plugin_and_opens_only_the_text_that_it_lists(installed, make_project, manage):
    manager = manage(project := make_project())
    assert "Greet workers" in manager.get("recruiting").partition("Own card")[2]
    manager.post("recruiting/settings", {"own.enabled": "true"})
    manager.post("recruiting/settings", {"own.greeting": "Welcome", "own.program": "false"})
    own = project.config.sections["own"]
    assert (own.greeting, own.program) == ("Welcome", "true")


def test_a_broken_plugin_that_the_project_does_not_use_breaks_no_page(make_project, manage, tmp_path, monkeypatch):
    (tmp_path / "broken_plugin.py").write_text("raise RuntimeError('Broken.')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(catalogue._modules("plugins"), "broken", "broken_plugin")
    assert "Save settings" in manage(make_project()).get("settings")
