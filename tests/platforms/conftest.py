"""A project whose token and API address are the stand-in's, with participants who come by HTTP."""

import contextlib
import re
import time
from urllib.parse import urlsplit

import pytest
from support.crowd import Annotator
from support.prolific import TOKEN, StandIn

from gated import accounts
from gated.jobs.running import run_here
from gated.services import runs
from gated.services.actors import MANAGER
from gated.services.platform_api import studies
from gated.services.site import Site
from gated.web.app import create_app
from gated.web.console.access import sign_in_link

SMALL = {
    "public_url": "http://localhost",
    "votes": 50,
    "recruiting__contact": "study_team@example.org",
    "recruiting__base_cents": 60,
    "consent__text": "We keep your answers.",
    "batches__size": 2,
    "batches__limit": 2,
    "deployment__requests_per_second": 10_000,
}


class Run:
    """A project, its gateway in this process, and the stand-in."""

    def __init__(self, project, site, prolific, monkeypatch):
        self.project, self.prolific, self.site, self.app = project, prolific, site, create_app(site, None)
        self.study, self.monkeypatch = None, monkeypatch

    def publish(self, places=20):
        self.study = studies.draft(self.project, places, 2, actor=MANAGER).id
        studies.publish(self.project, studies.cost(self.project, actor=MANAGER).total, True, actor=MANAGER)
        return self

    def follow(self, link, browser=None):
        """Open a link, press Start if there is such a button, and give the reply."""
        browser = browser or self.app.test_client()
        reply = browser.get(link)
        return browser.post(link) if reply.status_code == 200 else reply

    def join(self, study=None, **options):
        name, link = self.prolific.start(study or self.study, **options)
        assert self.follow(link).status_code == 302
        return name

    def finisher(self, study=None):
        name = self.join(study)
        self.prolific.complete(name, Annotator(self.project, name).run().text)
        return name

    def accounts(self):
        with self.project.read() as tx:
            return {account.worker.name: account for account in accounts(tx)}

    def console(self, jobs=True):
        """Sign in, and give a function that sends one of the console's forms, or with no fields reads a page.

        With `jobs`, a run that it asks for is carried out at once, in this process.
        """

        def wait(project, run):
            if jobs:
                run_here(project, run)
            return runs.find(project, run.id)

        self.monkeypatch.setattr(runs, "wait", wait)
        browser = self.app.test_client()
        browser.get(urlsplit(sign_in_link(self.site.main)).path)
        token = re.search(r'name="token" value="([^"]*)"', browser.get("/console/").text)[1]

        def use(page, fields=None):
            path = f"/console/{self.project.id}/{page}"
            if fields is None:
                return browser.get(path).text
            return browser.post(path, data={"token": token} | fields, follow_redirects=True).text

        return use


@pytest.fixture
def prolific(monkeypatch):
    for name in ("GATED_PLATFORM_TOKEN", "GATED_PLATFORM_URL"):  # they would outrank the stand-in's
        monkeypatch.delenv(name, raising=False)
    with contextlib.closing(StandIn()) as stand_in:
        yield stand_in


@pytest.fixture
def make_run(make_project, prolific, clock, monkeypatch):
    clock.now = time.time()
    with contextlib.ExitStack() as stack:

        def make(preset="base", token=TOKEN, **values):
            access = {"deployment__platform_token": token, "deployment__platform_url": prolific.url}
            project = make_project(12, preset, **SMALL | access | values)
            return Run(project, stack.enter_context(contextlib.closing(Site(project.path))), prolific, monkeypatch)

        yield make
