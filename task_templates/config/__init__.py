"""The template that is made from a Label Studio labelling config."""

from task_templates.config.task import ConfigTemplate

template = ConfigTemplate
