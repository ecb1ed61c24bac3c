"""A manager at the console of a gateway that runs in this process."""

import contextlib
import html
import io
import json
import re
import time
from urllib.parse import urlsplit

import jinja2
import pytest
from support.jobs import running_jobs

from gated.services.site import Site
from gated.studio.editor import Editor
from gated.web.app import create_app
from gated.web.console.access import sign_in_link


class Manager:
    """A signed-in browser. A page is named as under its project, or by a whole path."""

    def __init__(self, site, compiled):
        self.site, self.project = site, site.main
        self.app = create_app(site, Editor(site.root / "store", None))  # not borrowed: see the fixture `editor`
        self.app.jinja_env.bytecode_cache = compiled
        self.web = self.app.test_client()
        self.web.get(urlsplit(sign_in_link(site.main)).path)
        self.token = self.hidden("/console/")["token"]

    def path(self, page):
        return page if page.startswith("/") else f"/console/{self.project.id}/{page}"

    def get(self, page, status=200):
        reply = self.web.get(self.path(page))
        assert reply.status_code == status, page
        return reply.text

    def post(self, page, fields=(), status=200, **more):
        """Send a form, follow it, and give the page that comes of it. `self.at` is that page's address.

        `answer` names the choices to tick in the editor. An empty name is "None of these".
        """
        data = {"token": self.token, **dict(fields), **more}
        if (ticked := data.pop("answer", None)) is not None:
            names = [name or "none" for name in ([ticked] if isinstance(ticked, str) else ticked)]
            entry = {"from_name": "answer", "to_name": "shown", "type": "choices", "value": {"choices": names}}
            data["result"] = json.dumps([entry])
        reply = self.web.post(self.path(page), data=data, follow_redirects=True)
        assert reply.status_code == status, re.findall(r'role="alert">(.*?)</', reply.text, re.DOTALL) or page
        self.at = reply.request.full_path
        return reply.text

    def hidden(self, page):
        """Read a page's hidden fields."""
        return dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', self.get(page)))

    def form(self, page):
        """Read a page's text fields and hidden fields, as a browser would send them back."""
        return self.fields(self.get(page))

    @staticmethod
    def fields(text):
        inputs = re.findall(r'<input (?:type="hidden" )?name="([\w.]+)" value="([^"]*)"', text)
        areas = re.findall(r'<textarea name="([\w.]+)"[^>]*>\n?(.*?)</textarea>', text, re.DOTALL)
        ticked = re.findall(r'<input type="checkbox" name="([\w.]+)" value="(true)" checked', text)
        return {name: html.unescape(value).replace("\n", "\r\n") for name, value in [*inputs, *areas, *ticked]}

    def upload(self, name, content, kind="items", status=200):
        return self.post("corpus/upload", status=status, kind=kind, file=(io.BytesIO(content.encode()), name))


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    return jinja2.FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture(scope="session")
def editor(studio, tmp_path_factory):
    """Label Studio's editor, for `manager.app.extensions` in a test that shows it."""
    borrowed = Editor(tmp_path_factory.mktemp("editor"), studio)
    borrowed.borrow()
    return borrowed


@pytest.fixture
def manage(compiled):
    """Open the console on a project or its folder: `manager = manage(project)`."""
    with contextlib.ExitStack() as stack:

        def open_console(where):
            site = stack.enter_context(contextlib.closing(Site(getattr(where, "path", where))))
            stack.enter_context(running_jobs(site))
            return Manager(site, compiled)

        yield open_console


@pytest.fixture
def project(make_project, clock):
    clock.now = time.time()
    return make_project(items=30)


@pytest.fixture
def manager(manage, project):
    return manage(project)
