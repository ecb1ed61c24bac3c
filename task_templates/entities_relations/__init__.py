"""The `entities-relations` template: workers mark a sentence's entities, and then say how each pair is related."""

from task_templates.entities_relations.task import EntitiesRelations as template

__all__ = ["template"]
