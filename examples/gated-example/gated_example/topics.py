"""A template from a built-in control."""

from pathlib import Path

from task_templates.base import TextTemplate
from task_templates.controls import SingleChoice


class Topics(TextTemplate):
    answer_field = "topic"
    default_set = Path(__file__).with_name("topic_sets") / "shop.toml"

    def control(self):
        return SingleChoice(self.render, allow_none=False)


template = Topics
