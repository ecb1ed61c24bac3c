import json

import pytest
from support.crowd import table

SETS = {
    "single": 'question = "Which?"\nmultiple = false\n[[labels]]\nname = "good"\n[[labels]]\nname = "bad"\n',
    "multiple": 'question = "Which?"\nmultiple = true\n[[labels]]\nname = "good"\n[[labels]]\nname = "bad"\n',
    "moderation": 'question = "Which?"\n[[labels]]\nname = "fine"\n[[labels]]\nname = "spam"\n',
    "stars": 'question = "How good?"\nmultiple = false\n' + "".join(f'[[labels]]\nname = "{n}"\n' for n in "12345"),
}


@pytest.fixture
def save(tmp_path):
    """Write a file: text as it is, and records as JSON Lines or, to a `.json` name, as JSON."""

    def write(name, content):
        if not isinstance(content, str):
            content = json.dumps(content) if name.endswith(".json") else "\n".join(map(json.dumps, content))
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def imported(make_project, gated, save):
    """Import a file into a new project of a template, or of one of `SETS`. Give the message and what it then has."""

    def run(template, path, *options, kind="gold", fails=False):
        own = template in SETS and str(save("set.toml", SETS[template]))
        project = make_project(0, "base", "choices" if own else template, own or None)
        said = gated("import", project.path, kind, path, "--replace", *options, fails=fails).output
        rows = table(project, "gold" if kind == "gold" else "unresolved")
        return said, [_brief(row) for row in rows]

    return run


def _brief(row):
    text = row["text"]
    if "subject" in row:
        return (*(text[row[role]["start"] : row[role]["end"]] for role in ("subject", "object")), row.get("relations"))
    if "spans" in row:
        return text, [(text[span["start"] : span["end"]], span["label"]) for span in row["spans"]]
    return text, row.get("labels")
