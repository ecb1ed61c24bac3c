"""The second question of a config that has nothing to score: is what another worker wrote acceptable?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from gated import Answer, Record, Stage
from task_templates.config.composite import Composite
from task_templates.config.rewriting import with_controls_replaced
from task_templates.elicitation import rounds

WRITTEN: Final = "written"
"""The field of an item under review that holds the writer's result list. A reviewer sees it in words."""

VERDICT: Final = "verdict"
FITS: Final = replace(rounds.FITS, title="Acceptable", definition="It does what was asked, correctly, for this item.")
OFF_TOPIC: Final = replace(
    rounds.OFF_TOPIC, title="Not acceptable", definition="It is wrong, is about something else, or makes no sense."
)
QUESTION: Final = f"""<View>
  <Header value="Another worker answered:"/>
  <Text name="gi_written" value="${WRITTEN}"/>
  <Header value="Is that acceptable?"/>
  <Choices name="{VERDICT}" toName="gi_written" choice="single-radio" required="true">
    <Choice alias="{FITS.name}" value="{FITS.title}" hint="{FITS.definition}"/>
    <Choice alias="{OFF_TOPIC.name}" value="{OFF_TOPIC.title}" hint="{OFF_TOPIC.definition}"/>
  </Choices>
</View>"""


class Review(Composite):
    """The config without its controls, then what was written, and a choice. A bare option's name is an answer too."""

    def __init__(self, asked: Composite) -> None:
        names = {control.name for control in asked.controls}
        super().__init__(with_controls_replaced(asked.labelling_config, names, QUESTION))

    def clean(self, value: object, options: Sequence[str], data: Record) -> Answer:
        if isinstance(value, str) or (isinstance(value, list) and all(isinstance(name, str) for name in value)):
            value = self.from_columns({VERDICT: value}, data)
        return super().clean(value, options, data)


def review_stage(asked: Composite, guidance: str) -> Stage:
    """Make the stage in which workers check one another's answers to a config."""
    shape = Review(asked)
    return Stage(rounds.VALIDATE, "Checking", shape, shape.options, guidance)
