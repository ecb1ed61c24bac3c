"""A third party's package, installed as its users would install it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "gated-example"
THREE_ANSWERS_IN_TWO_DAYS = """
import sys
from gated import Project, add_sample

now = 0
with Project.open(sys.argv[1], lambda: now) as project:
    add_sample(project)
    for now in (100, 200, 90_000):
        assert project.answer("w", project.next_step("w").id, []).accepted
    with project.read() as tx:
        found = tx.hook.worker_panels(tx=tx, worker=tx.workers.find("w"))
        print(*(panel.content[0].value for panels in found for panel in panels if panel.title == "Attendance"))
"""


@pytest.fixture(scope="module")
def python(python_path):
    """Run Python with the example installed."""

    def run(*arguments):
        environment = os.environ | python_path
        done = subprocess.run([sys.executable, "-P", *arguments], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_its_gate_stops_a_worker(python):
    assert python(EXAMPLE / "try_same_answer.py") == "stopped after 3\n"


def test_its_template_conforms(python):
    assert python("-m", "gated", "check-template", "ratings") == "The template ratings conforms.\n"


def test_its_table_is_made_and_filled(python, tmp_path):
    python("-m", "gated", "init", tmp_path, "--preset", "base", "--set", "attendance.enabled=true")
    assert python("-c", THREE_ANSWERS_IN_TWO_DAYS, tmp_path) == "2\n"


def test_its_relation_set_makes_a_sound_project(python, tmp_path):
    python("-m", "gated", "init", tmp_path, "--relations", "companies", "--preset", "liu2016")
    assert "can be served" in python("-m", "gated", "check", tmp_path)
    assert "same_answer" not in (tmp_path / "project.toml").read_text()


def test_a_project_names_a_plugin_that_is_not_installed(gated, tmp_path):
    message = gated("init", tmp_path / "p", "--set", "same_answer.limit=3", fails=True).output
    assert "[same_answer]" in message
    assert "not among the installed plugins" in message


def test_a_manager_gives_a_relation_set_as_one_file(make_project):
    project = make_project(1, label_set=str(EXAMPLE / "gated_example/sets/companies.toml"))
    project.answer("w", project.next_step("w").id, None)
    assert project.next_step("w").options == ["founded", "works_for"]
    assert '"starter"' not in (project.path / "gold.jsonl").read_text()


def test_its_reader_brings_gold(python, tmp_path):
    (tmp_path / "set.toml").write_text(
        'question = "Is it good?"\n[[labels]]\nname = "good"\n[[labels]]\nname = "bad"\n'
    )
    (tmp_path / "train.txt").write_text("__label__good A fine soup.\nNobody labelled this.\n")
    python("-m", "gated", "init", tmp_path / "p", "--template", "choices", "--relations", tmp_path / "set.toml")
    assert "1 rows have no annotation" in python(
        "-m", "gated", "import", tmp_path / "p", "gold", tmp_path / "train.txt"
    )
    assert '"text":"A fine soup.","labels":["good"]' in (tmp_path / "p" / "gold.jsonl").read_text()
