"""The `elicitation` template: what might someone say in this scenario?"""

from task_templates.elicitation.task import Elicitation as template

__all__ = ["template"]
