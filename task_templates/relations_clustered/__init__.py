"""The `relations-clustered` template: many relations, asked a few at a time by entity type, as in Re-TACRED."""

from task_templates.relations_clustered.task import Clustered as template

__all__ = ["template"]
