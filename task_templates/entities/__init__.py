"""The `entities` template: which stretches of a text are names, and of what?"""

from task_templates.entities.task import Entities as template

__all__ = ["template"]
