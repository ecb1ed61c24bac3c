"""The figures that take too long to work out in a request."""

from gated.project import Project


def refresh(project: Project) -> None:
    """Work the figures out again."""
