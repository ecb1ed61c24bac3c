"""Times each request, logs it, and serves Prometheus metrics to whoever has `metrics_token`.

Requests are known by their route and never by their address, which may hold a worker's link or name.
"""

from __future__ import annotations

import hmac
import logging
import time
from collections.abc import Iterator, Mapping
from typing import Final

import flask
from flask import Flask, Response, request
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from gated.engine.transaction import Transaction
from gated.errors import GatedError
from gated.services.site import Site
from gated.store.activity import ActivityQueries
from gated.store.jobs import JobQueries
from gated.store.mirror import LAST_ANSWER
from gated.store.totals import TotalQueries

BUCKETS: Final = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
STARTED: Final = "gated.started"
GAUGES: Final = {
    "tasks": ("Tasks by state.", "state"),
    "votes": ("Answers on items by standing.", "status"),
    "workers": ("Workers by status.", "status"),
    "leases": ("Questions held now.",),
    "earned_cents": ("What workers have earned.",),
    "mirror_backlog": ("Answers that Label Studio lacks.",),
    "job_failing": ("1 if the job's last run failed.", "name"),
    "job_age_seconds": ("Time since a run of the job was last noted. Runs are noted about once a minute.", "name"),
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
            name: GaugeMetricFamily(f"gated_{name}", text, labels=["project", *labels])
            for name, (text, *labels) in GAUGES.items()
        }
        try:
            for project in self.site.projects():
                with project.read() as tx:
                    for name, values in _measure(tx).items():
                        for label, value in values.items():
                            families[name].add_metric([str(project.id), *filter(None, [label])], value)
        except GatedError:
            up = GaugeMetricFamily(up.name, up.documentation, value=0)
        yield from (up, *families.values())


def _measure(tx: Transaction) -> dict[str, Mapping[str, float]]:
    """Give each gauge's values by their label, which is empty for a gauge that has none."""
    counts, activity, jobs = TotalQueries(tx), ActivityQueries(tx), JobQueries(tx).all()
    return {
        "tasks": counts.tasks_by_state(),
        "votes": counts.votes_by_status(),
        "workers": activity.workers_by_status(),
        "leases": {"": activity.leases()},
        "earned_cents": {"": tx.ledger.spent()},
        "mirror_backlog": {"": activity.votes_after(LAST_ANSWER.get(tx))},
        "job_failing": {job.name: job.error is not None for job in jobs},
        "job_age_seconds": {job.name: tx.now - job.finished for job in jobs},
    }
