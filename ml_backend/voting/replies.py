"""The form in which a language model answers, and how its reply is read.

A choice is `{"answer": NAME}` or a list of names. Any other answer is a Label Studio result, which every control reads.
"""

from __future__ import annotations

import re
from typing import Any, Final

import orjson

from gated import Answer, AnswerError, Record, Stage, to_json

FENCED: Final = re.compile(r"\s*```(?:json)?(.*)```\s*", re.DOTALL)


def written(stage: Stage, answer: Answer, view: Record) -> str:
    """Write an answer as the model should."""
    if not stage.shape.categorical:
        return to_json({"answer": stage.shape.to_result(answer, view)})
    return to_json({"answer": answer if _is_list(stage) else answer[0]})


def form(stage: Stage) -> str:
    """Tell the model how to answer."""
    shape, start = stage.shape, 'Reply with nothing but the JSON object {"answer": ANSWER}.'
    if not shape.categorical:
        return (
            f"{start} ANSWER is a Label Studio result list for the labelling config below. Where you mark words, "
            f"copy them exactly into `text`.\n\n{shape.labelling_config}"
        )
    if not _is_list(stage):
        return f"{start} ANSWER is the name of one label."
    holding = "the names of all the labels that hold" if shape.multiple else "the name of the one label that holds"
    return f"{start} ANSWER is a list with {holding}." + " It is empty if none does." * shape.allow_none


def response_format(stage: Stage) -> Record:
    """Give the request's field that holds a reply to that form."""
    if not stage.shape.categorical:
        return {"type": "json_object"}
    name = {"type": "string", "enum": stage.names}
    most = len(stage.names) if stage.shape.multiple else 1
    answer = {"type": "array", "items": name, "maxItems": most} if _is_list(stage) else name
    schema = {"type": "object", "properties": {"answer": answer}, "required": ["answer"], "additionalProperties": False}
    return {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}


def read(stage: Stage, text: str, view: Record) -> Answer:
    """Give the clean answer in a reply, or raise AnswerError with the words that a worker would get."""
    try:
        value = orjson.loads(fenced[1] if (fenced := FENCED.fullmatch(text)) else text)["answer"]
    except (ValueError, LookupError, TypeError) as error:
        raise AnswerError('The reply is not the JSON object {"answer": ANSWER}.') from error
    if stage.shape.categorical:
        return stage.shape.clean(value, stage.names, view)
    return from_result(stage, [_placed(entry, view) for entry in value] if isinstance(value, list) else value, view)


def from_result(stage: Stage, result: Any, view: Record) -> Answer:
    """Check a Label Studio result as if it came from a worker's editor."""
    try:
        if not isinstance(result, list):
            raise TypeError
        return stage.shape.clean(stage.shape.from_result(result), stage.names, view)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise AnswerError("The answer is not a Label Studio result list for this config.") from error


def _is_list(stage: Stage) -> bool:
    return stage.shape.multiple or stage.shape.allow_none


def _placed(entry: Any, view: Record) -> Any:
    """Move a mark to the nearest place where its words stand, since language models miscount characters."""
    value = entry.get("value") if isinstance(entry, dict) else None
    if not (isinstance(value, dict) and isinstance(words := value.get("text"), str) and words and "labels" in value):
        return entry
    if not isinstance(said := value.get("start", 0), int):
        return entry
    texts = (text for text in view.values() if isinstance(text, str))
    if not (starts := [found.start() for text in texts for found in re.finditer(re.escape(words), text)]):
        raise AnswerError(f"The words “{words[:80]}” are not in the item. Copy them exactly.")
    start = min(starts, key=lambda place: abs(place - said))
    return entry | {"value": value | {"start": start, "end": start + len(words)}}
