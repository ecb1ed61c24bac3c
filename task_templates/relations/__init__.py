"""The `relations` template: which relations does a sentence state between its subject and its object?"""

from task_templates.relations.task import Relations as template

__all__ = ["template"]
