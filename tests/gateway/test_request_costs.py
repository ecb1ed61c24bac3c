"""What the gateway does for every request must not touch the store."""

import types
from contextlib import closing

from gated import create_project
from gated.services.site import Site
from gated.web.app import create_app


def test_a_fixed_reply_reads_no_store(tmp_path, monkeypatch):
    create_project(tmp_path / "p", "relations", "liu2016")
    with closing(Site(tmp_path / "p")) as site:
        client = create_app(site, types.SimpleNamespace(page={})).test_client()
        reads, read = [], site.main.database.read
        monkeypatch.setattr(site.main.database, "read", lambda: reads.append(1) or read())
        response = client.get("/api/users")
    assert (response.status_code, reads) == (200, [])
    assert "Set-Cookie" not in response.headers
