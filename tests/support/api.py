"""A program that calls /v1, and a receiver of webhooks on loopback."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from gated.errors import read_in
from gated.services import tokens
from gated.studio.editor import Editor
from gated.web.api.helpers import Helpers
from gated.web.app import create_app


class InProcess(Helpers):
    """Saves starting processes, for tests that are not about them."""

    def run(self, work, project, *arguments, **named):
        with read_in("api"):
            return work(project, *arguments, **named)


def gateway(site):
    app = create_app(site, Editor(site.root / "store", None))
    app.extensions["helpers"] = InProcess(site.where)
    return app


class Program:
    """Calls with a token. A path is under its project's, unless it starts with a slash."""

    def __init__(self, app, token=None):
        self.app, self.project = app, app.extensions["site"].main
        self.token = token or tokens.issue(self.project, "pipeline")
        self.root = f"/v1/projects/{self.token.split('_')[1]}"
        self.held, self.cursor = {}, None

    def call(self, method, path, body=None, status=200, **options):
        address = path if path.startswith("/") else f"{self.root}/{path}"
        headers = {"Authorization": f"Bearer {self.token}"} | options.pop("headers", {})
        self.reply = self.app.test_client().open(address, method=method, json=body, headers=headers, **options)
        assert status in (None, self.reply.status_code), self.reply.text
        if self.reply.status_code == 200:
            return self.reply.json
        assert self.reply.json.keys() == {"error"}
        assert self.reply.json["error"].keys() == {"status", "code", "message"}
        assert self.reply.json["error"]["status"] == self.reply.status_code
        return self.reply.json["error"]["message"]

    def get(self, path, status=200, **query):
        return self.call("GET", path, status=status, query_string=query)

    def post(self, path, status=200, **body):
        return self.call("POST", path, body, status)

    def read_page(self, limit):
        """Apply one page of changes to `held`, and give the page."""
        page = self.get("labels", limit=limit, **({"cursor": self.cursor} if self.cursor else {}))
        for change in page["labels"]:
            self.held.pop(change["id"], None)
            if not change["withdrawn"]:
                self.held[change["id"]] = change["label"]
        self.cursor = page["cursor"]
        return page

    def follow(self, limit=1000):
        """Read to the end of the feed, and give the labels that are held then."""
        while self.read_page(limit)["more"]:
            pass
        return self.held


@contextlib.contextmanager
def receiver():
    """Give a server with a `url`, which keeps what it `got`, and answers `status` once `ready` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.got.append((dict(self.headers), body))
            server.events.append(json.loads(body))
            server.ready.wait(30)
            self.send_response(server.status)
            self.send_header("Location", f"{server.url}/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.got, server.events, server.status, server.ready = [], [], 204, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/hook"
        server.ready.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.ready.set()
            server.shutdown()
