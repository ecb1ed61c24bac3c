import contextlib
import itertools

import pytest
from click.testing import CliRunner
from hypothesis import settings
from support.browser import Tab, chromium
from support.crowd import Clock, item, write_jsonl
from support.servers import serving
from support.services import Postgres
from support.studio import running_studio

from gated import ImportRequest, Project, create_project, import_files
from gated.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Keep the projects of `make_project` in PostgreSQL.")


@pytest.fixture(scope="session")
def postgres():
    """A real PostgreSQL: `url = postgres.new_database()`."""
    with Postgres() as server:
        yield server


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def make_project(tmp_path, clock, request):
    """Open a new project: `make_project(items=10, preset="liu2016", votes=1, batches__size=5)`.

    `items` is a number of made-up items or a list of records. The preset `base` has no tutorial and no gold.
    """
    opened, numbers = [], itertools.count()

    def make(items=10, preset="liu2016", template="relations", label_set=None, seed=1, **values):
        folder = tmp_path / f"project{next(numbers)}"
        if request.config.getoption("--postgres") and "deployment__database_url" not in values:
            values["deployment__database_url"] = request.getfixturevalue("postgres").new_database()
        create_project(folder, template, preset, label_set, {k.replace("__", "."): v for k, v in values.items()})
        project = Project.open(folder, clock, seed=seed, durable=False)
        opened.append(project)
        if items:
            records = map(item, range(items)) if isinstance(items, int) else items
            import_files(project, "items", ImportRequest([write_jsonl(tmp_path / "items.jsonl", records)]))
        return project

    yield make
    for project in opened:
        project.close()


@pytest.fixture
def gated():
    """Run a command: `gated("status", folder)`. It must succeed, or with `fails=True` end in a plain message."""

    def run(*arguments, fails=False):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run


@pytest.fixture(scope="session")
def studio_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("label-studio")


@pytest.fixture(scope="session")
def studio(studio_folder):
    """A real Label Studio, with its `url` and `token`."""
    with running_studio(studio_folder) as address:
        yield address


@pytest.fixture
def serve(studio):
    """Run `gated serve` on a project, attached to that Label Studio: `server = serve(project)`."""
    with contextlib.ExitStack() as stack:
        yield lambda project, **options: stack.enter_context(serving(project.path, studio, **options))


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_tab(browser):
    """Follow a link in a fresh browser profile: `tab = open_tab(link, phone=False)`."""
    tabs = []

    def open_one(link, phone=False):
        tabs.append(Tab(browser, link, phone))
        return tabs[-1]

    yield open_one
    for tab in tabs:
        tab.context.close()
