import json
import logging
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.crowd import Annotator

from gated import invite, limits
from gated.processes.logs import JsonLines
from gated.services.site import Site
from gated.web.app import create_app

TOKEN = {"Authorization": "Bearer sesame"}


@pytest.fixture
def gateway(make_project):
    sites = []

    def make(**settings):
        project = make_project(votes=1, preset="base", **settings)
        sites.append(Site(project.path))
        return project, create_app(sites[-1], None)

    yield make
    for site in sites:
        site.close()


def join(app, project, name):
    client = app.test_client()
    assert client.get(urlsplit(invite(project, name)[0]).path).status_code == 302
    return client


def test_metrics_count_the_store_and_the_requests(gateway, store):
    project, app = gateway(deployment__metrics_token="sesame", **store)
    Annotator(project, "w").run()
    text = join(app, project, "v").get("/metrics", headers=TOKEN).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    found = {(one.name, *(v for k, v in sorted(one.labels.items()) if k != "project")): one.value for one in samples}
    assert found["gated_votes", "counted"] == found["gated_tasks", "settled"] == found["gated_mirror_backlog",] == 10
    assert found["gated_request_seconds_count", "GET", "/gi/<int:number>/join/<token>", "302"] == 1
    assert found["gated_store_up",] == 1


@pytest.mark.parametrize(("settings", "status"), [({}, 404), ({"deployment__metrics_token": "other"}, 401)])
def test_metrics_are_closed_to_annotators(gateway, settings, status):
    project, app = gateway(**settings)
    client = join(app, project, "w")
    assert [client.get("/metrics", headers=headers).status_code for headers in ({}, TOKEN)] == [status] * 2


def test_a_request_is_one_json_line_without_the_workers_link(gateway, caplog):
    project, app = gateway()
    with caplog.at_level(logging.INFO, "gated.requests"):
        join(app, project, "w")
    line = JsonLines().format(caplog.records[-1])
    assert json.loads(line).items() >= {"level": "info", "method": "GET", "status": 302}.items()
    assert invite(project, "w")[0].rpartition("/")[2] not in line


def test_a_runaway_worker_is_refused_and_nobody_else(gateway):
    project, app = gateway(deployment__requests_per_second=3 / limits.BURST_SECONDS - 1e-6)
    runaway, other = join(app, project, "runaway"), join(app, project, "other")
    replies = [runaway.post("/api/dm/actions?id=next_task") for _ in range(20)]
    assert replies[0].status_code != 429 == replies[-1].status_code
    assert int(replies[-1].headers["Retry-After"]) > 0
    assert other.post("/api/dm/actions?id=next_task").status_code == replies[0].status_code


@pytest.mark.parametrize(("proxies", "status"), [(0, 429), (1, 401)])
def test_a_forwarded_address_counts_only_behind_a_proxy(gateway, proxies, status):
    client = gateway(deployment__requests_per_second=0.001, deployment__proxies=proxies)[1].test_client()
    replies = [client.get("/", headers={"X-Forwarded-For": f"192.0.2.{n}"}) for n in range(3)]
    assert replies[-1].status_code == status
