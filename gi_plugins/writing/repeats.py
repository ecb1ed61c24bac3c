"""Refuses a written answer that is, or nearly is, its scenario, another variant of it, or one of the worker's own."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from typing import Final

import regex

from gated import (
    Answer,
    Assignment,
    PluginSettings,
    Reply,
    Review,
    StateMap,
    Turn,
    fingerprint,
    hookimpl,
    setting,
    translatable,
)

PHASE = "teaching"
AFTER = ("paste",)
NO_WORDING: Final = regex.compile(r"[^\p{L}\p{N}\p{M}]|\p{InCombiningDiacriticalMarks}")
WRITTEN: Final = StateMap("written", bool)  # by the hash of each accepted text
LATEST: Final = StateMap("latest written", list[str])  # by worker, newest first
COPIES_SCENARIO: Final = translatable("That copies the scenario. Please put it in your own words, as you would say it.")
OWN_REPEAT: Final = translatable("That is much like something you wrote before. Please say it in a new way.")
REPEAT: Final = translatable("We have that wording already, or nearly. Please say it in another way.")


class Settings(PluginSettings):
    similarity: float = setting(0.9, "Texts this alike, letter by letter, are repeats. 1 is exactly.", ge=0.5, le=1)
    remembered: int = setting(50, "How many of a worker's latest answers are searched for near-repeats.", ge=0, le=500)


def plain(text: str) -> str:
    """Drop what makes no new wording: case, accents, spacing and punctuation."""
    return NO_WORDING.sub("", unicodedata.normalize("NFKD", text).casefold())


@hookimpl
def review_answer(turn: Turn, step: Assignment, value: Answer) -> Review | None:
    if not step.task or turn.stage.shape.has_right_answer:
        return None
    from rapidfuzz import fuzz, process

    tx, settings, text = turn.tx, turn.settings(Settings), _wording(turn, value)

    def among(others: Iterable[str]) -> bool:
        return bool(process.extractOne(text, others, scorer=fuzz.ratio, score_cutoff=100 * settings.similarity))

    scenario = plain(tx.assignments.record(step)["text"])
    if among([scenario]) or (scenario in text and 2 * len(scenario) > len(text)):
        refusal = COPIES_SCENARIO
    elif among(LATEST.get(tx, turn.worker.id, ())):
        refusal = OWN_REPEAT
    elif WRITTEN.get(tx, _key(text)) or among([_wording(turn, vote.value) for vote in tx.votes.of_task(step.task)]):
        refusal = REPEAT
    else:
        return None
    return Review(Reply(False, refusal), scored=False)


@hookimpl
def answer_accepted(turn: Turn, step: Assignment, value: Answer) -> None:
    if step.task and not turn.stage.shape.has_right_answer:
        text = _wording(turn, value)
        WRITTEN.set(turn.tx, _key(text), True)
        latest = [text, *LATEST.get(turn.tx, turn.worker.id, ())]
        LATEST.set(turn.tx, turn.worker.id, latest[: turn.settings(Settings).remembered])


def _wording(turn: Turn, value: Answer) -> str:
    return plain(turn.stage.shape.to_cell(value))


def _key(text: str) -> str:
    return f"{fingerprint(text):x}"
