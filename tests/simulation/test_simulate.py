import json
import random
import time

import pytest
from support.crowd import item, table, write_jsonl

from gated import ImportRequest, Project, add_sample, create_project, import_files, installed
from gated.services.status import status
from gated.simulation import intervals
from gated.simulation.crowds import CROWDS, Crowd
from gated.simulation.demo import fill
from gated.simulation.forecast import forecast

SMALL = ("--items", 40, "--runs", 2)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    create_project(tmp_path / "project")
    with Project.open(tmp_path / "project") as project:
        add_sample(project)
    return tmp_path / "project"


def test_it_prints_presets_side_by_side_writes_a_plot_and_leaves_the_project_alone(folder, gated, monkeypatch):
    monkeypatch.chdir(folder.parent)
    before = contents(folder)
    output = gated("simulate", folder, *SMALL).output
    for words in ("adaptive", "liu2016", "Cost of 333 items", "Labels right", "Stopped: careful", " to "):
        assert words in output
    assert (folder.parent / "simulation.png").read_bytes().startswith(b"\x89PNG")
    assert contents(folder) == before


def test_a_seed_repeats_a_result(folder, gated):
    quick = ("--items", 40, "--runs", 1, "--preset", "adaptive", "--json")
    first, again, other = (gated("simulate", folder, *quick, "--seed", seed).stdout for seed in (1, 1, 2))
    assert first == again
    assert json.loads(first)["presets"] != json.loads(other)["presets"]


def test_a_scratch_copy_never_reaches_the_projects_postgres(tmp_path, postgres, monkeypatch):
    monkeypatch.setenv("GATED_DATABASE_URL", postgres.new_database())
    create_project(tmp_path)
    with Project.open(tmp_path) as project:
        add_sample(project)
        before = status(project)
        assert forecast(tmp_path, items=30, runs=1)["items"] == 333
        assert status(project) == before


@pytest.mark.parametrize("template", installed("templates"))
def test_every_template_can_be_simulated(tmp_path, template):
    create_project(tmp_path, template)
    perfect = Crowd(shares={"careful": 1}, careful=(1, 1), at_once=3)
    (found,) = forecast(tmp_path, crowd=perfect, items=24, runs=1)["presets"].values()
    assert found["accuracy"]["value"] == 1
    assert found["settled"]["value"] > 0.8
    assert found["stopped"]["careful"]["value"] == 0
    (rough,) = forecast(tmp_path, crowd=CROWDS["hostile"], items=12, runs=1)["presets"].values()
    assert rough["cost_cents"]["value"] > 0


def test_workers_are_as_accurate_as_the_crowd_says(tmp_path):
    create_project(tmp_path, preset="base", settings={"votes": 1})
    crowd = Crowd(shares={"middling": 1}, middling=(0.7, 0.7))
    accuracy = forecast(tmp_path, crowd=crowd, items=600, runs=2)["presets"]["base"]["accuracy"]
    assert accuracy["value"] == pytest.approx(0.7, abs=0.04)


def test_adaptive_lets_through_fewer_of_the_cheats_labels_than_the_paper(tmp_path):
    create_project(tmp_path, settings={"votes": 1, "tutorial.enabled": False})
    crowd = Crowd(shares={"careful": 1, "turncoat": 1}, turns_after=(10, 60), stays=(200, 200), at_once=4)
    old, new = forecast(tmp_path, ["liu2016", "adaptive"], crowd, items=800, runs=1)["presets"].values()
    assert new["cheats_labels_per_1000"]["value"] < old["cheats_labels_per_1000"]["value"] / 3


def test_a_budget_that_runs_out_is_pointed_out(tmp_path):
    create_project(tmp_path, settings={"budget.cents": 400})
    found = forecast(tmp_path, items=200, runs=1)
    assert found["presets"]["adaptive"]["cost_cents"]["value"] <= 400
    assert "still open" in found["notes"][-1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("careful = [0.9, 0.8]", "lower number first"),
        ("shares = {robot = 1}", "shares.robot"),
        ("shares = {careful = 0}", "names no workers"),
        ("carefull = [0.8, 0.9]", "Did you mean careful?"),
    ],
)
def test_a_wrong_crowd_file_is_refused(folder, gated, tmp_path, text, words):
    (tmp_path / "crowd.toml").write_text(text)
    assert words in gated("simulate", folder, "--crowd", tmp_path / "crowd.toml", "--json", fails=True).output


def test_wrong_options_are_refused(folder, gated, tmp_path):
    assert "no crowd 'x'" in gated("simulate", folder, "--crowd", "x", "--json", fails=True).output
    assert "installed presets" in gated("simulate", folder, "--preset", "x", "--json", fails=True).output
    assert ".png" in gated("simulate", folder, "--plot", tmp_path / "plot.txt", fails=True).output
    assert "not a project" in gated("simulate", tmp_path, "--json", fails=True).output


def test_the_demo_gets_marked_workers_in_the_past_and_keeps_work_open(folder):
    fill(folder)
    with Project.open(folder) as project:
        found = status(project)
        assert all(row["worker"].startswith("simulated-") for row in table(project, "workers"))
        with project.read() as tx:
            assert tx._db.value("SELECT MAX(created) FROM answers") < time.time()
    assert found["items"]["settled"] > 30 and found["items"]["open"] > 100 and not found["leases"]


def test_intervals_hold_the_true_value_about_95_times_in_100():
    rng = random.Random(0)
    ratios = [intervals.ratio([rng.gauss(50, 5) for _ in range(4)], [100] * 4) for _ in range(1000)]
    shares = [intervals.share(sum(rng.random() < 0.5 for _ in range(40)), 40) for _ in range(1000)]
    for found in (ratios, shares):
        assert 930 <= sum(one["low"] <= 0.5 <= one["high"] for one in found) <= 975


def test_written_items_count_towards_the_size_and_not_towards_the_scale_of_the_cost(tmp_path):
    create_project(tmp_path, "elicitation")
    found = forecast(tmp_path, crowd=Crowd(shares={"careful": 1}, careful=(1, 1)), items=24, runs=1)
    (figures,) = found["presets"].values()
    assert found["simulated_items"] == found["items"] == 4
    assert figures["cost_cents"]["value"] == pytest.approx(24 * figures["cents_per_label"]["value"])


def test_a_project_whose_items_are_all_gold_is_told_why_there_are_no_figures(make_project, tmp_path):
    project = make_project(3, "base")
    gold = write_jsonl(tmp_path / "gold.jsonl", [item(number) | {"relations": []} for number in range(3)])
    import_files(project, "gold", ImportRequest([gold]))
    found = forecast(project.folder, runs=1)
    assert found["accuracy"] is None and "every item is gold" in found["notes"][0]
