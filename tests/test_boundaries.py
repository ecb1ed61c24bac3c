"""The lines between the core and plugins that import-linter cannot hold."""

import ast
import re
from pathlib import Path

import grimp
import pytest

import gated
from gated import installed, load

CORE = Path(gated.__file__).parent
PLUGINS = {load("plugins", name).__name__: name.replace("-", "_") for name in installed("plugins")}


@pytest.fixture(scope="module")
def imports():
    return grimp.build_graph("gi_plugins", "task_templates", "ml_backend", cache_dir=None)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_no_plugin_imports_another(imports, plugin):
    assert imports.find_upstream_modules(plugin) & PLUGINS.keys() == set()


def test_the_core_names_no_plugin():
    """`pay` and `model` are ordinary words too, so a name of one word is looked for only before one of its settings."""
    names = "|".join(name if "_" in name else rf"{name}\.(?:{'|'.join(_settings(name))})" for name in PLUGINS.values())
    found = []
    for path in CORE.rglob("*"):
        if path.suffix in (".py", ".html", ".js") and "migrations" not in path.parts:
            text = re.sub(r"""url\((["'])[\w.]+\1""", "url(0", path.read_text("utf-8"))  # pages have dotted names too
            if path.suffix == ".py":
                nodes = ast.walk(ast.parse(text))
                text = "\n".join(n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str))
            found += [f"{path.relative_to(CORE)}: {name}" for name in re.findall(rf"\b(?:{names})\b", text)]
    assert found == []


def test_the_core_has_few_loose_modules():
    assert len(list(CORE.glob("*.py"))) <= 8


def _settings(name):
    return getattr(getattr(load("plugins", name), "Settings", None), "model_fields", ["enabled"])
