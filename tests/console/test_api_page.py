"""The console's page of tokens and webhooks."""

import re

from support.api import Program, receiver

from gated import announce
from gated.services import webhooks


def test_a_token_is_made_with_a_role(manager):
    page = manager.post("api/token", name="<b>reader</b>", role="viewer")
    assert "<b>reader" not in page
    program = Program(manager.app, re.search(r'id="made-token" value="([^"]+)"', page)[1])
    assert program.get(program.root)["role"] == "viewer"
    assert "role viewer already" in manager.post("api/token", name="<b>reader</b>", role="manager", status=422)


def test_a_webhook_is_added_shown_with_its_last_failure_and_removed(manager):
    assert "needs an http" in manager.post("api/webhooks", url="pipeline", status=422)
    with receiver() as hook:
        hook.status = 503
        page = manager.post("api/webhooks", url=hook.url, events=["worker.stopped", "budget.spent"])
        assert "Told of budget spent, worker stopped" in page
        with manager.project.write() as tx:
            announce(tx, "budget.spent", {})
        webhooks.deliver(manager.project, number := manager.hidden("api")["webhook"])
    assert re.search(r"Waiting: 1\..*Last failure.*It answered 503\.", manager.get("api"), re.DOTALL)
    assert hook.url not in manager.post("api/webhooks/remove", webhook=number)
