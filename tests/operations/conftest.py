import pytest
from support.services import Redis


@pytest.fixture(scope="session")
def redis_server():
    with Redis() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request):
    """The settings that put a project of `make_project` in each kind of store."""
    shared = request.param == "postgresql"
    return {"deployment__database_url": request.getfixturevalue("postgres").new_database() if shared else ""}
