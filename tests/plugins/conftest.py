import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

from gated.plugins import catalogue

EXAMPLE = Path(__file__).parents[2] / "examples" / "gated-example"


@pytest.fixture
def example(monkeypatch):
    """Find the example package's templates and plugins, as if it were installed. Give its folder of modules."""
    monkeypatch.syspath_prepend(EXAMPLE)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for kind, name in (("templates", "ratings"), ("templates", "topics"), ("plugins", "rests")):
        monkeypatch.setitem(catalogue._modules(kind), name, f"gated_example.{name}")
    return EXAMPLE / "gated_example"


@pytest.fixture(scope="session")
def python_path(tmp_path_factory):
    """Install the example package as its users would, and give the environment in which a process finds it."""
    scratch = tmp_path_factory.mktemp("example")
    source = shutil.copytree(EXAMPLE, scratch / "source")
    install = ["pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--target", scratch / "site", source]
    subprocess.run([sys.executable, "-m", *install], check=True)
    return {"PYTHONPATH": os.pathsep.join([str(scratch / "site"), *filter(None, [os.environ.get("PYTHONPATH")])])}


@pytest.fixture
def install(monkeypatch):
    """Find a template's class under the name `own`, as if it were installed."""

    def add(template):
        module = ModuleType("own_template")
        module.template = template
        monkeypatch.setitem(sys.modules, module.__name__, module)
        monkeypatch.setitem(catalogue._modules("templates"), "own", module.__name__)
        return "own"

    return add
