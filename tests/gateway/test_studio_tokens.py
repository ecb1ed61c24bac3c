"""What a manager does with Label Studio's tokens, and a Label Studio under a sub-path."""

import contextlib
import json
import threading

import httpx
import pytest
from support.servers import mirrored, studio_api
from support.studio import running_studio
from werkzeug import Request, Response
from werkzeug.serving import make_server

from gated import StudioError
from gated.studio.address import Studio
from gated.studio.editor import Editor
from gated.studio.mirror import mirror


@contextlib.contextmanager
def personal_token(studio):
    with studio_api(studio) as api:
        token = api.post("/api/token/").raise_for_status().json()["token"]
        try:
            yield token
        finally:
            api.post("/api/token/blacklist/", json={"refresh": token})


def test_the_private_label_studio_starts_after_a_new_personal_token_and_a_reset_legacy_one(make_project, tmp_path):
    with running_studio(tmp_path / "studio") as studio, studio_api(studio) as api:
        personal = api.post("/api/token/").raise_for_status().json()["token"]
        reset = api.post("/api/current-user/reset-token/").raise_for_status().json()["token"]
    with running_studio(tmp_path / "studio") as studio:
        Editor(tmp_path, studio).borrow()
        mirror(project := make_project(2, "base"), studio)
        assert len(mirrored(studio, project)) == 2
        assert httpx.post(f"{studio.url}/api/token/refresh/", json={"refresh": personal}).is_success
    assert "react-app/runtime.js" in Editor(tmp_path, studio).page["scripts"]
    assert json.loads((tmp_path / "studio/login.json").read_text())["token"] == reset


def test_an_attached_account_that_gains_a_personal_token_keeps_its_editor(studio, tmp_path, caplog):
    attached = Studio(studio.url, studio.token)
    Editor(tmp_path, attached).borrow()
    with personal_token(studio):
        Editor(tmp_path, attached).borrow()
        assert "Using the editor from last time" in caplog.text
        with pytest.raises(StudioError, match="in place of its legacy token"):
            Editor(tmp_path / "first start", attached).borrow()


def test_every_call_stays_under_the_sub_path(make_project, studio, tmp_path):
    outside = []

    @Request.application
    def proxy(request):
        if not request.path.startswith("/tools/studio/"):
            outside.append(request.path)
            return Response(status=404)
        headers = {name: value for name, value in request.headers if name in ("Authorization", "Content-Type")}
        path = request.full_path.removeprefix("/tools/studio")
        reply = behind.request(request.method, path, headers=headers, content=request.get_data())
        return Response(reply.content, reply.status_code, content_type=reply.headers.get("Content-Type"))

    server, project = make_server("127.0.0.1", 0, proxy), make_project(2, "base")
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    with contextlib.ExitStack() as stack, studio.client() as behind, personal_token(studio) as token:
        stack.callback(server.server_close)
        stack.callback(server.shutdown)
        under = Studio(f"http://127.0.0.1:{server.server_port}/tools/studio", token)
        Editor(tmp_path, under).borrow()
        mirror(project, under)
    assert (outside, len(mirrored(studio, project))) == ([], 2)
