"""`gated init`, `check`, `status` and `--help`."""

import re
import subprocess
import sys

import pytest
from support.crowd import RELATIONS, item, table, write_jsonl

from gated import Project, add_sample, data_files, installed


@pytest.mark.parametrize("template", installed("templates"))
def test_every_template_makes_a_sound_project(gated, tmp_path, template):
    gated("init", tmp_path, "--template", template)
    assert "can be served" in gated("check", tmp_path).output


@pytest.mark.parametrize("preset", sorted(data_files("presets")))
def test_every_setting_that_init_shows_can_be_switched_on_as_it_is(gated, tmp_path, preset):
    gated("init", tmp_path, "--preset", preset)
    with Project.open(tmp_path) as project:
        before, file = project.config.values(), tmp_path / "project.toml"
        file.write_text(re.sub(r'^# ([\w.]+ = (?!""$).*)$', r"\1", file.read_text(), flags=re.MULTILINE))
        project.reload()
        assert project.config.values() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--template", "relation"], "Choose from: choices"),
        (["--preset", "liu"], "liu2016"),
        (["--relations", "nothing.toml"], "neither a file nor an installed set"),
        (["--set", "votes=0"], "votes: give a number from 1 to 100"),
        (["--set", f"pay.batch_cents={10**20}"], "pay.batch_cents: it must be at most"),
        (["--set", "votes"], "KEY=VALUE"),
        (["--set", "screening.trys=2"], "Did you mean tries?"),
        (["--set", "public_url=example.org"], "public_url"),
    ],
)
def test_a_wrong_option_is_named_and_leaves_no_project(gated, tmp_path, options, message):
    assert message in gated("init", tmp_path / "p", *options, fails=True).output
    assert not list(tmp_path.glob("p/*"))


def test_init_overwrites_nothing(gated, tmp_path):
    (tmp_path / "gold.jsonl").write_text("mine")
    assert "already has gold.jsonl" in gated("init", tmp_path, fails=True).output
    assert (tmp_path / "gold.jsonl").read_text() == "mine"
    assert "gated init" in gated("status", tmp_path, fails=True).output


def test_starter_gold_is_explained_and_covers_every_relation(make_project):
    gold = table(make_project(0), "gold")
    assert len(gold) >= 60
    assert all(row["explanation"] for row in gold)
    assert all(sum(name in row["relations"] for row in gold) >= 10 for name in RELATIONS)


def test_check_warns_of_starter_gold_and_of_gold_that_stands_out(make_project, gated, tmp_path):
    project = make_project([item(n) | {"text": item(n)["text"][:-1] + " ."} for n in range(30)])
    said = gated("check", project.path).output
    assert "are starter gold" in said
    assert "0% of gold and 100% of items have a space before punctuation" in said
    own = (item(n) | {"text": item(n)["text"][:-1] + " .", "relations": [RELATIONS[n % 5]]} for n in range(40, 60))
    own = [row | {"explanation": "It says so."} for row in own]
    gated("import", project.path, "gold", write_jsonl(tmp_path / "own.jsonl", own), "--replace")
    assert "Warning" not in gated("check", project.path).output


def test_the_sample_is_large_and_looks_like_its_gold(make_project, gated):
    project = make_project(0)
    add_sample(project)
    assert len({row["text"] for row in table(project, "unresolved")}) >= 300
    assert "differs visibly" not in gated("check", project.path).output


def test_status_names_who_holds_an_item(make_project, gated, clock):
    project = make_project(1, "base")
    clock.now = 4_000_000_000
    project.next_step("ann")
    assert "ann holds s0 until 2096-" in gated("status", project.path).output


def test_help_imports_nothing_heavy():
    code = "import sys; from gated.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "export" in printed
    assert not {"sqlalchemy", "pydantic", "flask", "numpy", "polars", "httpx"} & set(printed.split())


def test_the_gateway_starts_without_the_libraries_that_only_jobs_need():
    code = "import sys, gated.web.app; print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"label_studio_sdk", "pandas", "polars", "matplotlib", "rq"} & set(printed.split())
