"""A forecast under a budget says what the money buys, and what it does not."""

import pytest

from gated.simulation.crowds import CROWDS
from gated.simulation.forecast import forecast

PAID = {"votes": 1, "pay__enabled": True, "pay__batch_cents": 100, "pay__bonus_cents": 0, "batches__size": 5}


def figures(project, **options):
    found = forecast(project.folder, crowd=CROWDS["careful"].model_copy(update={"at_once": 1}), runs=1, **options)
    return {
        name: figure["value"]
        for name, figure in found["presets"]["base"].items()
        if isinstance(figure, dict) and "value" in figure
    }, found["notes"]


@pytest.mark.parametrize("simulated", [100, 50, 10])
def test_the_budget_buys_the_same_however_many_items_are_simulated(make_project, simulated):
    found, notes = figures(make_project(100, "base", budget__cents=500, **PAID), items=simulated)
    assert found["cost_cents"] == pytest.approx(500)
    assert (found["settled"], found["unresolved"], found["unfinished"]) == pytest.approx((0.25, 0, 0.75))
    assert found["cost_without_budget_cents"] == pytest.approx(2000)
    assert "75.0% of the items were still open when the budget of $5.00 ran out" in notes[-1]


def test_a_budget_that_is_enough_changes_nothing(make_project):
    found, notes = figures(make_project(100, "base", budget__cents=2000, **PAID), items=10)
    assert (found["cost_cents"], found["settled"], found["unfinished"], notes) == (2000, 1, 0, [])


def test_the_command_does_not_call_the_budget_the_cost_of_all_items(make_project, gated, tmp_path):
    project = make_project(40, "base", budget__cents=200, **PAID)
    options = ("--preset", "base", "--crowd", "careful", "--runs", 1, "--plot", tmp_path / "plot.png")
    output = gated("simulate", project.folder, *options).output
    assert "Cost of 40 items" not in output
    for words in ("Crowd: careful", "Spent until work stopped", "Cost with no budget", "Items never finished"):
        assert words in output
