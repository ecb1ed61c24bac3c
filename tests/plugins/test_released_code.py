"""Programs that follow the manual of release 0.1.0 run unchanged."""

import hashlib
import re
from pathlib import Path

from gated import create_project
from task_templates.entity_check.hooks import Filtered

EXAMPLE = Path(__file__).parents[2] / "examples" / "gated-example"


def run(page):
    manual = Path(__file__).with_name("released_manual.md").read_text("utf-8")
    names = {}
    exec(re.search(f"## docs/{page}\n\n```python\n(.*?)```", manual, re.DOTALL)[1], names)
    return names


def test_the_example_that_the_tests_install_is_still_the_released_one():
    files = ("gated_example/same_answer.py", "gated_example/sets/companies.toml", "try_same_answer.py")
    released = hashlib.sha256(b"".join((EXAMPLE / name).read_bytes() for name in files))
    assert released.hexdigest().startswith("87cb3ef5af8025b8")


def test_aggregating():
    found = run("aggregation.md")
    assert dict(found["labels"].select("item", "label").iter_rows())["s1"] == "yes"
    assert found["spans"] == [found["ada"]]


def test_forecasting(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_project(Path("my-project"))
    cost = run("simulation.md")["found"]["presets"]["adaptive"]["cost_cents"]
    assert 0 <= cost["low"] <= cost["value"] <= cost["high"]


def test_filtering_entities():
    assert run("templates/entity-check.md")["filter_entities"]([]) == Filtered("links", [])
