import contextlib

import pytest
from support.browser import hosted, path_of

from gated import invite
from gated.services.site import Site
from gated.studio.editor import Editor
from gated.web.app import create_app


@pytest.fixture(scope="session")
def editor(studio, tmp_path_factory):
    borrowed = Editor(tmp_path_factory.mktemp("editor"), studio)
    borrowed.borrow()
    return borrowed


@pytest.fixture
def visit(editor, open_tab):
    """Serve a project from this process, with no jobs, and follow a worker's link. `tab.site` is what is served."""
    with contextlib.ExitStack() as stack:

        def visit_one(project, phone=False, role="worker"):
            site = stack.enter_context(contextlib.closing(Site(project.path)))
            root = stack.enter_context(hosted(create_app(site, editor)))
            tab = open_tab(root + path_of(invite(project, "w", role=role)[0]), phone)
            tab.site, tab.root = site, root
            tab.wait()
            return tab

        yield visit_one
