"""The console speaks of its own pages and fields, and the command line of its commands."""

import ast
import html
import io
import re
from pathlib import Path

import pytest
from support.crowd import Annotator

import gated
from gated import check, create_project, installed
from gated.services import runs
from gated.web.console.messages import plain

FOREIGN = re.compile(
    r"`|(?<![\w-])--[a-z]|\bgated [a-z]+ DIR|\.toml\b|gold\.jsonl|/tmp/|\^[\[(h]|\bgive offsets|_start\b|\w\.enabled"
    r"|\b(?:pay|budget|recruiting|consent|batches|entry|task|model)\.[a-z_]+\b(?! *@)",
    re.IGNORECASE,
)
FOR_COMMANDS = re.compile(r"`gated [a-z]|(?<![\w-])--[a-z]{3}")
# Code whose messages only an operator can meet: it runs before there is a console, or only from a command.
OPERATORS = re.compile(
    r"/(commands|cli|conformance|replay|jobs|processes|backups|store|studio)/|gated/(config/folder|services/moving|web/app|web/__main__)\.py"
    r"|gated/web/(console|api)/"
    r"|gated/simulation/plot|ml_backend/(app|extractor|settings|plugins/model)\.py"
)
ROOT = Path(gated.__file__).parent.parent


def words(page):
    """Give what a page shows, without what its boxes hold."""
    shown = re.sub(r"(?s)<(textarea|script|svg|head)\b.*?</\1>", " ", page)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", shown)).split())


def foreign(manager, page):
    text = words(page).replace(str(manager.site.root), "/tmp/")
    return {text[max(0, found.start() - 60) : found.end() + 40] for found in FOREIGN.finditer(text)}


def walk(manager):
    """Follow the links to one page of each kind, and give the pages."""
    waiting, pages = [manager.path("overview")], {}
    while waiting:
        kind = re.sub(r"\d+", "N", (address := waiting.pop()).partition("?")[0])
        if kind not in pages and not re.search("/handover/|/example", address):
            pages[kind] = manager.get(address)
            waiting += map(html.unescape, re.findall(r'href="(/console/(?!static)[^"]*)"', pages[kind]))
    return pages.values()


@pytest.mark.parametrize("template", installed("templates"))
def test_no_page_of_a_new_project_speaks_of_the_command_line(template, tmp_path, manage):
    create_project(tmp_path, template, settings={"entry.enabled": True, "budget.cents": 1, "pay.training_cents": 0})
    manager = manage(tmp_path)
    found = {slip for page in walk(manager) for slip in foreign(manager, page)}
    manager.post("gold/starters")
    assert not found | foreign(manager, manager.get("rehearsal")) | foreign(manager, manager.get("recruiting"))


def test_no_page_of_a_running_project_does(manager, project):
    Annotator(project, "careful").run()
    Annotator(project, "careless", errs=lambda step: True).run()
    assert not {slip for page in walk(manager) for slip in foreign(manager, page)}


def test_no_refused_form_does(manager, project):
    labels, gold = manager.form("labels"), {"field.text": "Ada met Ada in Rome.", "field.object": "Rome"}
    forms = [
        ("/console/new", {"title": "A", "kind": "relations/", "labels": (io.BytesIO(b"["), "a")}),
        ("/console/new", {"title": "A", "kind": "relations/", "labels": (io.BytesIO(b"clusters = []"), "a")}),
        ("/console/new", {"title": "A", "kind": "choices/", "names": "a|b"}),
        ("/console/new", {"title": "A", "kind": "elicitation/", "names": "a"}),
        *(("labels", labels | {"name.1": name}) for name in ("a;b", "none", "travel", "a" * 200)),
        *(("labels/file", labels | {"source": text}) for text in ("[", "colour = 1", "relations = []")),
        *(("gold/new", gold | {"field.subject": subject}) for subject in ("Ada", "Bo", "")),
        ("gold/new", {}),
        ("tutorial/0", {"title": "A", "seen": "0"}),
        *(("settings", {name: "?"}) for name in ("public_url", "pay.currency", "budget.cents", "votes")),
        ("recruiting/settings", {"completion.finished": "a b"}),
        ("recruiting/open", {}),
    ]
    manager.post("tutorial/move", up=1)
    found = {slip for page, fields in forms for slip in foreign(manager, manager.post(page, fields, 422))}
    manager.post("recruiting/settings", {"recruiting.contact": "lab@example.org", "consent.text": "I agree."})
    found |= foreign(manager, manager.post("recruiting/open", status=422))
    Annotator(project, "w").work(1)
    found |= foreign(manager, manager.post("settings", {"batches.size": "7"}, 422))
    found |= foreign(manager, manager.upload("a.csv", "id,text\ns1,<e1>Bo</e1> left <e2>Rome</e2>.\n"))
    assert not found


def test_one_finding_has_advice_for_each_interface(make_project, manage):
    manager = manage(project := make_project(items=0))
    assert re.search(r'no items yet\. [^<]*<a href="[^"]*/corpus">Corpus page</a>', manager.get("rehearsal"))
    assert any("`gated import DIR items FILE`" in problem.message for problem in check(project))


def test_a_job_that_the_console_starts_advises_for_the_console(manager):
    manager.upload("a.csv", "id,text\ns1,<e1>Bo</e1> left <e2>Rome</e2>.\n")
    manager.web.post(manager.path("corpus/import"), data={"token": manager.token})
    assert "s1" in runs.wait(manager.project, runs.latest(manager.project, "import"), 120).error
    page = manager.get("corpus")
    assert 'role="alert"' in page and not foreign(manager, page)


def test_every_field_of_money_says_what_it_is_for(manager):
    page = manager.get("settings")
    assert "<span>Cents</span>" not in page and re.search(r"<span>Budget[^<]*cents", page)


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("project.toml: pay.cents: too low.", "“Pay: Cents”: too low."),
        ("Mend it, or set pace.enabled = false.", "Mend it, or switch off “Pace”."),
        ("/srv/site/a/store/upload/x.csv, line 2: it has no `text`.", "x.csv, line 2: it has no “text”."),
        ("labels.toml: relations.2.name: too long.", "Label 3, name: too long."),
        ("See example.org/srv/site/a, or my-labels.toml.", "See example.org/srv/site/a, or my-labels.toml."),
    ],
)
def test_names_from_the_files_are_put_in_the_consoles_terms(message, shown):
    assert plain(message, {"pay.cents": "Pay: Cents"}, [Path("/srv/site")]) == shown


def test_a_message_names_a_command_or_an_option_only_through_advice():
    found = []
    for path in (
        p for top in ("gated", "gi_plugins", "task_templates", "ml_backend") for p in (ROOT / top).rglob("*.py")
    ):
        nodes = [] if OPERATORS.search(path.as_posix()) else list(ast.walk(ast.parse(path.read_text())))
        docstrings = [
            node.value for node in nodes if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        ]
        advised = [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "command"]
        exempt = {inner for node in docstrings + advised for inner in ast.walk(node)}
        texts = (n for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str) and n not in exempt)
        found += [
            f"{path.relative_to(ROOT)}:{n.lineno}" for n in texts if " " in n.value and FOR_COMMANDS.search(n.value)
        ]
    assert not found, f"Take the mend from gated.advice(command=..., console=...): {', '.join(found)}"
