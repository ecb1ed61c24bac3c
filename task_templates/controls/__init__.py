"""The built-in controls, for any template to use."""

from task_templates.controls.choices import NONE, Choices
from task_templates.controls.multiple_choice import MultipleChoice
from task_templates.controls.single_choice import SingleChoice
from task_templates.controls.spans import Spans
from task_templates.controls.written import Written

__all__ = ["NONE", "Choices", "MultipleChoice", "SingleChoice", "Spans", "Written"]
