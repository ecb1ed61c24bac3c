"""Cuts a JSON array into its entries, holding little more than one at a time.

Event parsers such as ijson keep a path for each level, so a file of 200 kB that is nested deeply fills all memory.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Final, TextIO

from gated import limits

CHUNK_CHARACTERS: Final = 1 << 16
OPENING: Final = re.compile(r"\s*\[\s*")
SPACE: Final = re.compile(r"\s*")
SEPARATOR: Final = re.compile(r"\s*([,\]])")


def entries(file: TextIO) -> Iterator[str]:
    """Give the text of each entry of the array that a file holds, or raise ValueError."""
    decode = json.JSONDecoder(parse_int=str, parse_float=str).raw_decode
    text = file.read(CHUNK_CHARACTERS)
    start = _end(OPENING, text, 0)
    start, closed = (start + 1, True) if text.startswith("]", start) else (start, False)
    while not closed:
        start = _end(SPACE, text, start)
        try:
            end = decode(text, start)[1]
            if not (separator := SEPARATOR.match(text, end)):
                raise json.JSONDecodeError("Expecting ',' or ']' after it", text, end)
        except RecursionError as error:
            raise ValueError(f"it is nested more than {limits.NESTING} deep") from error
        except json.JSONDecodeError as error:
            held = len(text) - start
            if not (more := file.read(min(max(CHUNK_CHARACTERS, held), limits.ROW_BYTES - held))):
                cut_short = error.msg.startswith("Unterminated") or len(text) - error.pos < 10
                if cut_short and held >= limits.ROW_BYTES:
                    raise ValueError(f"it is longer than {limits.ROW_BYTES:,} characters") from error
                raise ValueError(f"it is not JSON ({error.msg}: {text[error.pos : error.pos + 20]!r})") from error
            text, start = text[start:] + more, 0
        else:
            yield text[start:end]
            start, closed = separator.end(), separator[1] == "]"
    if (text[start:] + file.read(CHUNK_CHARACTERS)).strip():
        raise ValueError("more follows the end of the array. Put each array in a file of its own")


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
