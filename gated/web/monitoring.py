"""Times each request, logs it, and serves Prometheus metrics to whoever has `metrics_token`.

Requests are known by their route and never by their address, which may hold a worker's link or name.
"""

from __future__ import annotations

import hmac
import logging
import time
from collections.abc import Iterator
from typing import Final

import flask
from flask import Flask, Response, request
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from gated.errors import GatedError
from gated.services.site import Site

BUCKETS: Final = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
STARTED: Final = "gated.started"
MIRRORED: Final = "SELECT CAST(value AS BIGINT) FROM notes WHERE owner = 'mirror' AND key = 'answer'"
GAUGES: Final = {
    "tasks": ("Tasks by state.", ["state"], "SELECT state, COUNT(*) FROM tasks GROUP BY state"),
    "votes": ("Answers on items by standing.", ["status"], "SELECT status, COUNT(*) FROM votes GROUP BY status"),
    "workers": ("Workers by status.", ["status"], "SELECT status, COUNT(*) FROM workers GROUP BY status"),
    "leases": ("Questions held now.", [], "SELECT COUNT(*) FROM steps WHERE state = 'open' AND expires > :now"),
    "earned_cents": ("What workers have earned.", [], "SELECT spent FROM project"),
    "mirror_backlog": (
        "Answers that Label Studio lacks.",
        [],
        f"SELECT COUNT(*) FROM votes WHERE answer > COALESCE(({MIRRORED}), 0)",
    ),
    "job_failing": ("1 if the job's last run failed.", ["name"], "SELECT name, COUNT(error) FROM jobs GROUP BY name"),
    "job_age_seconds": (
        "Time since a run of the job was last noted. Runs are noted about once a minute.",
        ["name"],
        "SELECT name, :now - finished FROM jobs",
    ),
}

log = logging.getLogger("gated.requests")


def install(app: Flask, site: Site) -> None:
    """Watch an application's requests. Call it before anything that may refuse one."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(Stores(site))
    labels = ("method", "route", "status")
    times = Histogram("gated_request_seconds", "Time taken to answer.", labels, buckets=BUCKETS, registry=registry)

    @app.before_request
    def start() -> None:
        request.environ[STARTED] = time.perf_counter()

    @app.after_request
    def finish(response: Response) -> Response:
        seconds = time.perf_counter() - request.environ[STARTED]
        rule = request.url_rule
        values = (request.method, rule.rule, response.status_code) if rule else ("", "", response.status_code)
        times.labels(*values).observe(seconds)
        if log.isEnabledFor(logging.INFO):
            fields = dict(zip(labels, values, strict=True), milliseconds=round(1000 * seconds, 1))
            log.info("%s %s %s", *values, extra={"fields": fields})
        return response

    @app.get("/metrics")
    def metrics() -> Response:
        if not (token := site.main.deployment.metrics_token):
            flask.abort(404)
        if not hmac.compare_digest(request.headers.get("Authorization", "").encode(), f"Bearer {token}".encode()):
            flask.abort(401, "Metrics need the bearer token that deployment.metrics_token names.")
        return Response(generate_latest(registry), content_type="text/plain; version=0.0.4; charset=utf-8")


class Stores(Collector):
    """Reads the figures that every gateway of a site shares."""

    def __init__(self, site: Site) -> None:
        self.site = site

    def collect(self) -> Iterator[Metric]:
        up = GaugeMetricFamily("gated_store_up", "1 if every store could be read.", value=1)
        families = {
            sql: GaugeMetricFamily(f"gated_{name}", text, labels=["project", *labels])
            for name, (text, labels, sql) in GAUGES.items()
        }
        try:
            for project in self.site.projects():
                with project.read() as tx:
                    for sql, family in families.items():
                        for *labels, value in tx.db.all(sql, now=tx.now):
                            family.add_metric([str(project.id), *labels], value)
        except GatedError:
            up = GaugeMetricFamily(up.name, up.documentation, value=0)
        yield from (up, *families.values())
