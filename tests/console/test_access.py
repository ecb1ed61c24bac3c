"""Only the manager gets in, only the console's own forms are heard, and nothing typed reaches outside the site."""

import io
import re
from urllib.parse import urlsplit

import pytest
from support.crowd import Annotator, item
from support.servers import eventually

from gated import invite, limits
from gated.services.authoring import settings
from gated.services.links import signer
from gated.web.console import access
from gated.web.console.session import has_signed_in

HOSTILE = '<script>alert(1)</script>"><img src=x onerror=alert(2)>{{7*7}}'


def routes(manager, method):
    for rule in manager.app.url_map.iter_rules():
        if rule.endpoint.startswith("console.") and rule.endpoint != "console.static" and method in rule.methods:
            path = re.sub(r"<[^>]*:project>", str(manager.project.id), rule.rule)
            yield re.sub(r"<[^>]*>", "1", path)


def test_an_annotator_reaches_no_page_and_no_action(manager):
    worker = manager.app.test_client()
    worker.get(urlsplit(invite(manager.project, "w")[0]).path)
    own = worker.get_cookie(f"gated_{manager.project.id}").value
    worker.set_cookie(f"console_{manager.project.id}", own, path="/console")
    replies = {(m, path): worker.open(path, method=m) for m in ("GET", "POST") for path in routes(manager, m)}
    assert len(replies) > 50
    assert {reply.status_code for reply in replies.values()} == {401}
    assert all(manager.project.config.project.title not in reply.text for reply in replies.values())


def test_every_action_needs_the_sessions_own_token_and_origin(manager, manage):
    other = manage(manager.project).token
    for path in routes(manager, "POST"):
        for data in ({}, {"token": other}, {"token": "é"}):
            assert manager.web.post(path, data=data).status_code == 403, path
        foreign = {"Origin": "https://elsewhere.example"}
        assert manager.web.post(path, data={"token": manager.token}, headers=foreign).status_code == 403


def test_an_empty_form_never_breaks_a_page(manager):
    for path in routes(manager, "POST"):
        if not path.endswith("/leave"):
            assert manager.web.post(path, data={"token": manager.token}).status_code in (303, 404, 422), path


def test_a_link_runs_out_and_can_be_revoked(project, clock, manager, gated):
    token = access.sign_in_link(project).rpartition("/")[2]
    session = access.start_session(project, token)
    assert access.actor_of(project, session)
    assert not access.actor_of(project, token)
    assert not access.start_session(project, signer(project, "invitation").dumps([0, 2**40, "x"]))
    clock.now += access.LINK_SECONDS + 1
    assert not access.start_session(project, token)

    fresh = gated("console", project.path, "--revoke").output.strip()
    assert not access.actor_of(project, session)
    manager.get("overview", 401)
    manager.get(urlsplit(fresh).path, 302)
    manager.get("overview")


def test_only_a_session_that_signed_in_gets_room_for_an_upload(manager):
    name = f"console_{manager.project.id}"
    cookie = manager.web.get_cookie(name, path="/console")
    assert cookie.http_only and cookie.same_site == "Lax"
    assert has_signed_in(manager.app, f"other=1; {name}={cookie.value}")
    assert not any(has_signed_in(manager.app, header) for header in ("", f"{name}=é", f"{name}={cookie.value[:-9]}"))


def test_an_outcome_is_shown_once(manager):
    assert 'role="status"' in manager.post("overview/state", order="pause")
    assert 'role="status"' not in manager.get("overview")


@pytest.mark.parametrize("places", ["", "ten", "1.5", "-1"])
def test_a_field_that_is_no_count_is_refused_in_words(manager, places):
    assert 'role="alert"' in manager.post("recruiting/trial", places=places, status=422)


def test_signing_out(manager):
    assert "gated console DIR" in manager.post("/console/leave", status=401)
    manager.get("overview", 401)


def test_text_from_corpora_and_workers_stays_text(make_project, manage):
    record = item(0) | {"id": HOSTILE}
    project = make_project(items=[record | {"text": record["text"] + HOSTILE}], preset="base", title=HOSTILE)
    project.report(HOSTILE, project.next_step(HOSTILE).id, HOSTILE)
    Annotator(project, HOSTILE + "2").run()
    manager = manage(project)
    manager.post("workers/2/stop", reason=HOSTILE)
    manager.post("gold/new?item=1", manager.form("gold/new?item=1"), answer="travel", explanation=HOSTILE)
    for page in ("/console/", "corpus", "gold", "reports", "workers", "workers/2", "adjudication/1", "pay"):
        text = manager.get(f"{page}?q={HOSTILE[:8]}")
        assert text.count("&lt;script&gt;alert(1)") > 1 - (page == "/console/"), page
        assert "<script>" not in text and "<img" not in text, page


def test_settings_that_could_name_a_file_or_a_server_are_not_taken(make_project, manage):
    project = make_project(preset="adaptive", model__enabled=True)
    manager, before = manage(project), (project.path / "project.toml").read_text()
    locked = [name for name, control in settings.listed(project.config).items() if control.locked]
    assert "model.encoder" in locked
    manager.post("settings", dict.fromkeys([*locked, "deployment.redis_url"], "/elsewhere"))
    assert (project.path / "project.toml").read_text() == before


@pytest.mark.parametrize("name", ["../../escape.csv", "/tmp/escape.csv", "..", "ü" * 300 + ".csv", "-o.csv"])
def test_an_uploads_name_chooses_no_place(manager, name):
    manager.upload(name, "text\n<e1>Ada</e1> left <e2>Rome</e2>.\n")
    assert len(list((manager.project.path / "store" / "upload").iterdir())) == 1
    assert not list(manager.project.path.parent.glob("escape*")) + list(manager.project.path.glob("escape*"))


def test_names_are_never_paths(manager, tmp_path):
    manager.post("/console/new", title="../../Outside", kind="relations/")
    assert (manager.project.path / "outside" / "project.toml").exists()
    labels = manager.project.path / "labels.toml"
    assert "has no set" in manager.post("/console/new", title="x", kind=f"relations/{labels}", status=422)
    manager.post("rehearsal/simulate", crowd=str(labels), status=404)
    manager.get("handover/export/labels?format=../x", 404)


def test_only_the_upload_may_be_large(manager, monkeypatch):
    large = "text\n" + "<e1>Ada</e1> left <e2>Rome</e2>.\n" * 40_000
    manager.upload("large.csv", large)
    eventually(lambda: "39,999 rows repeat an earlier one" in manager.get(manager.at))
    manager.post("settings", file=(io.BytesIO(large.encode()), "large.csv"), status=413)
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 1000)
    assert "too large" in manager.upload("large.csv", large, status=413)
