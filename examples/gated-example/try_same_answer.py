"""Drives the example's gate and relation set through the Python API. No server is needed."""

import tempfile
from pathlib import Path

from gated import Project, Row, add_items, create_project

with tempfile.TemporaryDirectory() as folder:
    create_project(Path(folder), preset="base", label_set="companies", settings={"same_answer.limit": 3})
    with Project.open(folder) as project:
        sentences = ({"text": f"<e1>Ann</e1> joined <e2>Firm {n}</e2>."} for n in range(10))
        add_items(project, (Row(Path("made up"), n, fields) for n, fields in enumerate(sentences)))
        answered = 0
        while (step := project.next_step("w1")).kind == "question":
            answered += project.answer("w1", step.id, ["founded"]).accepted
        print(step.kind, "after", answered)
