"""The hooks by which a plugin says that voters count as one, or settle nothing alone."""

from types import SimpleNamespace

import pytest

from gated import Vote, hookimpl

A, B = ["lived_in"], ["travel"]


@pytest.fixture
def decide(make_project):
    def decided(values, **hooks):
        project = make_project(1, preset=None)
        plugin = type("Plugin", (SimpleNamespace,), {name: hookimpl(call) for name, call in hooks.items()})
        project.config.manager.register(plugin())
        with project.read() as tx:
            votes = [Vote(n, 1, n, value) for n, value in enumerate(values, 1)]
            return tx.hook.decide_task(tx=tx, stage=tx.config.stages["relations"], votes=votes)

    return decided


def test_a_groups_like_answers_count_once(decide):
    together = {"voter_groups": lambda self: {1: 7, 2: 7, 3: 7}}
    assert decide([A, A, A], **together).state == "open"
    assert decide([A, A, A, A], **together).confidence == decide([A, A]).confidence


def test_voters_who_need_support_settle_only_what_another_voter_gave(decide):
    models = {"voters_needing_support": lambda self: {1, 2, 3}}
    assert [decide(values, **models).state for values in ([A] * 3, [A, A, A, B], [A] * 4)] == [
        "open",
        "open",
        "settled",
    ]
