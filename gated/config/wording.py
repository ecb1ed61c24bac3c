"""What the engine tells a worker about an answer, a skip or a report."""

from __future__ import annotations

from typing import Final

from gated.language import translatable

STEP_OVER: Final = translatable("This question is over already, perhaps in another tab.")
UNKNOWN_STEP: Final = translatable("This worker was shown no such step. Ask for the next step and answer that.")
UNKNOWN_WORKER: Final = translatable("This link no longer works. Ask the person who sent it for a new one.")
PAGE_ANSWERED: Final = translatable("This is a page, not a question: answer it with None.")
PAGE_SKIPPED: Final = translatable("A page cannot be skipped. Read it and continue.")
REPORT_TAKEN: Final = translatable("Thank you, we have your report.")
REPORT_TOO_LONG: Final = translatable("Please keep your report under {count} characters.")
REPORTS_TOO_LONG: Final = translatable(
    "We have your earlier report on this question, and there is no room for this one."
)
