"""The three stages of an elicitation project, and what their answers mean."""

from __future__ import annotations

from typing import Final

from gated import Option, translatable

WRITE: Final = "write"
VALIDATE: Final = "validate"
SPELLING: Final = "spelling"

FITS: Final = Option(
    "fits",
    translatable("Fits the scenario"),
    translatable(
        "Someone in the scenario could say this, and it asks for what the scenario asks for. "
        "It may be short, casual or badly spelt."
    ),
)
OFF_TOPIC: Final = Option(
    "off_topic",
    translatable("Does not fit"),
    translatable(
        "It asks for something else, contradicts the scenario, only describes the scenario, or makes no sense."
    ),
)
SPELT_RIGHT: Final = Option(
    "spelt_right",
    translatable("Spelt correctly"),
    translatable(
        "Every highlighted word is a name, a new or informal word, a loan word, or a spelling used in some country."
    ),
)
MISSPELT: Final = Option(
    "misspelt", translatable("Has a misspelling"), translatable("At least one highlighted word is a slip or a mistake.")
)

OPTIONS: Final = {VALIDATE: (FITS, OFF_TOPIC), SPELLING: (SPELT_RIGHT, MISSPELT)}
FAULTS: Final = (OFF_TOPIC.name, MISSPELT.name)
