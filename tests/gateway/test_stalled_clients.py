"""Hundreds of connections that stall hold up nobody else, at the gateway and at the ML backend's server."""

import contextlib
import re
import resource
import socket
import subprocess
import sys
import time

import httpx
import pytest
from support.servers import HttpWorker

from gated import invite, limits
from gated.web.console.access import sign_in_link

EACH = 100
LARGE_REPLY = "GET /react-app/main.js HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture
def clock():
    return time.time


@pytest.fixture
def connect():
    """Send some text to a server of ours, and leave the connection open without reading."""
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(before[0], 2048), before[1]))
    with contextlib.ExitStack() as stack:

        def send(url, text):
            connection = stack.enter_context(socket.socket())
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            connection.settimeout(30)
            connection.connect(("127.0.0.1", httpx.URL(url).port))
            connection.sendall(text.encode())
            return connection

        yield send
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


def unfinished(path):
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return ["", head, head + "Content-Length: 100\r\n\r\n{", head + "Transfer-Encoding: chunked\r\n\r\n9\r\n{"]


def test_annotators_go_on_among_stalled_connections(make_project, serve, connect):
    project = make_project(3, "base")
    server = serve(project)
    unread = [LARGE_REPLY + "\r\n", (LARGE_REPLY + "Accept-Encoding: gzip\r\n\r\n") * 50]
    for text in [*unfinished("/api/tasks/1/annotations"), *unread] * EACH:
        connect(server.url, text)
    assert httpx.get(f"{server.url}/healthz", timeout=30).status_code == 200
    worker = HttpWorker(invite(project, "a")[0])
    assert [worker.choose(worker.next_task(), []).status_code for _ in range(3)] == [201] * 3
    plain, zipped = (
        worker.http.get("/react-app/main.js", headers={"Accept-Encoding": e}) for e in ("identity", "gzip")
    )
    assert plain.content == zipped.content
    assert zipped.num_bytes_downloaded < plain.num_bytes_downloaded == len(plain.content)

    piled = connect(server.url, "GET /sw.js HTTP/1.1\r\nHost: localhost\r\n\r\n" * 50)
    assert piled.makefile("rb").read().count(b"HTTP/1.1 200") == 2


def test_only_the_manager_has_room_for_an_upload_and_an_empty_download_ends_once(make_project, serve, connect):
    project = make_project(3, "base")
    server = serve(project)
    cookie = httpx.get(sign_in_link(project)).headers["Set-Cookie"].partition(";")[0]

    def first_status(cookie, size):
        head = f"POST /console/ HTTP/1.1\r\nHost: localhost\r\nCookie: {cookie}\r\nExpect: 100-continue\r\n"
        return int(connect(server.url, f"{head}Content-Length: {size}\r\n\r\n").recv(12)[9:])

    assert first_status(cookie, limits.UPLOAD_BYTES) == 100
    assert first_status(cookie, 2 * limits.UPLOAD_BYTES) == first_status(f"{cookie}x", 10 * limits.ANSWER_BYTES) == 413

    download = f"GET /console/{project.id}/handover/export/answers HTTP/1.1\r\nHost: localhost\r\nCookie: {cookie}\r\n"
    reply = connect(server.url, f"{download}Connection: close\r\n\r\n").makefile("rb").read()
    head, _, body = reply.partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 200")
    assert body == (b"0\r\n\r\n" if b"chunked" in head else b"")


def test_the_ml_backend_answers_among_stalled_connections(make_project, connect):
    command = [sys.executable, "-m", "gated", "backend", make_project(3, "base").path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http\S+", process.stdout.readline())[0]
            for text in unfinished("/predict") * EACH:
                connect(url, text)
            assert httpx.get(f"{url}/health", timeout=30).json() == {"status": "UP"}
        finally:
            process.terminate()
    assert process.returncode == 0
