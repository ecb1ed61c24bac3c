"""A template with a control of its own."""

from pathlib import Path

from gated_example.stars import Stars
from task_templates.base import TextTemplate


class Ratings(TextTemplate):
    answer_field = "stars"
    default_set = Path(__file__).with_name("rating_sets") / "reviews.toml"

    def control(self):
        return Stars(self.render)


template = Ratings
