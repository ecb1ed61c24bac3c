"""Schemathesis finds no reply that breaks the document. For a longer run, set GATED_FUZZ_EXAMPLES."""

import json
import os
import subprocess
import sys
import threading

import pytest
from werkzeug.serving import make_server

from gated.files.media_sources import Sources

CONFIG = """
[checks.positive_data_acceptance]  # 422 is for what fits the document but not the project, unlike 400
expected-statuses = ["2xx", "403", "404", "410", "422"]
"""


@pytest.fixture
def project(make_project):
    return make_project([{"id": "r0", "text": "It works."}], "base", "choices")


def test_schemathesis_finds_nothing(program, tmp_path, monkeypatch):
    """No job runs here and nothing is fetched, so the addresses that it makes up are never called."""
    monkeypatch.setattr(Sources, "download", lambda *_: pytest.fail("A made-up address was to be fetched."))
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    document = program.app.test_client().get("/v1/openapi.json").json
    for operation in (one for methods in document["paths"].values() for one in methods.values()):
        for parameter in operation["parameters"]:
            if parameter["name"] == "project":  # it could never guess the id
                parameter["schema"] = {"type": "integer", "enum": [program.project.id]}
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    examples = os.environ.get("GATED_FUZZ_EXAMPLES")
    phases = "examples,coverage,fuzzing,stateful" if examples else "examples,fuzzing"
    server = make_server("127.0.0.1", 0, program.app)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        "openapi.json",
        "--url",
        f"http://127.0.0.1:{server.port}",
    ]
    command += ["--header", f"Authorization: Bearer {program.token}", "--checks", "all", "--phases", phases]
    command += ["--seed", "1", "--max-examples", examples or "4", "--generation-database", "none", "--no-color"]
    command += ["--suppress-health-check", "all"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    server.shutdown()
    print(done.stdout, done.stderr)
    assert done.returncode == 0
