"""Annotators without think time, over HTTP. The client is bare, because it shares the processor with the server."""

from __future__ import annotations

import http.client
import re
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import orjson

Answerer = Callable[[dict[str, Any]], list[dict[str, Any]]]
"""Gives the Label Studio result for a task."""


@dataclass
class Load:
    """The seconds that each next-plus-submit took, the replies that were errors, and how long the run was."""

    cycles: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    seconds: float = 0

    def milliseconds(self, percentile: int) -> float:
        return 1000 * statistics.quantiles(self.cycles, n=100, method="inclusive")[percentile - 1]


class Connection:
    """One kept-alive connection."""

    def __init__(self, url: str, headers: Mapping[str, str] | None = None) -> None:
        self.http = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
        self.headers = dict(headers or {})

    def call(self, method: str, path: str, body: Any = None, kind: str = "application/json") -> tuple[int, bytes]:
        data = body if body is None or isinstance(body, bytes) else orjson.dumps(body)
        self.http.request(method, path, data, self.headers | {"Content-Type": kind})
        self.reply = self.http.getresponse()
        return self.reply.status, self.reply.read()


def run(annotators: Sequence[Iterator[str | None]], seconds: float) -> Load:
    """Drive annotators side by side. Each yields after a next-plus-submit: None, or the error that it met."""
    load, start = Load(), time.perf_counter()

    def drive(annotator: Iterator[str | None]) -> None:
        last = time.perf_counter()
        for error in annotator:
            now = time.perf_counter()
            load.errors.append(error) if error else load.cycles.append(now - last)
            last = now
            if now - start > seconds:
                return

    with ThreadPoolExecutor(len(annotators)) as pool:
        list(pool.map(drive, annotators))
    load.seconds = time.perf_counter() - start
    return load


def gated_annotator(
    links: Iterator[str], answer: Answerer, form: Callable[[bytes], bytes] = lambda page: b""
) -> Iterator[str | None]:
    """Work as one invited worker after another. Signing in and turning pages count toward the next cycle.

    :param form: gives a page's further fields, as `&name=value`.
    """
    for link in links:
        web = Connection(link)
        web.call("GET", urlsplit(link).path)
        home, web.headers["Cookie"] = web.reply.headers["Location"], web.reply.headers["Set-Cookie"].split(";")[0]
        while True:
            status, body = web.call("POST", "/api/dm/actions?id=next_task")
            if status == 200:
                task = orjson.loads(body)
                status, body = web.call("POST", f"/api/tasks/{task['id']}/annotations", {"result": answer(task)})
                yield None if status == 201 else f"{status} {body[:200]!r}"
            elif status != 404:
                yield f"{status} {body[:200]!r}"
            elif page := re.search(rb'name="step" value="(\d+)"', web.call("GET", home)[1]):
                web.call("POST", home, b"step=" + page[1] + form(page.string), "application/x-www-form-urlencoded")
            else:
                break


def studio_annotator(url: str, token: str, project: int, answer: Answerer) -> Iterator[str | None]:
    """Work in stock Label Studio, with the two calls that its editor makes."""
    headers = {"Authorization": f"Token {token}", "Connection": "close"}
    web = Connection(url, headers)
    while True:
        status, body = web.call("POST", f"/api/dm/actions?id=next_task&project={project}", {})
        if status == 200:
            task = orjson.loads(body)
            lock = {"unique_id": task["unique_lock_id"]} if task.get("unique_lock_id") else {}
            annotation = {"result": answer(task), "project": project, **lock}
            status, body = web.call("POST", f"/api/tasks/{task['id']}/annotations?project={project}", annotation)
        yield None if status == 201 else f"{status} {body[:200]!r}"
