"""What the engine tells a worker about an answer, a skip or a report."""

from __future__ import annotations

from typing import Final

from gated import limits

STEP_OVER: Final = "This question is over already, perhaps in another tab."
UNKNOWN_STEP: Final = "This worker was shown no such step. Ask for the next step and answer that."
UNKNOWN_WORKER: Final = "This link no longer works. Ask the person who sent it for a new one."
PAGE_ANSWERED: Final = "This is a page, not a question: answer it with None."
PAGE_SKIPPED: Final = "A page cannot be skipped. Read it and continue."
REPORT_TAKEN: Final = "Thank you, we have your report."
REPORT_TOO_LONG: Final = f"Please keep your report under {limits.NOTE_CHARACTERS:,} characters."
REPORTS_TOO_LONG: Final = "We have your earlier report on this question, and there is no room for this one."
