"""Experts and models are voters, but not workers."""

import json

import pytest

from gated import InputError, invite
from gated.services.actors import MANAGER
from gated.services.erasure import erase
from gated.services.managing import numbers_of


def test_an_expert_is_not_taught_counted_or_paid(make_project, gated):
    project = make_project()
    assert "/join/" in gated("invite", project.path, "eve", "--role", "expert").output
    assert project.next_step("eve").kind == "finished"
    assert project.next_step("will").kind == "page"
    assert json.loads(gated("status", project.path, "--json").output)["workers"] == {"active": 1}
    assert "eve" not in gated("export", project.path, "workers").output


def test_a_name_keeps_its_role(make_project, gated):
    project = make_project()
    invite(project, "will")
    link = invite(project, "eve", role="expert")
    assert invite(project, "eve", role="expert") == link
    assert "has the role worker" in gated("invite", project.path, "will", "--role", "expert", fails=True).output
    assert "has the role expert" in gated("invite", project.path, "eve", fails=True).output


def test_a_model_takes_no_steps(make_project):
    project = make_project()
    with project.write() as tx:
        tx.workers.enrol("gpt", "model")
    with pytest.raises(InputError, match="is a model"):
        project.next_step("gpt")


def test_an_expert_can_be_erased(make_project):
    project = make_project()
    invite(project, "eve", role="expert")
    erase(project, *numbers_of(project, "eve"), actor=MANAGER)
    with project.read() as tx:
        assert [(voter.name, voter.role) for voter in tx.workers.voters()] == [(None, "expert")]
