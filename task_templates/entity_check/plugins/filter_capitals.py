"""Removes entities whose capitals show that they are no names (Sayeed et al. 2010, section 3.2).

A name has a capital somewhere. A lone word whose only capital opens a sentence is no name if the corpus
otherwise has it mostly in lower case. A paragraph that is all in lower case gives no evidence.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Final

from gated import hookimpl
from task_templates.entity_check.hooks import Filtered, Mention

WORD: Final = re.compile(r"\w+")
OPENING: Final = re.compile(r"(?:\A|[.!?\n])[\s\"“‘'(]*\Z")
LOOK_BACK: Final = 8


@hookimpl
def filter_entities(mentions: Sequence[Mention]) -> Filtered:
    uses = Counter(
        word[0]
        for text in {mention.text for mention in mentions if not mention.text.islower()}
        for word in WORD.finditer(text)
        if word[0].islower() or not _opens_sentence(text, word.start())
    )

    def removes(mention: Mention) -> bool:
        words = mention.words
        if words.islower():
            return not mention.text.islower()
        return words.istitle() and _opens_sentence(mention.text, mention.start) and uses[words.lower()] > uses[words]

    return Filtered("capitals", [*map(removes, mentions)])


def _opens_sentence(text: str, start: int) -> bool:
    return OPENING.search(text, max(0, start - LOOK_BACK), start) is not None
