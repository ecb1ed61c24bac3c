"""The API of a real `gated serve`, with its helper processes and its jobs."""

import json
import socket
import time

import httpx
import psutil
import pytest
from support.api import receiver
from support.crowd import Annotator, item, table
from support.servers import eventually

from gated import limits


@pytest.fixture
def clock():
    return time.time


def test_a_pipeline_drives_a_served_project(project, serve, gated):
    server, token = serve(project), gated("token", project.folder, "pipeline").stdout.strip()
    root, headers = f"/v1/projects/{project.id}/", {"Authorization": f"Bearer {token}"}

    def helpers():
        family = psutil.Process(server.process.pid).children(recursive=True)
        return [child for child in family if "--multiprocessing-fork" in child.cmdline()]

    with httpx.Client(base_url=server.url + root, headers=headers, timeout=120) as api, receiver() as hook:
        api.post("webhooks", json={"url": hook.url}).raise_for_status()
        assert helpers() == []
        large = json.dumps({"items": [item(6)]}) + " " * 8_000_000
        assert api.post("items", content=large).json()["added"] == 1
        assert "delete that item" in api.post("items", json={"items": [item(7) | {"id": "s6"}]}).text

        for bearer, size in ((token, 2 * limits.API_BYTES), ("gated_1_wrong", 8_000_000)):
            with socket.create_connection(("127.0.0.1", api.base_url.port)) as raw:
                head = f"POST {root}items HTTP/1.1\nHost: localhost\nAuthorization: Bearer {bearer}\n"
                raw.sendall(f"{head}Content-Length: {size}\n\n".replace("\n", "\r\n").encode())
                assert json.loads(raw.makefile("rb").read().partition(b"\r\n\r\n")[2])["error"]["status"] == 413

        for helper in helpers():
            helper.kill()
        Annotator(project, "ann").work(3)
        page = eventually(lambda: (reply := api.get("labels")).status_code != 503 and reply.json(), 60)
        assert [change["label"] for change in page["labels"]] != []
        assert {change["id"]: change["label"] for change in page["labels"]} == {
            row["id"]: row for row in table(project, "labels")
        }
        eventually(lambda: sum(len(event["data"]["labels"]) for event in hook.events) == 3, 60)
        running = helpers()
    running[0].parent().kill()  # so that the gateway cannot end them itself
    assert psutil.wait_procs(running, 30)[1] == []
