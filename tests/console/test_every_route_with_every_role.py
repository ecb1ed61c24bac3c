"""Every route in the url map, with every role. A route that is added later is covered without being listed."""

import html
import re
from collections import defaultdict
from urllib.parse import urlsplit

import pytest
from support.crowd import item

from gated import Actor, create_project, invite, revoke
from gated.services import managing
from gated.services.payouts import recording
from gated.services.recruiting import opening

WORKERS = ("quillfeather", "marrowgate")
CODE = "SECRETCODE7"
ADA = Actor("Ada", "manager")
MONEY = re.compile(r"[$£€]\s?\d|\bcents\b|\bbudget\b|\bpayout|\bearn(ed|ings)\b", re.IGNORECASE)


@pytest.fixture
def manager(make_project, manage):
    """A study with pay, a payout, a stopped worker, a reported question and undecided items."""
    settings = {"votes": 2, "pay__enabled": True, "budget__cents": 98_700, "completion__finished": CODE}
    project = make_project(items=[item(n) for n in range(4)], preset="base", **settings)
    project.report(WORKERS[0], project.next_step(WORKERS[0]).id, "It is unclear.")
    for name, answer in zip(WORKERS, (["travel"], ["lived_in"]), strict=True):
        while (step := project.next_step(name)).kind in ("question", "page"):
            project.answer(name, step.id, answer)
    managing.stop_worker(project, 2, f"A friend of {WORKERS[0]}.", actor=ADA)
    recording.record_payout(project, actor=ADA)
    manager = manage(project)
    manager.app.extensions["editor"].page = defaultdict(list)  # the frame is served without Label Studio's scripts
    return manager


def browser(manager, link=None):
    web = manager.app.test_client()
    if link:
        assert web.get(urlsplit(link).path).status_code == 302
    found = re.search(r'name="token" value="([^"]*)"', web.get("/console/").text)
    web.token = found[1] if found else ""
    return web


def routes(manager):
    for rule in manager.app.url_map.iter_rules():
        if rule.endpoint.startswith("console.") and rule.endpoint not in ("console.static", "console.session.leave"):
            path = re.sub(r"<[^>]*:project>", str(manager.project.id), rule.rule)
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                for number in ("1", "2") if "<" in path and "<token>" not in path else ("1",):
                    yield rule, method, re.sub(r"<[^>]*>", number, path)


def visit(manager, web):
    for rule, method, path in routes(manager):
        yield rule, method, path, web.open(path, method=method, data={"token": web.token})


def contents(project):
    with project.read() as tx:
        return tx.versions["config"], [one for one in tx.history.since() if one.kind != "export"]


def offers(page):
    """List the addresses of a page's links and forms, each with its method."""
    links = [("GET", one) for one in re.findall(r'href="(/console/[^"]*)"', page)]
    forms = [("POST", one) for one in re.findall(r'(?:method="post" |form)action="([^"]*)"', page)]
    return {(method, urlsplit(html.unescape(one)).path) for method, one in [*links, *forms]}


def require_usable(manager, role, offered):
    for method, path in offered:
        endpoint, values = manager.app.url_map.bind("").match(path, method)
        declared = vars(manager.app.view_functions[endpoint])
        is_open = endpoint == "console.static" or declared.get("for_everyone")
        assert is_open or ("project" in values and role in ("manager", *declared.get("roles", ()))), (method, path)
        assert is_open or (role, method) != ("viewer", "POST"), path


def test_strangers_workers_and_the_revoked_get_nothing(manager):
    project = manager.project
    webs = [browser(manager), browser(manager, invite(project, "w")[0])]
    for role in ("manager", "expert", "viewer"):
        webs.append(browser(manager, invite(project, role, role=role)[0]))
        revoke(project, role)
        invite(project, role, role=role)
    for web in webs:
        for _, method, path, reply in visit(manager, web):
            assert reply.status_code == 401, (method, path)
            assert project.config.project.title not in reply.text


def test_an_account_in_another_project_sees_nothing_of_this_one(manager):
    create_project(manager.site.root / "other", preset="base")
    other = next(one for one in manager.site.projects() if one is not manager.project)
    web, before = browser(manager, invite(other, "Bo", role="manager")[0]), contents(manager.project)
    for rule, method, path, reply in visit(manager, web):
        shared = vars(manager.app.view_functions[rule.endpoint]).get("for_everyone")
        expected = 401 if "token" in rule.arguments else 404 if "project" in rule.arguments else 200 if shared else 403
        assert reply.status_code == expected, (method, path)
        assert manager.project.config.project.title not in reply.text and str(manager.project.id) not in reply.text
    assert contents(manager.project) == before


def test_a_manager_is_refused_only_what_is_the_owners(manager):
    web, offered = browser(manager, invite(manager.project, "Bo", role="manager")[0]), set()
    for rule, method, path in routes(manager):
        if "token" in rule.arguments:
            continue
        data = {} if method == "GET" else {"token": "wrong"}  # which is checked after the role
        reply = web.open(path, method=method, data=data)
        is_theirs = "project" in rule.arguments or vars(manager.app.view_functions[rule.endpoint]).get("for_everyone")
        assert ("This is for the server" in reply.text) != bool(is_theirs), (method, path)
        assert reply.status_code < 500 and "This is not for" not in reply.text, (method, path)
        offered |= offers(reply.text) if reply.mimetype == "text/html" else set()
    require_usable(manager, "manager", offered)


def test_a_viewer_changes_nothing_and_is_shown_no_way_to(manager):
    project = manager.project
    secrets = [link.rpartition("/")[2] for role in ("manager", "worker") for link in invite(project, role, role=role)]
    secrets += [CODE, project.secret, opening.path(project)]
    web, before = browser(manager, invite(project, "Vi", role="viewer")[0]), contents(project)
    shown, offered = set(), set()
    for rule, method, path, reply in visit(manager, web):
        assert reply.status_code == 403 if method != "GET" else reply.status_code < 500, (method, path)
        assert not [secret for secret in secrets if secret.encode() in reply.data], path
        shown |= {rule.endpoint} if reply.status_code == 200 else set()
        offered |= offers(reply.text) if reply.mimetype == "text/html" else set()
    assert {f"console.{page}.index" for page in ("overview", "workers", "pay", "handover", "history")} <= shown
    assert contents(project) == before
    require_usable(manager, "viewer", offered)


def test_an_expert_is_sent_no_pay_no_settings_and_no_workers_name(manager):
    assert WORKERS[1] in manager.get("adjudication/2") and MONEY.search(manager.get("history"))
    web, shown, offered = browser(manager, invite(manager.project, "Eve", role="expert")[0]), {}, set()
    for rule, method, path, reply in visit(manager, web):
        declared = vars(manager.app.view_functions[rule.endpoint])
        if "expert" not in declared.get("roles", ()) and not declared.get("for_everyone"):
            assert reply.status_code == (401 if "token" in rule.arguments else 403), (method, path)
        assert reply.status_code < 500, (method, path)
        assert not [word for word in (*WORKERS, CODE, "/workers/") if word in reply.text], (method, path)
        assert not MONEY.findall(reply.text), (method, path)
        shown |= {path.rpartition(f"{manager.project.id}/")[2]: reply.text} if reply.status_code == 200 else {}
        offered |= offers(reply.text)
    assert shown["adjudication/2"].count("A worker") == 2
    assert {"gold", "tutorial", "history"} <= shown.keys() and not {"settings", "pay", "overview"} & shown.keys()
    require_usable(manager, "expert", offered)


def test_no_console_account_is_a_worker(manager):
    for role in ("manager", "viewer"):
        (link,) = invite(manager.project, role, role=role)
        web = browser(manager, link)
        assert web.get(f"/gi/{manager.project.id}/").status_code == 401
        assert web.get(urlsplit(link).path.replace("/console/", "/gi/")).status_code == 401
