"""A manager in the console can name no file of the server but their own project's."""

import pytest
from support.crowd import write_jsonl

from gated import ImportRequest, InputError, create_project, import_files
from gated.errors import read_in


def test_media_outside_the_project_or_in_an_inner_one_is_refused(project_of, picture, tmp_path):
    project = project_of()
    create_project(project.path / "inner")
    for file in (tmp_path / "outside.png", project.path / "inner/theirs.png", project.path / "own.png"):
        file.write_bytes(picture(1))

    def load(name):
        with read_in("console"):
            return import_files(
                project, "items", ImportRequest([write_jsonl(project.path / "a.jsonl", [{"file": name}])])
            )

    for name in ("../outside.png", str(tmp_path / "outside.png"), "inner/theirs.png"):
        with pytest.raises(InputError, match="not in this project's folder"):
            load(name)
    assert "Imported 1 item" in load("own.png")
