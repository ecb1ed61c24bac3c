"""The second question of a config that has nothing to score: is what another worker wrote acceptable?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Final
from xml.sax.saxutils import quoteattr

from gated import Answer, Record, Stage, gettext, translatable
from task_templates.config.composite import Composite
from task_templates.config.rewriting import with_controls_replaced
from task_templates.elicitation import rounds

WRITTEN: Final = "written"
"""The field of an item under review that holds the writer's result list. A reviewer sees it in words."""

VERDICT: Final = "verdict"
FITS: Final = replace(
    rounds.FITS,
    title=translatable("Acceptable"),
    definition=translatable("It does what was asked, correctly, for this item."),
)
OFF_TOPIC: Final = replace(
    rounds.OFF_TOPIC,
    title=translatable("Not acceptable"),
    definition=translatable("It is wrong, is about something else, or makes no sense."),
)
QUESTION: Final = f"""<View>
  <Header value={{}}/>
  <Text name="gi_written" value="${WRITTEN}"/>
  <Header value={{}}/>
  <Choices name="{VERDICT}" toName="gi_written" choice="single-radio" required="true">
    <Choice alias="{FITS.name}" value={{}} hint={{}}/>
    <Choice alias="{OFF_TOPIC.name}" value={{}} hint={{}}/>
  </Choices>
</View>"""


class Review(Composite):
    """The config without its controls, then what was written, and a choice. A bare option's name is an answer too."""

    def __init__(self, asked: Composite) -> None:
        names = {control.name for control in asked.controls}
        super().__init__(with_controls_replaced(asked.labelling_config, names, _question()))

    def clean(self, value: object, options: Sequence[str], data: Record) -> Answer:
        if isinstance(value, str) or (isinstance(value, list) and all(isinstance(name, str) for name in value)):
            value = self.from_columns({VERDICT: value}, data)
        return super().clean(value, options, data)


def _question() -> str:
    options = [gettext(text) for option in (FITS, OFF_TOPIC) for text in (option.title, option.definition)]
    texts = gettext("Another worker answered:"), gettext("Is that acceptable?"), *options
    return QUESTION.format(*(quoteattr(text.replace("$", "＄")) for text in texts))  # the editor would expand `$word`


def review_stage(asked: Composite, guidance: str) -> Stage:
    """Make the stage in which workers check one another's answers to a config."""
    shape = Review(asked)
    return Stage(rounds.VALIDATE, "Checking", shape, shape.options, guidance)
