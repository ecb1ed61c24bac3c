"""The demo's project: a sample, partly done by a simulated crowd so that the console has something to show."""

from __future__ import annotations

from pathlib import Path
from typing import Final

from gated.project import Project
from gated.services.scaffold import SIMULATED, add_sample, create_project
from gated.simulation.demo import fill

SETTINGS: Final = {"title": "Demo"}


def make_demo(folder: Path, template: str, preset: str | None, label_set: str | None, crowd: bool = True) -> None:
    """Make the project in a folder."""
    create_project(folder, template, preset, label_set, SETTINGS)
    with Project.open(folder, seed=0) as project:
        add_sample(project, label_set)
        if crowd:
            fill(folder, label_set)
            project.config.hook.refresh_figures(project=project)
            with project.write() as tx:
                SIMULATED.set(tx, True)
