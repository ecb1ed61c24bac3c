"""Real servers for tests and benchmarks: `gated serve`, and a worker who speaks the editor's HTTP."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx


def eventually(check, seconds=180):
    """Wait until `check()` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not come true in time"
        time.sleep(0.2)
    return result


class Server:
    """A running `gated serve` or `gated demo`. Without `studio` it starts a Label Studio of its own."""

    def __init__(self, arguments, log, studio=None, environment=None):
        self.log = Path(log)
        environment = {**os.environ, **(studio.environment() if studio else {}), **(environment or {})}
        with self.log.open("wb") as output:
            command = [sys.executable, "-m", "gated", *map(str, arguments)]
            self.process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        try:
            self.url = eventually(lambda: self._printed(r"Serving .* at (http://\S+)\. "), 400)
            self.studio_url = eventually(lambda: self._printed(r"Label Studio: (\S+)"))
        except BaseException:
            self.stop()
            raise

    @property
    def output(self):
        return self.log.read_text()

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)

    def _printed(self, pattern):
        assert self.process.poll() is None, self.output
        return (found := re.search(pattern, self.output)) and found[1]


@contextlib.contextmanager
def serving(folder, studio=None, port=0, environment=None):
    server = Server(["serve", folder, "--port", port], Path(folder) / "serve.log", studio, environment)
    try:
        yield server
    finally:
        server.stop()


def studio_api(studio):
    """Open a client for a Label Studio's own API."""
    return httpx.Client(base_url=studio.url, headers={"Authorization": f"Token {studio.token}"}, timeout=120)


def mirrored(studio, project):
    """Export a project's tasks, with their annotations, from Label Studio."""
    with studio_api(studio) as api:
        found = api.get("/api/projects/", params={"page_size": 1000}).json()["results"]
        return [
            task
            for theirs in found
            if f"gated project {project.id}," in theirs["description"]
            for task in api.get(f"/api/projects/{theirs['id']}/export?download_all_tasks=true").json()
        ]


class HttpWorker:
    """Makes the calls that the editor makes, after following an invitation."""

    def __init__(self, link):
        url = httpx.URL(link)
        self.http = httpx.Client(base_url=url.copy_with(raw_path=b"/"), follow_redirects=True, timeout=120)
        self.home = self.http.get(link, follow_redirects=False).headers["Location"]

    def next_task(self):
        """Turn any pages, and return the next task, or None at an end."""
        while (reply := self.http.post("/api/dm/actions?id=next_task")).status_code == 404:
            page = re.search(r'name="step" value="(\d+)"', self.http.get(self.home).text)
            if not page:
                return None
            self.http.post(self.home, data={"step": page[1]})
        return reply.raise_for_status().json()

    def choose(self, task, labels, **extra):
        result = [{"from_name": "answer", "type": "choices", "value": {"choices": labels or ["none"]}}]
        return self.submit(task, {"result": result, "lead_time": time.time(), **extra})

    def submit(self, task, body):
        return self.http.post(f"/api/tasks/{task['id']}/annotations", content=json.dumps(body))
