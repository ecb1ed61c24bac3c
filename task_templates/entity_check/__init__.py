"""The `entity-check` template: is what a tagger found really a person or an organization?"""

from task_templates.entity_check.task import EntityCheck as template

__all__ = ["template"]
