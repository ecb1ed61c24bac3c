"""The manual stays true to the code."""

import inspect
import re
import runpy
from pathlib import Path

import pytest

import gated
from gated import hookspecs, installed, load

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def test_the_reference_is_up_to_date():
    for path, text in runpy.run_path(str(ROOT / "scripts/write_reference.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "Run `make reference`."


def test_every_hook_and_setting_is_described():
    hooks, settings = ((ROOT / "docs" / name).read_text("utf-8") for name in ("hooks.md", "settings.md"))
    for name, hook in inspect.getmembers(hookspecs, lambda member: inspect.isfunction(member)):
        assert hook.__doc__
        assert f"### {name}\n" in hooks
    for name in installed("plugins"):
        for key, field in getattr(getattr(load("plugins", name), "Settings", None), "model_fields", {}).items():
            assert field.description
            assert key == "enabled" or f"`{name.replace('-', '_')}.{key}`" in settings


def test_every_public_name_is_described():
    described = dict(
        re.findall(r"^\| `(\w+)(?:\(.*\))?` \| (.*)\|$", (ROOT / "docs/api.md").read_text("utf-8"), re.MULTILINE)
    )
    assert [name for name in gated.__all__ if not described.get(name, "").strip()] == []


def test_the_plugin_guide_quotes_the_example_that_the_tests_run():
    sources = "".join(path.read_text("utf-8") for path in ROOT.glob("examples/**/*") if path.suffix in (".py", ".toml"))
    blocks = re.findall(r"```(?:python|toml)\n(.*?)```", (ROOT / "docs/plugins.md").read_text("utf-8"), re.DOTALL)
    assert len(blocks) >= 4
    for block in blocks:
        assert block in sources


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "code", page.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []
