"""Whose address a request has, and how gateways share an allowance."""

import contextlib
import time

import pytest
from support.services import Redis

from gated.limits import BURST_SECONDS
from gated.services.site import Site
from gated.web.addresses import caller_address
from gated.web.app import create_app
from gated.web.rates import Allowances

ONE, TWO, HTTPS = {"deployment__proxies": 1}, {"deployment__proxies": 2}, {"public_url": "https://label.example.org"}
PEER = "10.0.0.1"


@pytest.mark.parametrize(
    ("settings", "cases"),
    [
        ({}, {"192.0.2.1": PEER}),
        (HTTPS, {"192.0.2.9, 192.0.2.1": "192.0.2.1"}),
        (HTTPS | {"deployment__proxies": 0}, {"192.0.2.1": PEER}),
        (ONE, {"192.0.2.1:50123": "192.0.2.1", "[2001:db8::1]:443": "2001:db8::1", "2001:DB8::1": "2001:db8::1"}),
        (ONE, {"": PEER, "unknown": PEER, "[": PEER, '"x, 192.0.2.1': "192.0.2.1"}),
        (TWO, {"192.0.2.9, 192.0.2.1:1, 10.0.0.2": "192.0.2.1", "192.0.2.1": PEER}),
    ],
)
def test_only_our_own_proxies_are_believed(make_project, settings, cases):
    with contextlib.closing(Site(make_project(1, "base", **settings).path)) as site:
        app = create_app(site, None)
        for header, expected in cases.items():
            with app.test_request_context(headers={"X-Forwarded-For": header}, environ_base={"REMOTE_ADDR": PEER}):
                assert caller_address() == expected, header


def test_an_allowance_is_a_minutes_worth_and_comes_back(make_project, monkeypatch):
    allowances = Allowances(make_project(1, "base", deployment__requests_per_second=8))
    for now in (time.time(), time.time() + BURST_SECONDS + 1):
        monkeypatch.setattr(time, "time", lambda now=now: now)
        assert sum(not allowances.wait("w") for _ in range(1000)) == 8 * BURST_SECONDS


def test_gateways_share_an_allowance_through_redis_and_go_on_without_it(make_project):
    with Redis() as redis:
        settings = {"deployment__requests_per_second": 4 / BURST_SECONDS, "deployment__redis_url": redis.url}
        project = make_project(1, "base", **settings)
        first, second = Allowances(project), Allowances(project)
        assert [bool(one.wait("w")) for one in (first, second) * 3] == [False] * 4 + [True] * 2
        assert not Allowances(make_project(1, "base", **settings)).wait("w")
    assert [bool(first.wait("w")) for _ in range(5)] == [False] * 4 + [True]
