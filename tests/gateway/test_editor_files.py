"""The editor's files are compressed, and kept for good under addresses that change with them."""

import gzip
from contextlib import closing

import brotli

from gated.services.site import Site
from gated.web.app import create_app


def test_every_file_that_is_fetched_ahead_is_there_and_is_kept_for_good(make_project, editor):
    project = make_project(0, "base", "entities")
    with closing(Site(project.path)) as site:
        client = create_app(site, editor).test_client()

        def get(address, accepted="gzip, deflate, br"):
            return client.get(address, headers={"Accept-Encoding": accepted}, buffered=True)

        replies = {address: get(address) for address in get(f"/gi/{project.id}/editor-files").json}
        assert all(reply.status_code == 200 and reply.cache_control.immutable for reply in replies.values())
        assert any("editor-spans.js" in address for address in replies)
        assert sum(len(reply.data) for reply in replies.values()) < 2_000_000

        [main] = [address for address in replies if address.endswith("/main.js")]
        plain = get(main, "identity")
        assert "Content-Encoding" not in plain.headers
        assert brotli.decompress(replies[main].data) == gzip.decompress(get(main, "gzip").data) == plain.data
        assert get(main.replace(editor.page["version"], "0.1")).status_code == 404
        assert not get("/gi/static/editor.js").cache_control.immutable
