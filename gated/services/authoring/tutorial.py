"""The manager's work on the tutorial. Pages and practice questions go by their place in tutorial.toml."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from gated.config.starters import TUTORIAL_FILE
from gated.config.tutorial_file import pages as pages
from gated.config.tutorial_file import toml_value as toml_value
from gated.config.tutorial_file import written as written
from gated.models import Record
from gated.project import Project
from gated.services.actors import Actor
from gated.services.editing import editing


@contextmanager
def revising(project: Project, *, actor: Actor) -> Iterator[list[Record]]:
    """Give the pages to change, and save them."""
    actor.require("expert")
    with editing(project, actor=actor) as files:
        files.require(TUTORIAL_FILE)
        revised = pages(project.config)
        yield revised
        files[TUTORIAL_FILE] = written(files[TUTORIAL_FILE], revised)
