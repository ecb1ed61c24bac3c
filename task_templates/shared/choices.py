"""Moved to task_templates.controls."""

from typing import Any

from task_templates.controls import NONE, MultipleChoice, SingleChoice

__all__ = ["NONE", "Choices"]


def Choices(render: Any, multiple: bool = True) -> Any:
    return (MultipleChoice if multiple else SingleChoice)(render)
