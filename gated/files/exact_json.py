"""JSON by orjson, but with whole numbers of any size: orjson alone reads 2**70 as a float, and cannot write it."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, Final

import orjson

DIGITS_AS_ZEROS: Final = bytes.maketrans(b"123456789", b"0" * 9)
LONG_NUMBER: Final = b"0" * 19  # fewer digits always fit in 64 bits


def loads(text: str) -> Any:
    """Read JSON, or raise orjson.JSONDecodeError."""
    value = orjson.loads(text)
    return json.loads(text) if LONG_NUMBER in text.encode().translate(DIGITS_AS_ZEROS) else value


def dumps(value: object, default: Callable[[Any], Any] | None = None, option: int | None = None) -> bytes:
    """Write JSON, with the arguments of `orjson.dumps`."""
    try:
        return orjson.dumps(value, default, option)
    except orjson.JSONEncodeError as error:
        if "64-bit" not in str(error):
            raise
        return orjson.dumps(_spelled_out(value), default, option)


def _spelled_out(value: object) -> object:
    if isinstance(value, dict):
        return {key: _spelled_out(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_spelled_out(inner) for inner in value]
    return orjson.Fragment(str(value)) if type(value) is int else value
