"""A built wheel holds everything, and works without the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest
from support.servers import Server

ROOT = Path(__file__).parents[1]
PACKAGES = ("gated", "gi_plugins", "task_templates", "relations", "ml_backend")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("wheel")
    for package in PACKAGES:
        shutil.copytree(ROOT / package, scratch / "source" / package)
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, scratch / "source")
    build = ["pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation", "--wheel-dir", scratch, scratch / "source"]
    subprocess.run([sys.executable, "-m", *build], check=True)
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        wheel.extractall(scratch / "site")
    return scratch / "site"


def files(root):
    found = (path for package in PACKAGES for path in (root / package).rglob("*") if path.is_file())
    return {path.relative_to(root) for path in found if "__pycache__" not in path.parts}


def test_the_wheel_has_every_file(unpacked):
    assert files(unpacked) == files(ROOT)


def test_the_demo_runs_from_the_wheel(unpacked, studio, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    environment = {"PYTHONPATH": str(unpacked)}
    where = [sys.executable, "-c", "import gated; print(gated.__file__)"]
    assert str(unpacked) in subprocess.check_output(where, env=os.environ | environment, text=True)
    server = Server(["demo", "--port", 0], tmp_path / "log", studio, environment)
    try:
        assert httpx.get(f"{server.url}/gi/static/editor.js").status_code == 200
    finally:
        server.stop()
