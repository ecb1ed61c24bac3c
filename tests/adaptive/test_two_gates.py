"""A project with two gates is told so."""

import pytest

from gated import check


@pytest.mark.parametrize("both", [True, False])
def test_two_gates_are_warned_of(make_project, both):
    project = make_project(preset="liu2016", belief_gate__enabled=both)
    warned = any("belief_gate and gating are both on" in problem.message for problem in check(project))
    assert warned == both
