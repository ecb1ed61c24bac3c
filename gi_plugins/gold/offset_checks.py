"""Warns of offsets that were counted in another way, which no single row can show."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

from gated import History, Problem, Record, Transaction, hookimpl

SAMPLE: Final = 500
USUAL_SHARE: Final = 0.1
WITHIN_WORD: Final = re.compile(r"[^\W\d_\u0530-\U0010ffff]{2}")
"""Two letters of the Latin, Greek or Cyrillic alphabets. Other scripts join words without spaces."""


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    history = History(tx)
    for name, sample in {"items": history.newest_items(SAMPLE), "gold": history.gold_records()[::-1][:SAMPLE]}.items():
        spans = [span for record in sample for span in _spans(tx.config.template.content(record))]
        odd = [text[start:end] for text, start, end in spans if _is_odd(text, start, end)]
        if len(odd) > USUAL_SHARE * len(spans):
            yield Problem(
                f"{len(odd):,} of {len(spans):,} entities in the newest {name} cut a word or take in a space, such as "
                f"{odd[0][:40]!r}. Offsets count code points from 0, and the end is exclusive.",
                fatal=False,
            )


def _spans(shown: Record) -> Iterator[tuple[str, int, int]]:
    for value in shown.values():
        is_span = isinstance(value, dict) and type(value.get("start")) is type(value.get("end")) is int
        if is_span and isinstance(shown.get("text"), str):
            yield shown["text"], value["start"], value["end"]


def _is_odd(text: str, start: int, end: int) -> bool:
    cut = any(edge and WITHIN_WORD.match(text, edge - 1) for edge in (start, end))
    return cut or text[start:end] != text[start:end].strip()
