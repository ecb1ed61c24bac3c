"""The `choices` template: single or multiple choice on a text or a pair of texts, with soft labels."""

from task_templates.choices.task import ChoiceTask as template

__all__ = ["template"]
