"""The ids of pairs that were found in documents, and not marked by the manager."""

from __future__ import annotations

import re
from typing import Final

from gated import Record, fingerprint

CANDIDATE_ID: Final = re.compile(r"t[0-9a-f]{16}")


def candidate_id(pair: Record) -> str:
    """Name a pair by its content, so that a sentence that several documents repeat is labelled once."""
    return f"t{fingerprint(pair) % 2**64:016x}"


def is_candidate(record: Record) -> bool:
    """Say whether an item has such an id."""
    return CANDIDATE_ID.fullmatch(str(record.get("id"))) is not None
