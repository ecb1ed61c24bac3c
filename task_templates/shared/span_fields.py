"""Reads a text with spans, however a row gives them."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Final

import orjson

from gated import Record, spelling
from task_templates.shared.label_sets import checked_text

SPAN_FIELDS: Final = ("spans", "entities", "ents")
TAG_FIELDS: Final = ("ner_tags", "tags", "ner", "labels")
COLUMNS: Final = ("id", "text", "sentence", "marked", *SPAN_FIELDS, "explanation")
BRACKETS: Final = re.compile(r"\[(?P<words>[^\[\]]+)\]\((?P<label>[^()\[\]]+)\)")
ENAMEX: Final = re.compile(r"<ENAMEX\s[^<>]{0,200}?TYPE=\"(?P<label>[^\"<>]+)\"[^<>]*>(?P<words>[^<]+)</ENAMEX>", re.I)
TAG: Final = re.compile(r"O|([BIESLU])-(\S+)")
USUAL_TYPES: Final = {
    **dict.fromkeys(("per", "pers", "peop"), "PERSON"),
    **dict.fromkeys(("org", "organisation", "corporation"), "ORGANIZATION"),
    **dict.fromkeys(("loc", "gpe", "place"), "LOCATION"),
}


def entity_type(label: str) -> str:
    """Spell a tagger's label as relation sets spell types: `PER` and `person` are both `PERSON`."""
    return USUAL_TYPES.get(spelling(label), label.upper())


def parse_tagged(fields: Record) -> Record:
    """Give the row with its `text` and, if it has any tagging, its `spans` in order, or raise ValueError."""
    record = dict(fields)
    if "text" not in record and "sentence" in record:
        record["text"] = record.pop("sentence")
    if "text" not in record:
        if "marked" in record:
            record |= _unmarked(checked_text(record, "marked"), BRACKETS, str)
            del record["marked"]
        elif isinstance(record.get("tokens"), list):
            if any(record.get(name) for name in SPAN_FIELDS) and not tag_field(record):
                raise ValueError("it has `tokens` and no `text`, so its offsets may count tokens or characters")
            tags = record.pop(name) if (name := tag_field(record)) else None
            record |= from_tokens(record.pop("tokens"), tags)
    elif record.keys().isdisjoint(SPAN_FIELDS) and (name := tag_field(record)) and _are_tags(record[name]):
        record |= from_tokens(record.pop("tokens"), record.pop(name), checked_text(record))
    text = checked_text(record)
    if not isinstance(record.get("spans"), list | str | None):
        raise ValueError("its `spans` is not a list")
    name = next((name for name in SPAN_FIELDS if isinstance(record.get(name), list | str)), None)
    if name is None and ENAMEX.search(text):
        return record | _unmarked(text, ENAMEX, html.unescape)
    if name and (given := record.pop(name)) != "":
        spans = (parse_span(span, text) for span in _listed(given, name))
        record["spans"] = sorted(spans, key=lambda span: (span["start"], span["end"]))
    return record


def tag_field(fields: Record) -> str | None:
    """Name the field that has a tag for each of a row's `tokens`."""
    names = (name for name in TAG_FIELDS if isinstance(fields.get(name), list))
    return next(names, None) if isinstance(fields.get("tokens"), list) else None


def _are_tags(tags: Sequence[object]) -> bool:
    return bool(tags) and all(TAG.fullmatch(str(tag)) for tag in tags)


def parse_span(given: object, text: str) -> Record:
    """Read `{"start", "end", "label"}` or spaCy's `[start, end, label]`, and check it against the text."""
    if isinstance(given, list) and len(given) == 3:
        given = dict(zip(("start", "end", "label"), given, strict=True))
    if not isinstance(given, dict):
        raise ValueError("a span is neither {start, end, label} nor [start, end, label]")
    start, end, label = given.get("start"), given.get("end"), given.get("label", given.get("type"))
    if type(start) is not int or type(end) is not int or not isinstance(label, str) or not label.strip():
        raise ValueError("a span needs whole numbers for `start` and `end`, and a `label`")
    if not 0 <= start < end <= len(text):
        raise ValueError(f"a span runs from {start} to {end}, which is no span of its {len(text)} characters")
    check_words(given.get("text"), text, start, end)
    return given | {"label": label}


def check_words(words: object, text: str, start: int, end: int, what: str = "a span") -> None:
    """Raise ValueError if a row gives a span's words, and they are not those at its offsets. Any space is any other."""
    found = text[start:end]
    if (
        isinstance(words, str)
        and words.strip()
        and found.split() not in (words.split(), words.replace("\\n", " ").split())
    ):
        raise ValueError(
            f"{what} is {words[:80]!r}, but {start} to {end} is {found[:80]!r}. "
            "Offsets count code points from 0, and the end is exclusive"
        )


def from_tokens(tokens: Sequence[Any], tags: Any, text: str | None = None) -> Record:
    """Join tokens with spaces, or find them in `text`, and read their tags in IOB1, IOB2, BIOES or BILOU."""
    if not all(isinstance(token, str) and token for token in tokens):
        raise ValueError("its tokens are not all text")
    if tags is None:
        return {"text": " ".join(tokens)}
    if not isinstance(tags, list) or len(tags) != len(tokens):
        raise ValueError("it does not have one tag for each token")
    spans: list[Record] = []
    start, inside, text = 0, None, text or " ".join(tokens)
    for token, tag in zip(tokens, tags, strict=True):
        if (start := text.find(token, start)) < 0:
            raise ValueError(f"its token {token[:40]!r} is not in its text. Leave out the one or the other")
        if not (parts := TAG.fullmatch(str(tag))):
            raise ValueError(f"the tag {str(tag)[:40]!r} of {token[:40]!r} is not O, B-LABEL or I-LABEL")
        place, label = parts.groups()
        if label and label == inside and place in "IEL":
            spans[-1]["end"] = start + len(token)
        elif label:
            spans.append({"start": start, "end": start + len(token), "label": label})
        inside = label if place in ("B", "I") else None
        start += len(token)
    return {"text": text, "spans": spans}


def _listed(given: object, name: str) -> Iterable[object]:
    if isinstance(given, str):
        try:
            given = orjson.loads(given)
        except orjson.JSONDecodeError as error:
            raise ValueError(f"its `{name}` is not JSON ({error.msg})") from error
    if not isinstance(given, list):
        raise ValueError(f"its `{name}` is not a list")
    return given


def _unmarked(marked: str, mark: re.Pattern[str], unescape: Callable[[str], str]) -> Record:
    text, spans, done = "", [], 0
    for found in mark.finditer(marked):
        text += unescape(marked[done : found.start()])
        start, done = len(text), found.end()
        text += unescape(found["words"])
        spans.append({"start": start, "end": len(text), "label": found["label"]})
    return {"text": text + unescape(marked[done:]), "spans": spans}
