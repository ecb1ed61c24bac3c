"""Reads a sentence with a subject and an object, however a row gives them, and writes it for workers."""

from __future__ import annotations

import re
from html import escape
from typing import Any, Final

from gated import Record, advice, gettext, translatable
from task_templates.shared.highlights import paragraph
from task_templates.shared.label_sets import checked_text, label_list
from task_templates.shared.span_fields import check_words

ROLES: Final = {"subject": "e1", "object": "e2"}
PARTS: Final = ("start", "end", "type")
FLAT: Final = tuple(f"{role}_{part}" for role in ROLES for part in PARTS)
COLUMNS: Final = ("id", "text", "sentence", *FLAT, *ROLES, "relations", "relation", "explanation", "distant", "spans")
WHOLE: Final = re.compile(r"[+-]?\d{1,9}([.,]0{1,2}|([.,]\d+)?[eE]\+?\d{1,2})?")  # 1.000 might be a thousand
UNNAMED: Final = (translatable("subject"), translatable("object"))
PLACEHOLDER: Final = re.compile(r"\{(subject|object)\}")
MARK: Final = re.compile(r"<(/?)(e[12])>", re.IGNORECASE)


def parse_pair(fields: Record) -> Record:
    """Give the row in the shared shape, with offsets in code points, or raise ValueError."""
    record = dict(fields)
    for alias, name in (("sentence", "text"), ("relation", "relations")):
        if alias in record and name not in record:
            record[name] = record.pop(alias)
    text = checked_text(record)
    marked: dict[str, int] = {}
    if not isinstance(record.get("subject"), dict) and record.get("subject_start") in (None, ""):
        text, marked = _unmark(text)
        record["text"] = text
    subject = record["subject"] = parse_entity(record, "subject", text, marked)
    target = record["object"] = parse_entity(record, "object", text, marked)
    if subject["start"] < target["end"] and target["start"] < subject["end"]:
        raise ValueError("its subject and object overlap")
    for name in ("relations", "distant"):
        if isinstance(record.get(name), str):
            record[name] = label_list(record[name])
    return record


def is_pair(fields: Record) -> bool:
    """Tell a row or an item that names a subject and an object from a sentence."""
    if isinstance(fields.get("subject"), dict) or fields.get("subject_start") not in (None, ""):
        return True
    text = fields.get("text") or fields.get("sentence")
    return bool(all(map(fields.get, ROLES)) or (isinstance(text, str) and MARK.search(text)))


def visible(record: Record) -> Record:
    """Keep the sentence and the two entities. Types are left out: gold's might differ from the corpus's."""
    text = record["text"]
    shown = {"text": text}
    for role in ROLES:
        start, end = record[role]["start"], record[role]["end"]
        shown[role] = {"start": start, "end": end, "text": text[start:end]}
    return shown


def highlighted(data: Record) -> str:
    """Write the sentence as HTML with its entities marked."""
    return paragraph(data["text"], ((data[role]["start"], data[role]["end"], style) for role, style in ROLES.items()))


def question(data: Record, subject: str, target: str, own: str = "") -> str:
    """Write the sentence, and under it a question that names both entities for those who see no colour.

    :param own: the label set's question, which takes the place of the usual one.
    """
    first, second = (gettext(word) if word in UNNAMED else word for word in (subject, target))
    # Translators: {first} and {second} are kinds of entity, such as person. {subject} and {object} are their names.
    usual = gettext(
        "What does the sentence say about the {first} {subject} and the {second} {object}?", first=first, second=second
    )
    return highlighted(data) + ask(own or usual, data)


def ask(words: str, data: Record | None) -> str:
    """Write a question as HTML, with an item's entities, if it has them, for `{subject}` and `{object}`."""

    def term(found: re.Match[str]) -> str:
        role = found[1]
        if data:
            return f'<mark class="{ROLES[role]}" dir="auto">{escape(data[role]["text"])}</mark>'
        return escape(gettext("its subject") if role == "subject" else gettext("its object"))

    return f'<p class="gi-ask" dir="auto">{PLACEHOLDER.sub(term, escape(words))}</p>'


def flatten_pair(record: Record) -> Record:
    """Spread the two entities over columns."""
    row = {}
    for name, value in record.items():
        if name in ROLES:
            row[name] = record["text"][value["start"] : value["end"]]
            row |= {f"{name}_{part}": inner for part, inner in value.items()}
        else:
            row[name] = value
    return row


def _unmark(text: str) -> tuple[str, dict[str, int]]:
    places: dict[str, int] = {}
    removed = 0
    for mark in MARK.finditer(text):
        name = mark[1] + mark[2].lower()
        if name in places:
            raise ValueError(f"it has <{name}> twice")
        places[name] = mark.start() - removed
        removed += len(mark[0])
    if places and (missing := {"e1", "/e1", "e2", "/e2"} - places.keys()):
        raise ValueError(f"it lacks the mark <{max(missing)}>")
    return MARK.sub("", text), places


def parse_entity(record: Record, role: str, text: str, marked: dict[str, int]) -> Record:
    """Read one entity from its field, its columns or the places of its marks, or raise ValueError."""
    given = record.get(role)
    if isinstance(given, dict):
        entity, words = {"start": None, "end": None, "type": None} | given, given.get("text")
    else:
        entity, words = {part: record.pop(f"{role}_{part}", None) for part in PARTS}, given
        entity["type"] = entity["type"].strip() or None if isinstance(entity["type"], str) else entity["type"]
        if marked:
            entity["start"], entity["end"] = _trimmed(text, marked[ROLES[role]], marked[f"/{ROLES[role]}"])
        elif entity["start"] in (None, "") and entity["end"] in (None, ""):
            entity["start"], entity["end"] = _only_place(text, words, role)
    start, end = entity["start"], entity["end"]
    if type(start) is not int or type(end) is not int:
        start, end = entity["start"], entity["end"] = _whole(start, role), _whole(end, role)
    if not 0 <= start < end <= len(text):
        raise ValueError(f"its {role} runs from {start} to {end}, which is no span of its {len(text)} characters")
    check_words(words, text, start, end, f"its {role}")
    if entity["type"] is not None and not isinstance(entity["type"], str):
        raise ValueError(f"its {role}'s type is not text")
    return entity


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    words = text[start:end]
    return start + len(words) - len(words.lstrip()), end - len(words) + len(words.rstrip())


def _only_place(text: str, words: object, role: str) -> tuple[int, int]:
    if not isinstance(words, str) or not (words := words.strip()):
        marks = ", or mark it as <{0}>…</{0}>".format(ROLES[role]) if role in ROLES else ""
        mend = advice(command=f"Give {role}_start and {role}_end", console="Give its words as the text has them")
        raise ValueError(f"it has no {role}. {mend}{marks}")
    found = [match.span() for match in re.finditer(r"\s+".join(map(re.escape, words.split())), text)]
    if len(found) != 1:
        if not found:
            mend = "Spell it as the text does"
        elif role in ROLES:
            by_marks = "Mark the two that you mean in the text, as <e1>subject</e1> and <e2>object</e2>"
            mend = advice(command="Give offsets, or mark it", console=by_marks)
        else:
            mend = advice(command="Give offsets, or mark it", console="Shorten the text, so that it has it once")
        raise ValueError(f"its {role} {words!r} is in the text {len(found)} times. {mend}")
    return found[0]


def _whole(value: Any, role: str) -> int:
    text = str(value).strip()
    if not (WHOLE.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer()):
        raise ValueError(f"its {role}'s offset {text[:40]!r} is not a whole number")
    return int(number)
