import contextlib
import time

import pytest
from support.api import Program, gateway

from gated.services.site import Site


@pytest.fixture
def connect():
    """Call the API of a gateway in this process, with a manager's token: `program = connect(project)`."""
    with contextlib.ExitStack() as stack:
        yield lambda where, token=None: Program(
            gateway(stack.enter_context(contextlib.closing(Site(getattr(where, "path", where))))), token
        )


@pytest.fixture
def clock(clock):
    clock.now = time.time()
    return clock


@pytest.fixture
def project(make_project):
    return make_project(items=6, preset="base", votes=1)


@pytest.fixture
def program(connect, project):
    return connect(project)
