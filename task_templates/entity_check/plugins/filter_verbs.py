"""Removes an entity that takes in a verb, as "Bill Gates danced" does (Sayeed et al. 2010, section 3.2).

Parts of speech are from TextBlob's tagger for English, which needs no download. A word with a capital is
taken as part of the name, whatever else it could be.
"""

from __future__ import annotations

from collections.abc import Sequence

from gated import hookimpl
from task_templates.entity_check.hooks import Filtered, Mention

AFTER = ("filter_capitals", "filter_majority")


@hookimpl
def filter_entities(mentions: Sequence[Mention]) -> Filtered:
    from textblob.en import parser

    def has_verb(mention: Mention) -> bool:
        tagged = parser.find_tags(mention.words.split())
        return any(word.islower() and (tag.startswith("VB") or tag == "MD") for word, tag in tagged)

    return Filtered("verbs", [*map(has_verb, mentions)])
