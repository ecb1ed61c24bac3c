"""The exit pages that the engine shows by itself. Plugins bring their own."""

from __future__ import annotations

from typing import Final

from gated.language import translatable
from gated.models import End

NO_WORK: Final = End(
    "finished", "no_work", translatable("There is no more work for you here. Thank you for taking part.")
)
WAIT: Final = End(
    "wait", "held", translatable("Other people are working on the last items. One may come free in a few minutes.")
)
PAUSED: Final = End("wait", "paused", translatable("This study is paused. All that you have done is saved."))
CLOSED: Final = End("finished", "closed", translatable("This study has closed. Thank you for your time."))
TRIAL_FULL: Final = End(
    "wait", "pilot_full", translatable("This study has no free places at the moment. More may open later.")
)
SCREENED_OUT: Final = End(
    "stopped",
    "screened_out",
    translatable(
        "Thank you for trying this task. Its rules are unusual, and your first answers differ from ours "
        "too often for us to go on. You keep all that you have earned."
    ),
    meaning="screened_out",
)
STOPPED: Final = End(
    "stopped",
    "stopped",
    translatable(
        "Thank you for your work. We cannot offer you more questions in this task. You keep all that you have earned."
    ),
)
BY_STATUS: Final = {"stopped": STOPPED, "screened_out": SCREENED_OUT}
